"""Bytes to text, as a browser decodes them."""

import chardetng_py
from w3lib.encoding import html_to_unicode


def decode(body: bytes, content_type: str | None = None) -> str:
    """Decode by the byte order mark, the header, the document's own label, or else by detection."""
    return html_to_unicode(content_type, body, auto_detect_fun=lambda b: chardetng_py.detect(b, allow_utf8=True))[1]

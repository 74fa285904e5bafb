"""Bytes to text, as a browser decodes them."""

from w3lib.encoding import html_to_unicode


def decode(body: bytes, content_type: str | None = None) -> str:
    """Decode by the byte order mark, the header, the document's own label, or else by detection."""
    return html_to_unicode(content_type, body)[1]

"""Which bodies are pages, and how large one may be."""

import re

MAX_BODY_BYTES = 32 * 2**20

_HTML_TYPES = ("text/html", "application/xhtml+xml")
_VAGUE_TYPES = ("", "application/octet-stream", "application/unknown", "unknown/unknown", "*/*", "no-type")
_HTML_START = re.compile(
    rb"\s*(<\?xml[^>]*>\s*)?(?><!--.*?-->\s*)*+<(!doctype\s+html|"
    rb"(html|head|body|meta|link|title|script|style|main|article|section|header|nav|div|table|font|h[1-6]|ul|p|a|b|br)"
    rb"[\s>/])",
    re.IGNORECASE | re.DOTALL,
)


def media_type(content_type: str | None) -> str:
    return re.split(r"[;,\s]", (content_type or "").strip().lower(), maxsplit=1)[0]


def is_html(content_type: str | None, first_bytes: bytes) -> bool:
    """By the declared type; by the first bytes where it declares nothing useful."""
    declared = media_type(content_type)
    if declared not in _VAGUE_TYPES:
        return declared in _HTML_TYPES
    # Without byte order marks and NULs, UTF-16 markup reads as ASCII.
    return bool(_HTML_START.match(first_bytes[:8192].lstrip(b"\xef\xbb\xbf\xff\xfe").replace(b"\0", b"")))

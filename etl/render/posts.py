"""Which of a page's POST requests may be sent, and in what form."""

import base64
import re
from typing import Any

from etl.records.capture import MAX_POST_BYTES, Post

_BOUNDARY = re.compile(r"multipart/.*;\s*boundary=([\w-]+)", re.IGNORECASE)
_FIXED_BOUNDARY = "----PagecutFormBoundary7MA4YWxkTrZu0gW"


def post_of(url: str, request: dict[str, Any], content_type: str) -> Post | None:
    """Return a request of the DevTools protocol as a Post; None if its body is a file, a stream or too large."""
    parts = request.get("postDataEntries", [])
    is_whole = all("bytes" in part for part in parts) and bool(parts or not request.get("hasPostData"))
    if not is_whole or not (content_type.isascii() and content_type.isprintable()):
        return None
    body = b"".join(base64.b64decode(part["bytes"]) for part in parts)
    if boundary := _BOUNDARY.match(content_type):  # Chromium's is random, so a replay would not find the answer
        body = body.replace(boundary[1].encode(), _FIXED_BOUNDARY.encode())
        content_type = content_type.replace(boundary[1], _FIXED_BOUNDARY)
    return Post(url, content_type, body) if len(body) <= MAX_POST_BYTES else None

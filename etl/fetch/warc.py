"""Responses as WARC 1.1 records, each a gzip member of its own."""

from base64 import b32encode
from hashlib import sha1
from typing import BinaryIO
from urllib.parse import urlsplit
from uuid import uuid4

from zlib_ng import zlib_ng

from etl.fetch.responses import Response
from etl.records.capture import Post
from etl.web.urls import without_credentials

_PROFILES = "http://netpreserve.org/warc/1.1/revisit/"
# The body is stored without its chunking, and a session's cookie is as good as a password.
_DROPPED_HEADERS = {"transfer-encoding", "content-length", "set-cookie", "set-cookie2"}


def payload_digest(body: bytes) -> str:
    return f"sha1:{b32encode(sha1(body, usedforsecurity=False).digest()).decode()}"


def write_response(file: BinaryIO, response: Response, digest: str | None = None) -> tuple[int, str]:
    """Return the record's offset and id. `digest` is the body's, where that is already known."""
    fields = {"WARC-Type": "response", "WARC-Payload-Digest": digest or payload_digest(response.body)}
    return _write(file, response, fields | ({} if response.whole else {"WARC-Truncated": "unspecified"}), response.body)


def write_post(file: BinaryIO, post: Post, response: Response) -> None:
    """The answer, and then the request that marks it as no GET."""
    _, answer_id = write_response(file, response)
    target = urlsplit(response.url)
    path = target._replace(scheme="", netloc="").geturl() or "/"
    lines = [f"POST {path} HTTP/1.1", f"Host: {target.netloc}", f"Content-Length: {len(post.body)}"]
    if post.content_type:
        lines.append(f"Content-Type: {post.content_type}")
    fields = {"WARC-Type": "request", "WARC-Concurrent-To": answer_id}
    _write_record(file, response, fields, "request", _http_head(lines) + post.body)


def write_revisit(file: BinaryIO, response: Response, digest: str | None) -> tuple[int, str]:
    """For a 304, or for a body that is stored already. `digest` is that of the earlier body."""
    profile = "server-not-modified" if response.status == 304 else "identical-payload-digest"
    fields = {"WARC-Type": "revisit", "WARC-Profile": _PROFILES + profile, "WARC-Refers-To-Target-URI": response.url}
    return _write(file, response, fields | ({"WARC-Payload-Digest": digest} if digest else {}), b"")


def _write(file: BinaryIO, response: Response, fields: dict[str, str], body: bytes) -> tuple[int, str]:
    headers = [f"{name}: {value}" for name, value in response.headers if name.lower() not in _DROPPED_HEADERS]
    lines = [f"HTTP/1.1 {response.status} {response.phrase}", *headers, f"Content-Length: {len(response.body)}"]
    is_compressed = bool(body and response.header("content-encoding"))
    return _write_record(file, response, fields, "response", _http_head(lines) + body, is_compressed)


def _http_head(lines: list[str]) -> bytes:
    return without_credentials("\r\n".join([*lines, "", ""])).encode("latin-1")


def _write_record(
    file: BinaryIO, response: Response, fields: dict[str, str], kind: str, block: bytes, is_compressed: bool = False
) -> tuple[int, str]:
    record_id = f"<urn:uuid:{uuid4()}>"
    fields |= {
        "WARC-Record-ID": record_id,
        "WARC-Target-URI": response.url,
        "WARC-Date": f"{response.received_at:%Y-%m-%dT%H:%M:%S.%fZ}",
        "Content-Type": f"application/http; msgtype={kind}",
        "Content-Length": str(len(block)),
    }
    head = "".join(["WARC/1.1\r\n", *(f"{name}: {value}\r\n" for name, value in fields.items()), "\r\n"]).encode()
    offset = file.tell()
    level = 0 if is_compressed else 2
    file.write(zlib_ng.compress(b"".join([head, block, b"\r\n\r\n"]), level, wbits=31))
    return offset, record_id

"""What one WARC or ARC record means: its entry in the index, and its content."""

import base64
import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import quote, urljoin

from etl.errors import PageError
from etl.records.archive import Archive, Entry
from etl.records.capture import CORS_HEADERS, Resource
from etl.sources.framing import Frame, split_head
from etl.sources.streams import Stream
from etl.web.codings import dechunk, decode_content
from etl.web.media import MAX_BODY_BYTES, is_html
from etl.web.urls import without_credentials

_HTTP_HEAD_BYTES = (16 * 2**10, 256 * 2**10)
_STATUS_LINE = re.compile(r"HTTP/\S+ +([0-9]{3})")
_UNDECODED = re.compile("[\udc80-\udcff]+")
_NOT_WEB = ("dns:", "urn:", "metadata:", "whois:", "screenshot:", "thumbnail:")


@dataclass(frozen=True, slots=True)
class _Message:
    status: int
    headers: dict[str, str]
    head_size: int
    first_bytes: bytes


def entry_of(archive: Archive, stream: Stream, frame: Frame, position: tuple[int, int]) -> Entry | None:
    """None for records that hold no web content: requests, metadata, DNS and so on."""
    fields = frame.fields
    url, record_type = _url(fields.get("warc-target-uri")), fields.get("warc-type", "").lower()
    if frame.damage:
        return damage_at(archive, position, frame.damage, url)
    if record_type not in ("response", "resource", "revisit") or (url or "").startswith(_NOT_WEB):
        return None
    captured_at = _date(fields.get("warc-date") or fields.get("arc-date"))
    if not url or not captured_at:
        return damage_at(archive, position, "a record has no valid target URI or date", url)
    message = _message(stream, frame)
    target, target_date = None, None
    if 300 <= message.status < 400 and "location" in message.headers:
        with suppress(ValueError):
            target = _url(urljoin(url, message.headers["location"]))
    elif record_type == "revisit":
        target = _url(fields.get("warc-refers-to-target-uri"))
        target_date = _date(fields.get("warc-refers-to-date"))
    content_type = message.headers.get("content-type")
    says_type = record_type != "revisit" or bool(message.head_size and content_type)
    return Entry(
        archive,
        *position,
        kind="revisit" if record_type == "revisit" else "content",
        url=url,
        captured_at=captured_at,
        record_id=record_id_of(stream, frame),
        size=frame.block_size,
        http_status=message.status,
        is_html=is_html(content_type, _readable(message)) if says_type else None,
        payload_digest=_digest(fields.get("warc-payload-digest")),
        target=target,
        target_date=target_date,
    )


def damage_at(archive: Archive, position: tuple[int, int], fault: str, url: str | None = None) -> Entry:
    inside = f", {position[1]} bytes into its gzip member" if position[1] else ""
    return Entry(archive, *position, "damage", url, damage=f"damaged archive: offset {position[0]}{inside}: {fault}")


def record_id_of(stream: Stream, frame: Frame) -> str:
    """ARC has no ids, so there the start of the content tells apart two captures within one second."""
    if given := frame.fields.get("warc-record-id"):
        return quote(given[:200], safe="<>:/", errors="replace")
    return "sha1:" + hashlib.sha1(stream.read_at(frame.block_offset, min(frame.block_size, 2**16))).hexdigest()


def content_of(stream: Stream, frame: Frame, url: str) -> Resource:
    message = _message(stream, frame)
    size = frame.block_size - message.head_size
    if size > MAX_BODY_BYTES:
        raise PageError(f"too large: over {MAX_BODY_BYTES:,} bytes")
    body = stream.read_at(frame.block_offset + message.head_size, size)
    cors_headers = tuple((name, message.headers[name]) for name in CORS_HEADERS if name in message.headers)
    return Resource(url, message.headers.get("content-type", ""), _decoded(body, message.headers), cors_headers)


def _message(stream: Stream, frame: Frame) -> _Message:
    """A record without an HTTP head, such as a `resource`, stands for a 200 with the record's own type."""
    for size in _HTTP_HEAD_BYTES:
        data = stream.read_at(frame.block_offset, min(size, frame.block_size))
        if not data.startswith(b"HTTP/"):
            break
        head = split_head(data if size < frame.block_size else data + b"\r\n\r\n")
        if head and (status := _STATUS_LINE.match(head[0])):
            return _Message(int(status[1]), head[1], min(head[2], len(data)), data[head[2] :])
    own_type = frame.fields.get("content-type", "")
    return _Message(200, {} if own_type.startswith("application/http") else {"content-type": own_type}, 0, data)


def _decoded(body: bytes, headers: dict[str, str]) -> bytes:
    transfer = headers.get("transfer-encoding", "").lower()
    codings = f"{headers.get('content-encoding', '')},{transfer}"
    return decode_content(dechunk(body) if "chunked" in transfer else body, codings, MAX_BODY_BYTES)


def _readable(message: _Message) -> bytes:
    """The first bytes to sniff, where no type is declared."""
    if "content-type" not in message.headers:
        with suppress(PageError):
            return _decoded(message.first_bytes, message.headers)
    return message.first_bytes


def _url(field: str | None) -> str | None:
    if not field:
        return None
    url = _UNDECODED.sub(lambda raw: quote(raw[0], errors="surrogateescape"), field)
    return without_credentials(url[1:-1] if url.startswith("<") and url.endswith(">") else url)


def _date(field: str | None) -> datetime | None:
    if not field:
        return None
    try:
        moment = datetime.fromisoformat(f"{field[:8]}T{field[8:14]}" if field.isdigit() else field)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def _digest(field: str | None) -> str | None:
    """In one spelling, as writers use base 32 or hex."""
    algorithm, _, value = (field or "").lower().partition(":")
    if not value:
        return None
    if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", value):
        with suppress(ValueError):
            value = base64.b32decode(value + "=" * (-len(value) % 8), casefold=True).hex()
    return quote(f"{algorithm.replace('-', '')}:{value}"[:200], safe=":", errors="replace")

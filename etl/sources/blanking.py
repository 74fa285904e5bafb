"""Takes records out of one of pagecut's own WARCs, and leaves the others at their offsets."""

import gzip
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import IO

from etl.locations import open_file, reading
from etl.records.archive import Archive, Entry
from etl.sources.archive_reader import scan
from etl.sources.members import GzipMember
from etl.sources.streams import FileStream

_GZIP_HEADER_BYTES = 10
_HAS_COMMENT = b"\x10"


@contextmanager
def blanked(location: str, is_doomed: Callable[[Entry], bool]) -> Iterator[IO[bytes]]:
    """A copy in which each doomed record is overwritten with an empty one."""
    with tempfile.TemporaryFile() as copy:
        with reading(location), open_file(location) as original:
            shutil.copyfileobj(original, copy)
        stream = FileStream(copy, 0, copy.tell())
        for entry in filter(is_doomed, scan(Archive(location))):
            member = GzipMember(stream, entry.record_offset)
            member.finish()
            if member.end is not None:
                copy.seek(entry.record_offset)
                copy.write(_empty_record(member.end - entry.record_offset))
        yield copy


def _empty_record(size: int) -> bytes:
    """Padded by the gzip header's comment, which readers pass over (RFC 1952, 2.3)."""
    record = gzip.compress(
        f"WARC/1.0\r\nWARC-Type: metadata\r\nWARC-Record-ID: <urn:uuid:{uuid.uuid4()}>\r\n"
        f"WARC-Date: {datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}\r\nContent-Length: 0\r\n\r\n\r\n\r\n".encode()
    )
    assert size > len(record), "a record with a URL and an HTTP head is larger than this one"
    comment = b" " * (size - len(record) - 1) + b"\0"
    return record[:3] + _HAS_COMMENT + record[4:_GZIP_HEADER_BYTES] + comment + record[_GZIP_HEADER_BYTES:]

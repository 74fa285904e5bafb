"""WARC and ARC files, plain or gzip, alone or in a WACZ: scanned once, then read by offset."""

import re
import struct
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from typing import IO

from etl.errors import PageError
from etl.locations import open_file
from etl.records.archive import Archive, Entry
from etl.records.capture import Resource
from etl.sources.framing import Frame, frame_at, frames, past_padding, starts_record
from etl.sources.streams import FileStream, GzipMember, Stream, find
from etl.sources.warc_records import content_of, damage_at, entry_of, record_id_of, with_methods

GZIP_MAGIC = b"\x1f\x8b\x08"
_WACZ_MEMBER = re.compile(r"(^|/)archive/.*\.w?arc(\.gz)?$")


def wacz_members(package: Archive) -> list[Archive]:
    with open_file(package.location) as file, zipfile.ZipFile(file) as members:
        return [
            replace(package, member=member.filename, size=member.file_size)
            for member in members.infolist()
            if _WACZ_MEMBER.search(member.filename)
        ]


def is_gzip_archive(stream: Stream) -> bool:
    """Whether a gzip member near the start holds a record; it need not be the first, which may be damaged."""
    if starts_record(stream.read_at(0, 64)):
        return False
    starts = re.finditer(re.escape(GZIP_MAGIC), stream.read_at(0, 2**20))
    return any(starts_record(GzipMember(stream, start.start()).read_at(0, 64)) for start in starts)


class WarcFile:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        with ExitStack() as opened:
            file = opened.enter_context(open_file(archive.location))
            self._stream = _member_stream(file, archive.member) if archive.member else _whole(file)
            self._is_gzip = is_gzip_archive(self._stream)
            self._opened = opened.pop_all()
        self._member: GzipMember | None = None

    def close(self) -> None:
        self._opened.close()

    def entries(self) -> Iterator[Entry]:
        return with_methods(self._entries())

    def _entries(self) -> Iterator[Entry]:
        if not self._is_gzip:
            found = (entry_of(self._archive, self._stream, frame, (frame.offset, 0)) for frame in frames(self._stream))
            yield from filter(None, found)
            return
        offset: int | None = 0
        while offset is not None and (offset := past_padding(self._stream, offset)) is not None:
            member = GzipMember(self._stream, offset)
            yield from self._member_entries(member)
            offset = member.end if member.end is not None else self._next_member(offset + 1)

    def read(self, entry: Entry, continued: bytes = b"") -> Resource:
        return content_of(*self._find(entry), entry.url or "", continued)

    def read_continuation(self, entry: Entry) -> tuple[bytes, bool]:
        """Its block, and whether it is its record's last."""
        stream, frame = self._find(entry)
        return stream.read_at(frame.block_offset, frame.block_size), "warc-segment-total-length" in frame.fields

    def _find(self, entry: Entry) -> tuple[Stream, Frame]:
        stream: Stream = self._stream
        if self._is_gzip:
            if self._member is None or self._member.offset != entry.record_offset:
                self._member = GzipMember(self._stream, entry.record_offset)
            stream = self._member
        frame = frame_at(stream, entry.inner_offset if self._is_gzip else entry.record_offset)
        if frame.damage or record_id_of(stream, frame) != entry.record_id:
            raise PageError(f"unreadable file: {self._archive.name} has changed since it was indexed")
        return stream, frame

    def _member_entries(self, member: GzipMember) -> Iterator[Entry]:
        """The last record is held back: only the member's checksum tells whether it is sound."""
        last, last_offset = None, 0
        for frame in frames(member):
            if last:
                yield last
            last, last_offset = entry_of(self._archive, member, frame, (member.offset, frame.offset)), frame.offset
        member.finish()
        if member.fault:
            last = damage_at(self._archive, (member.offset, last_offset), member.fault, last.url if last else None)
        if last:
            yield last

    def _next_member(self, offset: int) -> int | None:
        """The magic bytes also occur by chance, so a member counts only if a record starts in it."""
        while (found := find(self._stream, GZIP_MAGIC, offset)) is not None:
            if not frame_at(GzipMember(self._stream, found), 0).damage:
                return found
            offset = found + 1
        return None


def _whole(file: IO[bytes]) -> FileStream:
    return FileStream(file, 0, file.seek(0, 2))


def _member_stream(file: IO[bytes], name: str) -> FileStream:
    package = zipfile.ZipFile(file)
    member = package.getinfo(name)
    if member.compress_type != zipfile.ZIP_STORED:
        return FileStream(package.open(member), 0, member.file_size)
    # zipfile seeks by reading; a stored member is a plain stretch of the file, after its local header.
    name_size, extra_size = struct.unpack("<HH", _whole(file).read_at(member.header_offset + 26, 4))
    return FileStream(file, member.header_offset + 30 + name_size + extra_size, member.file_size)

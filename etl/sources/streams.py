"""Random access to a plain file, to a part of one, and to the inside of a gzip member."""

from bisect import bisect_right
from typing import IO, Any, Protocol, cast

from zlib_ng import zlib_ng

_ZlibError = cast(type[Exception], zlib_ng.error)  # its stubs call it an instance
_READ_BYTES = 64 * 2**10
_INFLATE_BYTES = 2**20
_CHECKPOINT_BYTES = 16 * 2**20
_SEARCH_BYTES = 2**18


class Stream(Protocol):
    def read_at(self, offset: int, size: int) -> bytes:
        """Fewer than `size` bytes only where the stream ends."""


def find(stream: Stream, marker: bytes, start: int) -> int | None:
    while len(window := stream.read_at(start, _SEARCH_BYTES)) >= len(marker):
        if (found := window.find(marker)) >= 0:
            return start + found
        start += len(window) - len(marker) + 1
    return None


class FileStream:
    def __init__(self, file: IO[bytes], start: int, size: int) -> None:
        self._file, self._start, self._size = file, start, size

    def read_at(self, offset: int, size: int) -> bytes:
        if offset >= self._size:
            return b""
        self._file.seek(self._start + offset)
        return self._file.read(min(size, self._size - offset))


class GzipMember:
    """One member, decompressed on demand. Checkpoints keep jumps cheap where a whole archive is one member."""

    def __init__(self, source: Stream, offset: int) -> None:
        self.offset = offset
        self.end: int | None = None  # in the source, once it is reached
        self.fault: str | None = None  # why the data stopped early, once it has
        self._source = source
        self._checkpoints: list[tuple[int, int, Any]] = [(0, offset, zlib_ng.decompressobj(31))]
        self._restore(0)

    def read_at(self, offset: int, size: int) -> bytes:
        nearest = bisect_right(self._checkpoints, offset, key=lambda checkpoint: checkpoint[0]) - 1
        if offset < self._start or self._checkpoints[nearest][0] > self._start + len(self._buffer):
            self._restore(nearest)
        while self._start + len(self._buffer) < offset + size and not self._stopped:
            # A megabyte of what came before stays, since readers look ahead and then step back.
            if (spent := min(offset - self._start, len(self._buffer)) - _INFLATE_BYTES) > _INFLATE_BYTES:
                del self._buffer[:spent]
                self._start += spent
            self._inflate()
        return bytes(self._buffer[offset - self._start : offset - self._start + size])

    def finish(self) -> None:
        """Read to the end, which sets `end` or `fault`."""
        self.read_at(2**62, 1)

    def _restore(self, checkpoint: int) -> None:
        self._start, self._position, inflater = self._checkpoints[checkpoint]
        self._inflater = inflater.copy()
        self._buffer, self._input, self._stopped = bytearray(), b"", False

    def _inflate(self) -> None:
        compressed = self._input or self._source.read_at(self._position, _READ_BYTES)
        before = self._inflater.copy() if self._start or self._buffer else None
        try:
            output = self._inflater.decompress(compressed, _INFLATE_BYTES)
        except _ZlibError:
            self._salvage(before or zlib_ng.decompressobj(31), compressed)
            return
        self._buffer += output
        self._input = self._inflater.unused_data if self._inflater.eof else self._inflater.unconsumed_tail
        self._position += len(compressed) - len(self._input)
        reached = self._start + len(self._buffer)
        if self._inflater.eof:
            self.end, self._stopped = self._position, True
        elif not compressed and not output:
            self.fault, self._stopped = "the file ends inside a record", True
        elif reached >= self._checkpoints[-1][0] + _CHECKPOINT_BYTES:
            self._checkpoints.append((reached, self._position, self._inflater.copy()))

    def _salvage(self, inflater: Any, compressed: bytes) -> None:
        """A failed call returns nothing, so go over its input again in small steps, up to the fault."""
        self.fault, self._stopped = "the gzip data is corrupt", True
        try:
            for start in range(0, len(compressed), 64):
                self._buffer += inflater.decompress(compressed[start : start + 64])
        except _ZlibError:
            return

"""Files by absolute path or fsspec URL."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import IO, Any

import fsspec

from etl.errors import PagecutError

_BLOCK_BYTES = 2**20  # of a remote read


class UnreadableFileError(PagecutError):
    """A file is missing or closed to us, or its server does not answer."""


@contextmanager
def reading(location: str) -> Iterator[None]:
    """Each filesystem raises errors of its own; all come out as UnreadableFileError."""
    try:
        yield
    except FileNotFoundError:
        raise UnreadableFileError(f"{location}: no such file or folder") from None
    except ImportError as error:
        raise UnreadableFileError(f"{location}: {error}") from None
    except Exception as error:
        if isinstance(error, OSError) or type(error).__module__.startswith(("botocore", "aio", "zipfile", "zlib")):
            raise UnreadableFileError(f"{location}: {getattr(error, 'strerror', None) or error}") from None
        raise


def filesystem(location: str) -> tuple[Any, str]:
    protocol, path = fsspec.core.split_protocol(location)
    if protocol in (None, "file"):
        return fsspec.filesystem("file"), os.path.abspath(os.path.expanduser(path))
    try:
        system, path = fsspec.core.url_to_fs(location, use_listings_cache=False)
    except ValueError as error:
        raise PagecutError(f"{location}: {error}") from None
    return system, path


def is_local(system: Any) -> bool:
    return "file" in system.protocol


def location_of(system: Any, path: str) -> str:
    return path if is_local(system) else str(system.unstrip_protocol(path))


def open_file(location: str) -> IO[bytes]:
    system, path = filesystem(location)
    file: IO[bytes] = open(path, "rb") if is_local(system) else system.open(path, block_size=_BLOCK_BYTES)  # noqa: SIM115
    return file


@contextmanager
def atomic_write(path: str | os.PathLike[str], mode: int = 0o666) -> Iterator[IO[bytes]]:
    """A local file that appears whole or not at all. A kill may leave a hidden one beside it, named *.partial."""
    partial = os.path.join(os.path.dirname(path), f".pagecut-{os.urandom(6).hex()}.partial")
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, path)
    finally:
        with suppress(FileNotFoundError):
            os.remove(partial)


def modified_at(info: dict[str, Any]) -> datetime:
    moment = info.get("mtime") or info.get("LastModified") or info.get("last_modified") or info.get("created") or 0
    return moment.astimezone(UTC) if isinstance(moment, datetime) else datetime.fromtimestamp(moment, UTC)


def is_web_url(source: str) -> bool:
    return source.strip().lower().startswith(("http://", "https://"))

"""Files by absolute path, fsspec URL or http(s) URL."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import IO, Any, Protocol
from urllib.parse import quote, unquote

import fsspec

from etl.errors import PagecutError
from etl.web.urls import is_web_url, masked_source

_BLOCK_BYTES = 2**20  # of a remote read
_FAULTY_MODULES = ("botocore", "aio", "zipfile", "zlib", "tarfile", "_lzma", "zstd")


class WebFiles(Protocol):
    """Reads files over http(s), through the guarded fetcher."""

    def info(self, url: str) -> dict[str, Any]: ...

    def open(self, url: str) -> IO[bytes]: ...


_web_files: ContextVar[WebFiles | None] = ContextVar("web files", default=None)


class UnreadableFileError(PagecutError):
    """A file is missing or closed to us, or its server does not answer."""


class PassingFileError(UnreadableFileError):
    """Its server is in trouble, so another try may well succeed."""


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
        if isinstance(error, OSError | EOFError) or type(error).__module__.startswith(_FAULTY_MODULES):
            fault = PassingFileError if _is_passing(error) else UnreadableFileError
            raise fault(f"{location}: {getattr(error, 'strerror', None) or error}") from None
        raise


def _is_passing(error: Exception) -> bool:
    """s3fs raises an OSError from botocore's, which has the response."""
    response = getattr(error.__cause__ or error, "response", None)
    status = response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0) if isinstance(response, dict) else 0
    return status >= 500 or bool(re.search("Connect|Timeout", type(error).__name__))


@contextmanager
def reading_the_web(files: WebFiles) -> Iterator[None]:
    token = _web_files.set(files)
    try:
        yield
    finally:
        _web_files.reset(token)


def web_files() -> WebFiles:
    if (files := _web_files.get()) is None:
        raise OSError("only a run reads files over http(s)")
    return files


def filesystem(location: str) -> tuple[Any, str]:
    protocol, path = fsspec.core.split_protocol(location)
    if any(map(is_web_url, location.split("::"))):  # fsspec's own client has no guard
        raise PagecutError(f"{masked_source(location)}: only archives are read over http(s), and by their own URL")
    if protocol == "file" and not os.path.lexists(path):
        path = unquote(path, errors="surrogateescape")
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
    """A name that is not UTF-8 could not be stored, so it becomes a URL with escapes."""
    if not is_local(system):
        return str(system.unstrip_protocol(path))
    is_utf_8 = path.encode(errors="replace").decode() == path
    return path if is_utf_8 else "file://" + quote(path, errors="surrogateescape")


def open_file(location: str) -> IO[bytes]:
    if is_web_url(location):
        return web_files().open(location)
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

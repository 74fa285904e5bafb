"""From a file, folder or glob to the archives, saved pages and lists in it."""

import glob
import posixpath
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from etl.errors import PagecutError
from etl.locations import UnreadableFileError, filesystem, location_of, modified_at, open_file, reading
from etl.records.archive import Archive, ArchiveKind
from etl.sources.framing import starts_record
from etl.sources.names import LIST_NAME, RESOURCE_NAME, SAVED_FOLDER, kind_by_name
from etl.sources.streams import FileStream, GzipMember
from etl.sources.warc_files import GZIP_MAGIC, is_gzip_archive, wacz_members
from etl.web.media import is_html

_MHTML_START = re.compile(rb"^content-type:\s*multipart/related", re.IGNORECASE | re.MULTILINE)
_SNIFF_BYTES = 8192


@dataclass(frozen=True, slots=True)
class ListFile:
    """A file that is no archive or page, and may be a URL list, sitemap or feed."""

    location: str


@dataclass(frozen=True, slots=True)
class Unusable:
    """One of the many files of a folder or glob, which is no reason to stop."""

    location: str
    status: Literal["skipped", "failed"]
    reason: str


Found = Archive | ListFile | Unusable


def files_of(source: str, *, must_exist: bool = True) -> Iterator[Found]:
    system, path = filesystem(source)
    with reading(source):
        if system.isfile(path):
            yield from _named_file(location_of(system, path), system.info(path))
            return
        is_folder = system.isdir(path)
        if not is_folder and not glob.has_magic(path):
            if system.exists(path):
                raise PagecutError(f"{source}: not a regular file or folder; save it to a file first")
            if must_exist:
                raise FileNotFoundError
            return
        matches = {path: {"type": "directory"}} if is_folder else system.glob(path, detail=True)
        files: dict[str, Any] = {}
        for match, info in matches.items():
            inside = system.find(match, detail=True) if info["type"] == "directory" else {match: info}
            files |= {name: about for name, about in inside.items() if "/." not in name[len(match) :]}
    usable = False
    for name in sorted(files):
        if not RESOURCE_NAME.search(name) and not _belongs_to_saved_page(name, files):
            for found in _one_of_many(location_of(system, name), files[name], may_be_list=name in matches):
                usable |= not isinstance(found, Unusable)
                yield found
    if must_exist and not usable:
        raise PagecutError(f"{source}: {'holds' if is_folder else 'matches'} no archive or saved page")


def _named_file(location: str, info: dict[str, Any]) -> Iterator[Found]:
    """A file that the user named is judged by its content, so that a wrong one is refused before any work."""
    first_bytes = _first_bytes(location)
    if first_bytes.startswith(b"PK\x03\x04") and not location.lower().endswith((".xlsx", ".ods")):
        with suppress(zipfile.BadZipFile):
            if members := wacz_members(_archive(location, "archive", info)):
                yield from members
                return
        raise PagecutError(f"{location}: a zip file, but not a whole WACZ with WARC files under archive/")
    kind, named = _kind_by_content(first_bytes), kind_by_name(location)
    if kind != "archive" and named == "archive":
        if not _has_records_further_on(location):
            raise PagecutError(f"{location}: not a WARC or ARC file" + ("" if first_bytes else ": it is empty"))
        kind = "archive"
    if kind is None and named == "html":
        if first_bytes.startswith(b"%PDF") or (b"\0" in first_bytes[:64] and b"<" not in first_bytes[:8]):
            raise PagecutError(f"{location}: not an HTML file")
        kind = "html"
    yield _archive(location, kind, info) if kind else ListFile(location)


def _one_of_many(location: str, info: dict[str, Any], may_be_list: bool) -> Iterator[Found]:
    """Names are trusted here, to spare opening each of 100,000 files; indexing reports a name that lied."""
    try:
        with reading(location):
            if location.lower().endswith(".wacz"):
                yield from wacz_members(_archive(location, "archive", info))
            elif kind := kind_by_name(location) or _kind_by_content(_first_bytes(location)):
                yield _archive(location, kind, info)
            elif may_be_list and LIST_NAME.search(location):
                yield ListFile(location)
            else:
                yield Unusable(location, "skipped", "not a page or archive")
    except UnreadableFileError as error:
        yield Unusable(location, "failed", f"unreadable file: {error}")


def _belongs_to_saved_page(name: str, files: dict[str, Any]) -> bool:
    folder = SAVED_FOLDER.match(posixpath.dirname(name))
    return bool(folder and (f"{folder[1]}.html" in files or f"{folder[1]}.htm" in files))


def _archive(location: str, kind: ArchiveKind, info: dict[str, Any]) -> Archive:
    changed = info.get("ETag") or modified_at(info).isoformat()
    return Archive(location, kind, size=info["size"], stamp=f"{info['size']} {changed}")


def _kind_by_content(first_bytes: bytes) -> ArchiveKind | None:
    if starts_record(first_bytes):
        return "archive"
    if is_html(None, first_bytes):
        return "html"
    return "mhtml" if _MHTML_START.search(first_bytes) else None


def _has_records_further_on(location: str) -> bool:
    """Then only the file's start is damaged."""
    with open_file(location) as file:
        stream = FileStream(file, 0, 2**21)
        return b"\nWARC-" in stream.read_at(0, 2**20) or is_gzip_archive(stream)


def _first_bytes(location: str) -> bytes:
    with open_file(location) as file:
        stream = FileStream(file, 0, 2**20)
        first_bytes = stream.read_at(0, _SNIFF_BYTES)
        return GzipMember(stream, 0).read_at(0, _SNIFF_BYTES) if first_bytes.startswith(GZIP_MAGIC) else first_bytes

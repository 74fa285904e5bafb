"""A list of archives by their paths, such as Common Crawl's warc.paths.gz."""

import posixpath
from urllib.parse import urljoin

from etl.errors import PagecutError
from etl.locations import filesystem
from etl.records.archive import Archive
from etl.sources.kinds import kind_by_name
from etl.sources.listings import unpacked
from etl.sources.packages import opened
from etl.sources.warc_files import holds_no_html
from etl.web.charset import decode
from etl.web.urls import is_web_url

_COMMON_CRAWL_FOLDER, _COMMON_CRAWL = "crawl-data", "https://data.commoncrawl.org/"
_MOST_BYTES = 64 * 2**20


def archive_locations(file: Archive) -> list[str]:
    with opened(file) as stream:
        if stream.size > _MOST_BYTES:
            raise PagecutError(f"{file.name}: over {_MOST_BYTES:,} bytes for a list of archives")
        lines = decode(unpacked(file.name, stream.read_at(0, stream.size))).splitlines()
    paths = [path for path in map(str.strip, lines) if path and not path.startswith("#")]
    for path in paths:
        if derived_format := next((name for name in ("wet", "wat") if f".{name}" in path[-8:]), None):
            raise PagecutError(f"{file.name}: {holds_no_html(derived_format.upper())}, from warc.paths.gz")
        if kind_by_name(path) != "archive":
            raise PagecutError(f"{file.name}: {path[:200]} is not the name of a WARC file")
    base = _base(file.location, paths[0]) if paths else ""
    if not is_web_url(base):
        return [path if "://" in path else posixpath.join(base, path) for path in paths]
    urls = [urljoin(base, path) for path in paths]
    if is_web_url(file.location) and not all(map(is_web_url, urls)):
        raise PagecutError(f"{file.name}: a list on the web may name only http(s) URLs")
    return urls


def _base(location: str, path: str) -> str:
    """What the paths start from: the top of the tree that the list itself lies in, or else the list's folder."""
    first_folder = path.partition("/")[0]
    top, is_in_tree, _ = location.rpartition(f"/{first_folder}/")
    base = f"{top if is_in_tree and first_folder else posixpath.dirname(location)}/"
    if first_folder != _COMMON_CRAWL_FOLDER:
        return base
    if is_web_url(location):
        return base if is_in_tree else urljoin(location, "/")
    system, first_file = filesystem(base + path)
    return base if system.exists(first_file) else _COMMON_CRAWL  # the list alone was downloaded

"""The captures of one source without a database, for inspecting, evaluating and training."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from etl.errors import PagecutError
from etl.locations import is_web_url
from etl.records.archive import Archive
from etl.records.capture import Capture, PageError
from etl.records.fetching import FetchRequest
from etl.settings import Settings
from etl.sources.collection import CollectionReader, scan
from etl.sources.files import files_of
from etl.sources.index import MemoryIndex
from etl.web.urls import without_credentials


def captures_of(source: str, settings: Settings | None = None) -> Iterator[tuple[str, Capture]]:
    """Each readable page with its URL. A capture's resources can be read until the iterator ends."""
    if is_web_url(source):
        yield from _live_capture(source, settings or Settings())
        return
    archives = [found for found in files_of(source) if isinstance(found, Archive)]
    if not archives:
        raise PagecutError(f"{source}: not an archive or a saved page")
    entries = [entry for archive in archives for entry in scan(archive)]
    with closing(CollectionReader(MemoryIndex(entries))) as reader:
        for entry in entries:
            if entry.url and entry.is_success and entry.is_html is not False:
                with suppress(PageError):
                    yield entry.url, reader.capture(entry)


def _live_capture(url: str, settings: Settings) -> Iterator[tuple[str, Capture]]:
    from etl.fetch.fetcher import Fetcher
    from etl.stages.live import LiveChunk

    with tempfile.TemporaryDirectory() as folder, Fetcher(settings) as fetcher:
        warc = Path(folder, "page.warc.gz")
        with warc.open("w+b") as file:
            [result] = fetcher.pages([FetchRequest(url)], file)
        if result.status != "fetched":
            raise PagecutError(f"{without_credentials(url)}: {result.reason}")
        with tempfile.TemporaryFile() as late, closing(LiveChunk(str(warc), fetcher, late)) as chunk:
            yield url, chunk.capture(result.record_offset, result.address_space)

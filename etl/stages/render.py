"""The stage that turns a chunk's captures into layouts, which stay in the store for re-extraction."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

from etl.records.capture import Capture
from etl.records.packing import pack
from etl.records.work import Item, Observation
from etl.stages.chunk import Chunk
from etl.stages.fetch import fetch
from etl.stages.worker import Worker, settling_faults
from etl.store.records import ARCHIVE_COLUMNS, entry_from
from etl.store.runs import timed


def render(worker: Worker, chunk: Chunk) -> None:
    if chunk.kind == "layouts" or worker.store.exists(chunk.layouts):
        return
    fetch(worker, chunk)
    with timed(chunk.run.run_id, "render", chunk.number):
        items = _fetched(worker, chunk) if chunk.kind == "urls" else list(_archived(worker, chunk))
        worker.store.write_items(chunk.layouts, items)


def _archived(worker: Worker, chunk: Chunk) -> Iterator[Item]:
    joins = "JOIN records r USING (archive_id, record_offset, inner_offset) JOIN archives a USING (archive_id)"
    for row in chunk.rows(f"i.position, r.*, {ARCHIVE_COLUMNS}", joins):
        entry = entry_from(row)
        assert entry.url and entry.captured_at
        observation = Observation(
            captured_at=entry.captured_at,
            record_id=entry.record_id,
            http_status=entry.http_status,
            final_url=entry.url,
            file=entry.archive.name,
            record_offset=entry.record_offset,
            recipe_id=chunk.run.recipe_id,
        )
        item = Item(row.position, entry.url, observation)
        if entry.is_success:
            _render_item(worker, chunk, item, partial(worker.archives.capture, entry))
        else:
            item.settle("skipped", f"http {entry.http_status}")
        yield item


def _fetched(worker: Worker, chunk: Chunk) -> list[Item]:
    items = worker.store.read_items(chunk.fetched)
    if pending := [item for item in items if item.status is None]:
        from etl.stages.live import LiveChunk

        with (
            tempfile.TemporaryFile() as late,
            closing(LiveChunk(worker.store.location(chunk.warc), worker.fetcher(chunk.run), late)) as live,
        ):
            for item in pending:
                assert item.observation
                before = late.tell()
                read = partial(live.capture, item.observation.record_offset, item.address_space)
                _render_item(worker, chunk, item, read)
                item.late_fetches = before, late.tell()
            if late.seek(0, 2):
                worker.store.put(chunk.companion_warc, late)
    return items


def _render_item(worker: Worker, chunk: Chunk, item: Item, read: Callable[[], Capture]) -> None:
    assert item.observation
    with settling_faults(item):
        item.payload = pack(worker.renderer(chunk.run).render(read()))
        item.observation.layout_file, item.observation.layout_key = chunk.layouts, item.position
    if item.status == "failed":
        item.observation = None  # with no capture, a later run tries the page again

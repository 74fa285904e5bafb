"""The stage that turns a chunk's URLs into a WARC, so that they go on like any archive's pages."""

import tempfile

from etl.records.fetching import FetchRequest, FetchResult
from etl.records.work import Item, Observation
from etl.stages.chunk import Chunk
from etl.stages.worker import Worker
from etl.store.runs import timed

# The last good capture spares a download only if it would give the same page again. What scripts fetch may have
# changed behind the same HTML.
_REUSABLE_CAPTURE = """
    JOIN runs r USING (run_id) LEFT JOIN urls u USING (url_key) LEFT JOIN captures c
    ON c.capture_id = u.capture_id AND c.recipe_id = r.recipe_id AND NOT c.fell_back AND NOT c.used_scripts
        AND c.has_text
"""


def fetch(worker: Worker, chunk: Chunk) -> None:
    if chunk.kind != "urls" or worker.store.exists(chunk.fetched):
        return
    with timed(chunk.run.run_id, "fetch", chunk.number), tempfile.TemporaryFile() as warc:
        rows = chunk.rows(
            "c.*, i.position, i.url AS input_url, i.url_key AS input_key, u.attempted_at", _REUSABLE_CAPTURE
        )
        rows.sort(key=lambda row: row.attempted_at.timestamp() if row.attempted_at else 0)  # stalest first
        requests = [
            FetchRequest(
                row.input_url,
                row.etag,
                row.last_modified,
                row.payload_digest,
                row.final_url,
                row.markup_digest,
                row.input_key,
            )
            for row in rows
        ]
        if any(row.capture_id is None for row in rows):
            worker.expect_pages()
        results = worker.fetcher(chunk.run).pages(requests, warc)
        if warc.seek(0, 2):
            worker.store.put(chunk.warc, warc)
        items = []
        for row, result in zip(rows, results, strict=True):
            item = Item(row.position, row.input_url, _observation(result, chunk, worker.store.location(chunk.warc)))
            item.address_space = result.address_space
            item.attempted = result.status != "deferred"
            if result.status == "not_modified":
                item.status, item.same_as = "unchanged", row.capture_id
            elif result.status == "deferred":
                item.settle("skipped", result.reason)
            elif result.status != "fetched":
                item.settle(result.status, result.reason)
            items.append(item)
        worker.store.write_items(chunk.fetched, items)


def _observation(result: FetchResult, chunk: Chunk, warc_location: str) -> Observation | None:
    if result.captured_at is None or result.final_url is None:
        return None
    return Observation(
        captured_at=result.captured_at,
        record_id=result.record_id or "",
        http_status=result.http_status,
        final_url=result.final_url,
        file=None if result.record_offset is None else warc_location,
        record_offset=result.record_offset,
        recipe_id=chunk.run.recipe_id,
        etag=result.etag,
        last_modified=result.last_modified,
        payload_digest=result.payload_digest,
        markup_digest=result.markup_digest,
    )

"""A chunk's items into captures and outcomes, with each URL's latest page kept up to date."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from etl.records.document import Document
from etl.records.packing import unpack
from etl.records.work import Item, Observation
from etl.store.connection import Connection, Row
from etl.store.copying import copy_rows, storable
from etl.store.pages import Extraction, PageWriter, new_ids
from etl.web.urls import without_credentials

_VALIDATORS = ("etag", "last_modified", "payload_digest", "markup_digest")


@dataclass(slots=True)
class _Capture:
    capture_id: int
    run_id: int  # the first to load it
    url_key: UUID
    url: str
    page_id: int | None = None
    has_text: bool = False
    fell_back: bool = False
    used_scripts: bool = False


def load_items(connection: Connection, run_id: int, chunk: int, items: list[Item]) -> None:
    urls = _lock_urls(connection, run_id, chunk, [item.position for item in items if item.attempted])
    keys = _keys_by_position(connection, run_id, chunk)
    observed = sorted(
        ((item, item.observation) for item in items if item.observation), key=lambda pair: pair[1].captured_at
    )
    stored = _stored_captures(connection, [(keys[item.position], observation) for item, observation in observed])
    confirmed = _captures_by_id(connection, [item.same_as for item in items if item.same_as])
    extractions = {item.position: _extraction(item, keys[item.position]) for item in items if item.payload}
    pages = PageWriter(connection, list(extractions.values()))
    fresh_ids = iter(new_ids(connection, "captures", "capture_id", len(observed)))

    written: list[tuple[_Capture, Observation]] = []
    capture_ids: dict[int, int] = {}
    for item, observation in observed:
        key, extraction = keys[item.position], extractions.get(item.position)
        old = stored.get((key, observation.captured_at, observation.record_id))
        capture = _Capture(old.capture_id if old else next(fresh_ids), old.run_id if old else run_id, key, item.url)
        capture_ids[item.position] = capture.capture_id
        if old and old.recipe_id == observation.recipe_id and not old.fell_back:
            item.settle("skipped", "already loaded")  # by a run that was going on at the same time
            continue
        if old and old.has_text and not (extraction and extraction.document.text):
            item.settle("empty", "no text: the earlier text is kept")
            continue
        if item.same_as in confirmed:
            _confirm(capture, observation, confirmed[item.same_as])
        elif extraction:
            capture.page_id, is_new = pages.add(extraction)
            capture.has_text, capture.fell_back = bool(extraction.document.text), extraction.fell_back
            capture.used_scripts = extraction.document.used_scripts
            _judge(item, capture, observation.captured_at, is_new, old, urls[key])
        if old:  # an archive's record knows less about a capture than the fetcher did
            for name in _VALIDATORS:
                setattr(observation, name, getattr(old, name))
        written.append((capture, observation))

    rewritten_pages = pages.write()
    _write_captures(connection, written, list(stored.values()))
    _refresh_urls(connection, list({capture.url_key for capture, _ in written}), rewritten_pages)
    _write_outcomes(connection, run_id, chunk, items, capture_ids)


@dataclass(slots=True)
class _Latest:
    page_id: int | None
    captured_at: datetime | None


def _judge(
    item: Item, capture: _Capture, captured_at: datetime, is_new: bool, old: Row | None, latest: _Latest
) -> None:
    """Stored means a new version or a return to an earlier one; for a known capture, other text than it had."""
    if not capture.has_text:
        item.settle("empty", "no text")
        return
    is_newest = latest.captured_at is None or captured_at >= latest.captured_at
    changed = old.page_id != capture.page_id if old else is_new or (is_newest and latest.page_id != capture.page_id)
    item.settle("stored" if changed else "unchanged", None)
    if is_newest:
        latest.page_id, latest.captured_at = capture.page_id, captured_at


def _confirm(capture: _Capture, observation: Observation, earlier: Row) -> None:
    capture.page_id, capture.has_text = earlier.page_id, earlier.has_text
    observation.recipe_id = earlier.recipe_id
    for name in ("layout_file", "layout_key", *_VALIDATORS):
        setattr(observation, name, getattr(observation, name) or getattr(earlier, name))


def _extraction(item: Item, key: UUID) -> Extraction:
    assert item.payload and item.observation
    document = unpack(item.payload, Document)
    fell_back = document.reader == "markup" and document.fallback_reason is not None
    return Extraction(item.url, key, item.observation.captured_at, item.observation.recipe_id, document, fell_back)


def _lock_urls(connection: Connection, run_id: int, chunk: int, attempted: list[int]) -> dict[UUID, _Latest]:
    """In key order, so that loads with URLs in common wait for each other and never deadlock."""
    rows = connection.rows(
        """
            INSERT INTO urls AS u (url_key, host, attempted_at)
            SELECT url_key, min(host), CASE WHEN bool_or(position = ANY (%(attempted)s::bigint[])) THEN now() END
            FROM inputs WHERE (run_id, chunk) = (%(run_id)s, %(chunk)s)
            GROUP BY url_key ORDER BY url_key
            ON CONFLICT (url_key) DO UPDATE SET attempted_at = coalesce(excluded.attempted_at, u.attempted_at)
            RETURNING url_key, page_id, captured_at
        """,
        {"run_id": run_id, "chunk": chunk, "attempted": attempted},
    )
    return {row.url_key: _Latest(row.page_id, row.captured_at) for row in rows}


def _keys_by_position(connection: Connection, run_id: int, chunk: int) -> dict[int, UUID]:
    query = "SELECT position, url_key FROM inputs WHERE (run_id, chunk) = (%(run_id)s, %(chunk)s)"
    return {row.position: row.url_key for row in connection.rows(query, {"run_id": run_id, "chunk": chunk})}


def _stored_captures(
    connection: Connection, observed: list[tuple[UUID, Observation]]
) -> dict[tuple[UUID, datetime, str], Row]:
    rows = connection.rows(
        """
            SELECT c.* FROM unnest(%(keys)s::uuid[], %(moments)s::timestamptz[], %(ids)s::text[])
                AS wanted (url_key, captured_at, record_id)
            JOIN captures c USING (url_key, captured_at, record_id)
        """,
        {
            "keys": [key for key, _ in observed],
            "moments": [observation.captured_at for _, observation in observed],
            "ids": [observation.record_id for _, observation in observed],
        },
    )
    return {(row.url_key, row.captured_at, row.record_id): row for row in rows}


def _captures_by_id(connection: Connection, ids: list[int]) -> dict[int, Row]:
    query = "SELECT * FROM captures WHERE capture_id = ANY (%(ids)s)"
    return {row.capture_id: row for row in connection.rows(query, {"ids": ids})} if ids else {}


def _write_captures(connection: Connection, written: list[tuple[_Capture, Observation]], stored: list[Row]) -> None:
    ids = {capture.capture_id for capture, _ in written}
    replaced = [row for row in stored if row.capture_id in ids]
    if replaced:
        query = "DELETE FROM captures WHERE capture_id = ANY (%(ids)s)"
        connection.execute(query, {"ids": [row.capture_id for row in replaced]})
    rows = ([getattr(part, name) for part in pair for name in part.__slots__] for pair in written)
    copy_rows(connection, "captures", [*_Capture.__slots__, *Observation.__slots__], rows)
    if replaced:
        connection.execute(
            "DELETE FROM pages p WHERE page_id = ANY (%(ids)s::bigint[])"
            " AND NOT EXISTS (SELECT FROM captures WHERE page_id = p.page_id)",
            {"ids": [row.page_id for row in replaced]},
        )


def _refresh_urls(connection: Connection, keys: list[UUID], rewritten_pages: list[int]) -> None:
    connection.execute(
        """
            WITH fresh AS (
                SELECT u.url_key, s.*, (u.page_id, u.gone) IS DISTINCT FROM (s.page_id, s.gone)
                    OR s.page_id = ANY (%(rewritten)s::bigint[]) AS changed
                FROM urls u, url_state(u.url_key) s WHERE u.url_key = ANY (%(keys)s::uuid[])
            ), updated AS (
                UPDATE urls u SET (page_id, capture_id, captured_at, gone)
                    = (f.page_id, f.capture_id, f.captured_at, f.gone)
                FROM fresh f WHERE u.url_key = f.url_key
            )
            INSERT INTO unclean_urls SELECT url_key FROM fresh WHERE changed ORDER BY url_key
            ON CONFLICT (url_key) DO UPDATE SET url_key = excluded.url_key  -- waits for a clean that has taken it
        """,
        {"keys": keys, "rewritten": rewritten_pages},
    )


def _write_outcomes(
    connection: Connection, run_id: int, chunk: int, items: list[Item], capture_ids: dict[int, int]
) -> None:
    connection.execute(
        """
            UPDATE inputs i SET status = o.status, reason = o.reason, capture_id = coalesce(o.capture_id, i.capture_id)
            FROM unnest(
                %(positions)s::bigint[], %(statuses)s::text[],
                %(reasons)s::text[], %(ids)s::bigint[]
            ) AS o (position, status, reason, capture_id)
            WHERE (i.run_id, i.chunk, i.position) = (%(run_id)s, %(chunk)s, o.position);

            UPDATE inputs SET status = 'failed', reason = 'unreadable file: it changed during the run'
            WHERE (run_id, chunk) = (%(run_id)s, %(chunk)s) AND status IS NULL
        """,
        {
            "run_id": run_id,
            "chunk": chunk,
            "positions": [item.position for item in items],
            "statuses": [item.status for item in items],
            "reasons": [item.reason and storable(without_credentials(item.reason)) for item in items],
            "ids": [capture_ids.get(item.position) for item in items],
        },
    )

"""The third stage: settles the inputs that need no work, and cuts the rest into chunks and batches."""

import json
import math

from etl.stages.discover import MOST_MAPPED_TASKS
from etl.stages.recipes import reextraction_recipes
from etl.store.connection import Connection
from etl.store.database import transaction
from etl.store.runs import Run, get_run, is_done, timed

_CHUNK_BYTES = 64 * 2**20
_LEAST_CHUNK_PAGES, _LEAST_CHUNK_BYTES = 8, 2**19
# Many chunks a worker, so that all finish together; fewer for URLs, which are fetched a chunk at a time.
_CHUNKS_PER_WORKER = {"records": 16, "layouts": 16, "urls": 2}
# A batch costs Airflow four tasks of a second or two each.
_LEAST_BATCH_PAGES = 100
_BATCH_PAGES = 2_500

_FORGOTTEN = """(
    EXISTS (SELECT FROM forgotten f WHERE f.url_key = i.url_key)
    OR EXISTS (SELECT FROM forgotten f WHERE f.host IS NOT NULL AND within_host(i.host, f.host))
)"""
_OUTSIDE_HOSTS_OR_PATTERN = """
    WHEN cardinality(%(hosts)s::text[]) > 0
        AND NOT EXISTS (SELECT FROM unnest(%(hosts)s::text[]) h WHERE within_host(i.host, h))
        THEN 'filtered: host'
    WHEN i.url !~ %(pattern)s THEN 'filtered: URL pattern'
"""
_OUTSIDE_DATES = "WHEN i.captured_at < %(start)s OR i.captured_at >= %(end)s THEN 'filtered: capture date'"
_LAST_POSITION = "(SELECT coalesce(max(position), 0) FROM inputs WHERE run_id = %(run_id)s)"

_SETTLE_URLS = f"""
    UPDATE inputs SET status = 'skipped', reason = judged.reason FROM (
        SELECT position, CASE
            WHEN {_FORGOTTEN} THEN 'forgotten'
            {_OUTSIDE_HOSTS_OR_PATTERN}
            WHEN row_number() OVER (PARTITION BY url_key ORDER BY position) > 1 THEN 'repeat'
        END AS reason
        FROM inputs i WHERE run_id = %(run_id)s AND status IS NULL
    ) judged
    WHERE run_id = %(run_id)s AND inputs.position = judged.position AND judged.reason IS NOT NULL
"""
_ADD_RECORDS = f"""
    INSERT INTO inputs (
        run_id, position, source, url, url_key, host, archive_id, record_offset, inner_offset,
        status, reason, capture_id
    )
    SELECT %(run_id)s, {_LAST_POSITION} + row_number() OVER (ORDER BY archive_id, record_offset, inner_offset),
        source, url, url_key, host, archive_id, record_offset, inner_offset,
        CASE WHEN reason = damage THEN 'failed' WHEN reason IS NOT NULL THEN 'skipped' END, reason, capture_id
    FROM (
        SELECT i.*, a.location || coalesce('#' || nullif(a.member, ''), '') AS source, c.capture_id, CASE
            WHEN {_FORGOTTEN} THEN 'forgotten'
            WHEN i.kind = 'damage' THEN i.damage
            {_OUTSIDE_HOSTS_OR_PATTERN}
            {_OUTSIDE_DATES}
            WHEN row_number() OVER (
                PARTITION BY i.url_key, i.captured_at, i.record_id ORDER BY i.archive_id, record_offset, inner_offset
            ) > 1 THEN 'repeat'
            WHEN c.recipe_id = %(recipe_id)s AND NOT c.fell_back THEN 'already loaded'
        END AS reason
        FROM run_archives ra
        JOIN LATERAL (SELECT location, member FROM archives WHERE archive_id = ra.archive_id OFFSET 0) a ON true
        JOIN LATERAL (SELECT * FROM records WHERE archive_id = ra.archive_id OFFSET 0) i ON true
        LEFT JOIN LATERAL (
            SELECT capture_id, recipe_id, fell_back FROM captures
            WHERE (url_key, captured_at, record_id) = (i.url_key, i.captured_at, i.record_id) OFFSET 0
        ) c ON true
        WHERE ra.run_id = %(run_id)s AND ra.fault IS NULL AND (
            i.kind = 'damage' OR i.is_html OR i.is_html IS NULL AND coalesce(
                (SELECT is_html FROM records WHERE kind = 'content' AND payload_digest = i.payload_digest LIMIT 1),
                (SELECT is_html FROM records WHERE kind = 'content' AND url_key = i.url_key LIMIT 1),
                true
            )
        )
    ) judged;

    INSERT INTO inputs (run_id, position, source, status, reason)
    SELECT %(run_id)s, {_LAST_POSITION} + row_number() OVER (ORDER BY archive_id), location, 'failed', fault
    FROM run_archives JOIN archives USING (archive_id) WHERE run_id = %(run_id)s AND fault IS NOT NULL
"""
_ADD_CAPTURES = f"""
    INSERT INTO inputs (run_id, position, source, url, url_key, host, capture_id, status, reason)
    SELECT %(run_id)s, row_number() OVER (ORDER BY layout_file, layout_key, capture_id), coalesce(file, url), url,
        url_key, host, capture_id, CASE WHEN reason IS NOT NULL THEN 'skipped' END, reason
    FROM (
        SELECT i.*, CASE
            WHEN (%(recipes)s::jsonb ->> recipe_id::text)::integer = recipe_id THEN 'already loaded'
            WHEN layout_file IS NULL THEN 'no layout: it was pruned'
        END AS reason
        FROM (SELECT c.*, u.host FROM captures c JOIN urls u USING (url_key)) i
        WHERE (page_id IS NOT NULL OR layout_file IS NOT NULL)
            AND CASE {_OUTSIDE_HOSTS_OR_PATTERN} {_OUTSIDE_DATES} END IS NULL
    ) judged
"""
_HIDE_FORGOTTEN = """
    UPDATE inputs SET source = CASE WHEN split_part(source, '?', 1) = split_part(url, '?', 1) THEN '' ELSE source END,
        url = NULL, url_key = NULL, host = NULL
    WHERE run_id = %(run_id)s AND reason = 'forgotten'
"""
# For each kind of chunk: its inputs, with the order to take them in and their bytes.
_PENDING = {
    # Each host's stalest URL first, then each host's next: a chunk then holds many hosts to fetch from at once.
    "urls": """
        SELECT position, 0 AS size, row_number() OVER (ORDER BY turn, attempted_at NULLS FIRST, position) AS place
        FROM (
            SELECT position, attempted_at,
                row_number() OVER (PARTITION BY i.host ORDER BY attempted_at NULLS FIRST, position) AS turn
            FROM inputs i LEFT JOIN LATERAL (SELECT attempted_at FROM urls WHERE url_key = i.url_key OFFSET 0) u ON true
            WHERE run_id = %(run_id)s AND status IS NULL AND archive_id IS NULL
        ) in_turn
    """,
    "records": """
        SELECT position, size, position AS place
        FROM inputs i, LATERAL (
            SELECT size FROM records
            WHERE (archive_id, record_offset, inner_offset) = (i.archive_id, i.record_offset, i.inner_offset) OFFSET 0
        ) r
        WHERE run_id = %(run_id)s AND status IS NULL
    """,
    "layouts": "SELECT position, 0 AS size, position AS place FROM inputs WHERE run_id = %(run_id)s AND status IS NULL",
}


def plan(run_id: int) -> list[int]:
    """Return the run's batches."""
    run = get_run(run_id)
    with transaction() as connection:
        if not is_done(connection, run_id, "plan"):
            with timed(run_id, "plan", connection=connection):
                _add_and_settle(connection, run)
                for kind in ("layouts",) if run.kind == "reextract" else ("urls", "records"):
                    _cut_chunks(connection, run, kind)
                _deal_batches(connection, run)
        batches = "SELECT DISTINCT batch FROM chunks WHERE run_id = %(run_id)s ORDER BY 1"
        return connection.values(batches, {"run_id": run_id})


def _add_and_settle(connection: Connection, run: Run) -> None:
    settings = run.settings
    values = {
        "run_id": run.run_id,
        "recipe_id": run.recipe_id,
        "hosts": list(settings.host),
        "pattern": settings.url_pattern,
        "start": settings.captured_from,
        "end": settings.captured_before,
    }
    connection.execute("SELECT pg_advisory_xact_lock_shared(hashtextextended('pagecut forget', 0))")
    # The statistics cannot know this run's rows yet, and a plan made for one row would take quadratic time.
    # So no join loops, but for the lookups in large tables that LATERAL with OFFSET 0 pins to their indexes.
    connection.execute("SET LOCAL enable_nestloop = off")
    if run.kind == "reextract":
        connection.execute(_ADD_CAPTURES, values | {"recipes": json.dumps(reextraction_recipes(connection, run))})
    else:
        connection.execute(f"{_SETTLE_URLS}; {_ADD_RECORDS}; {_HIDE_FORGOTTEN}", values)


def _cut_chunks(connection: Connection, run: Run, kind: str) -> None:
    values: dict[str, object] = {"run_id": run.run_id, "kind": kind}
    [(pages, size)] = connection.rows(f"SELECT count(*), sum(size)::bigint FROM ({_PENDING[kind]}) pending", values)
    if not pages:
        return
    chunks = run.settings.worker_count * _CHUNKS_PER_WORKER[kind]
    values["pages"] = min(run.settings.chunk_pages, max(_LEAST_CHUNK_PAGES, math.ceil(pages / chunks)))
    values["bytes"] = min(_CHUNK_BYTES, max(_LEAST_CHUNK_BYTES, 2 * size // chunks))
    connection.execute(
        f"""
            WITH weighed AS (
                SELECT position, place, least(%(bytes)s, greatest(size, %(bytes)s / %(pages)s + 1)) AS weight
                FROM ({_PENDING[kind]}) pending
            ), cut AS (
                SELECT position, (SELECT coalesce(max(chunk) + 1, 0) FROM chunks WHERE run_id = %(run_id)s)
                    + div(sum(weight) OVER (ORDER BY place) - weight, (%(bytes)s / %(pages)s + 1) * %(pages)s) AS chunk
                FROM weighed
            ), assigned AS (
                UPDATE inputs i SET chunk = cut.chunk FROM cut WHERE run_id = %(run_id)s AND i.position = cut.position
            )
            INSERT INTO chunks (run_id, chunk, batch, kind, inputs)
            SELECT %(run_id)s, chunk, 0, %(kind)s, count(*) FROM cut GROUP BY chunk
        """,
        values,
    )


def _deal_batches(connection: Connection, run: Run) -> None:
    values = {"run_id": run.run_id}
    pages = connection.value("SELECT coalesce(sum(inputs), 0) FROM chunks WHERE run_id = %(run_id)s", values)
    if pages > _BATCH_PAGES:
        connection.execute("ANALYZE inputs")  # so that each chunk's rows are found by the right index
    connection.execute(
        "UPDATE chunks SET batch = chunk %% %(batches)s WHERE run_id = %(run_id)s",
        values | {"batches": batch_count(pages, run.settings.worker_count)},
    )


def batch_count(pages: int, workers: int) -> int:
    """Whole rounds of one batch for each worker, within Airflow's limit on a map."""
    rounds = math.ceil(pages / (workers * _BATCH_PAGES))
    return max(1, min(rounds * workers, math.ceil(pages / _LEAST_BATCH_PAGES), MOST_MAPPED_TASKS))

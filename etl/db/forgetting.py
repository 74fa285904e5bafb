"""The statements that delete: of `pagecut forget`, of retention, and of a dry run's own rows."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from sqlalchemy import Connection, Table, case, delete, func, null, select, update
from sqlalchemy.dialects.postgresql import insert

from etl.db.expressions import AnyRow, Condition, Expression, id_from, is_among, reason_kind
from etl.db.tables import (
    awaited,
    captures,
    chunks,
    forgotten,
    inputs,
    listed_urls,
    pages,
    run_metrics,
    runs,
    sightings,
    stage_times,
    unclean_urls,
    unjudged,
    urls,
)


@dataclass(frozen=True, slots=True)
class UrlOrHost:
    """One of the two is set. A host includes its subdomains."""

    url_key: UUID | None
    host: str | None

    def rows_of(self, table: Table) -> Condition:
        return table.c.url_key == self.url_key if self.url_key else func.within_host(table.c.host, self.host)


def hidden_url_values() -> dict[str, Expression]:
    """What an input's columns become when its URL is forgotten. A page that was its own source names that too."""
    is_own_source = func.split_part(inputs.c.source, "?", 1) == func.split_part(inputs.c.url, "?", 1)
    return {
        "source": case((is_own_source, ""), else_=inputs.c.source),
        "url": null(),
        "url_key": null(),
        "host": null(),
    }


def run_working_on(connection: Connection, target: UrlOrHost) -> int | None:
    running = select(runs.c.run_id).where(runs.c.state == "running", runs.c.run_id == inputs.c.run_id)
    return id_from(connection, running.where(target.rows_of(inputs)).limit(1))


def add_forgotten(connection: Connection, target: UrlOrHost) -> None:
    connection.execute(insert(forgotten).values(url_key=target.url_key, host=target.host).on_conflict_do_nothing())


def remove_forgotten(connection: Connection, target: UrlOrHost) -> bool:
    """Return whether it was there."""
    is_target = forgotten.c.url_key == target.url_key if target.url_key else forgotten.c.host == target.host
    return bool(connection.execute(delete(forgotten).where(is_target)).rowcount)


def places_in_chunks(connection: Connection, target: UrlOrHost) -> list[AnyRow]:
    """The chunks whose files may hold the target, each with the `positions` of its inputs there."""
    chunk = chunks.c["run_id", "chunk", "kind", "inputs"]
    query = select(*chunk, func.array_agg(inputs.c.position).label("positions")).where(
        inputs.c.run_id == chunks.c.run_id,
        inputs.c.chunk == chunks.c.chunk,
        chunks.c.kind != "layouts",
        target.rows_of(inputs),
    )
    return list(connection.execute(query.group_by(*chunk)))


def sources_of_runs(connection: Connection) -> dict[int, list[str]]:
    return {row.run_id: row.sources for row in connection.execute(select(runs.c.run_id, runs.c.sources))}


def set_sources(connection: Connection, run_id: int, sources: list[str]) -> None:
    connection.execute(update(runs).where(runs.c.run_id == run_id).values(sources=sources))


def delete_rows(connection: Connection, target: UrlOrHost) -> int:
    """Return how many captures there were."""
    keys = connection.scalars(select(urls.c.url_key).where(target.rows_of(urls))).all()
    queued = select(urls.c.url_key).where(is_among(urls.c.url_key, keys)).order_by(urls.c.url_key)
    connection.execute(insert(unclean_urls).from_select(["url_key"], queued).on_conflict_do_nothing())
    if target.host:
        connection.execute(delete(run_metrics).where(target.rows_of(run_metrics)))
    unlinked = {"capture_id": null(), "chunk": null(), "reason": reason_kind(inputs.c.reason)}
    connection.execute(update(inputs).where(target.rows_of(inputs)).values(hidden_url_values() | unlinked))
    connection.execute(delete(listed_urls).where(target.rows_of(listed_urls)))
    connection.execute(delete(awaited).where(is_among(awaited.c.page_key, keys)))
    for table in (urls, pages, sightings, unjudged):
        connection.execute(delete(table).where(is_among(table.c.url_key, keys)))
    return connection.execute(delete(captures).where(is_among(captures.c.url_key, keys))).rowcount


def last_cleaning_run(connection: Connection) -> int | None:
    return id_from(connection, select(func.max(stage_times.c.run_id)).where(stage_times.c.stage == "clean"))


def runs_finished_before(connection: Connection, moment: datetime) -> list[AnyRow]:
    old = select(runs.c.run_id, runs.c.started_at).where(runs.c.finished_at < moment, runs.c.state != "running")
    return list(connection.execute(old))


def unlink_warcs(connection: Connection, run_id: int, folder_location: str) -> None:
    in_folder = update(captures).where(captures.c.run_id == run_id, func.starts_with(captures.c.file, folder_location))
    connection.execute(in_folder.values(file=None, record_offset=None))


def layout_files_of_latest_pages(connection: Connection) -> set[str]:
    of_latest = select(captures.c.layout_file).where(captures.c.capture_id == urls.c.capture_id)
    return set(connection.scalars(of_latest.distinct()))


def unlink_layouts(connection: Connection, files: Collection[str]) -> None:
    in_files = update(captures).where(is_among(captures.c.layout_file, files))
    connection.execute(in_files.values(layout_file=None, layout_key=None))


def discard_run(connection: Connection, run_id: int) -> list[tuple[str, int]]:
    """Delete a run that was only planned. Return how many inputs it had to do, and how many of each other outcome."""
    gone = delete(inputs).where(inputs.c.run_id == run_id).returning(inputs.c.status, inputs.c.reason).cte()
    kind = reason_kind(gone.c.reason).label("kind")
    counted = select(gone.c.status, kind, func.count()).group_by(gone.c.status, kind)
    counts = connection.execute(counted.order_by(gone.c.status.nulls_first(), func.count().desc())).all()
    connection.execute(delete(runs).where(runs.c.run_id == run_id))
    return [(f"{status} ({kind})" if status else "to do", count) for status, kind, count in counts]

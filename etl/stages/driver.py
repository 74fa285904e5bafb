"""The driver behind `pagecut run`: all the stages, on this machine's cores."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from functools import partial

import psycopg2

from etl.errors import PagecutError
from etl.quality import Summary
from etl.records.work import RunKind
from etl.settings import Settings
from etl.stages.chunk import Chunk, pending_chunks
from etl.stages.discover import discover
from etl.stages.index import index
from etl.stages.plan import plan
from etl.stages.pool import Pool
from etl.stages.publish import clean, publish
from etl.stages.start import hold, start
from etl.store.connection import Connection
from etl.store.database import connect, outlasting_outages, transaction
from etl.store.runs import get_run

Progress = Callable[[int, int], None]  # inputs done, and inputs to do in all


def drive(
    pool: Pool[Chunk], sources: Sequence[str], settings: Settings, kind: RunKind, progress: Progress | None
) -> Summary:
    with _new_run(kind, sources, settings) as (run_id, lifeline):
        _prepare(run_id, sources, settings)
        run = outlasting_outages(partial(get_run, run_id))
        chunks = outlasting_outages(partial(pending_chunks, run))
        done, total = 0, sum(chunk.inputs for chunk in chunks)
        if progress:
            progress(done, total)
        for chunk in pool.run(chunks):
            done += chunk.inputs
            _keep_alive(lifeline, run_id)
            if progress:
                progress(done, total)
        outlasting_outages(partial(clean, run_id))
        return outlasting_outages(partial(publish, run_id))


def count_work(sources: Sequence[str], settings: Settings, kind: RunKind = "run") -> list[tuple[str, int]]:
    """What a run would do. Of the run itself only the index of its files is kept."""
    with _new_run(kind, sources, settings) as (run_id, _):
        _prepare(run_id, sources, settings)
        with transaction() as connection:
            counts = connection.rows(
                """
                    WITH inputs AS (DELETE FROM inputs WHERE run_id = %(run_id)s RETURNING status, reason),
                        run AS (DELETE FROM runs WHERE run_id = %(run_id)s)
                    SELECT coalesce(status || ' (' || split_part(reason, ':', 1) || ')', 'to do'), count(*)
                    FROM inputs GROUP BY 1, status ORDER BY status NULLS FIRST, 2 DESC
                """,
                {"run_id": run_id},
            )
            return [(what, count) for what, count in counts]


@contextmanager
def _new_run(kind: RunKind, sources: Sequence[str], settings: Settings) -> Iterator[tuple[int, Connection]]:
    with closing(connect()) as lifeline:
        run_id = start(lifeline, kind, sources, settings)
        try:
            yield run_id, lifeline
        except BaseException as error:
            interrupted = isinstance(error, KeyboardInterrupt)
            with suppress(PagecutError, psycopg2.Error):  # then the next run closes it
                publish(run_id, "interrupted" if interrupted else str(error), interrupted=interrupted)
            raise


def _prepare(run_id: int, sources: Sequence[str], settings: Settings) -> None:
    parts = outlasting_outages(partial(discover, run_id, sources))

    def index_part(part: int) -> None:
        outlasting_outages(partial(index, run_id, part))

    if len(parts) == 1:
        index_part(parts[0])
    else:
        with Pool[int](lambda: nullcontext(index_part), settings.worker_count) as pool:
            list(pool.run(parts))
    outlasting_outages(partial(plan, run_id))


def _keep_alive(lifeline: Connection, run_id: int) -> None:
    """A restart of PostgreSQL drops the lock that marks the run as alive, so take it again."""
    with suppress(psycopg2.Error):
        lifeline.rollback()
        hold(lifeline, run_id)
        lifeline.commit()

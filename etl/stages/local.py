"""The driver behind `pagecut run`: all the stages, on this machine's cores."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import partial

from sqlalchemy import Connection, text

from etl.errors import PagecutError
from etl.quality import Summary
from etl.settings import Settings
from etl.stages.chunk import pending_chunks
from etl.stages.discover import discover
from etl.stages.index import index
from etl.stages.load import load
from etl.stages.plan import plan
from etl.stages.pool import in_processes, outlasting_outages
from etl.stages.publish import clean, publish
from etl.stages.start import hold, start
from etl.stages.worker import Worker
from etl.store.database import OUTAGES, get_engine
from etl.store.runs import RunKind, get_run

Progress = Callable[[int, int], None]  # inputs done, and inputs to do in all


def run_pipeline(
    sources: Sequence[str], settings: Settings, kind: RunKind = "run", progress: Progress | None = None
) -> Summary:
    """An error or Ctrl-C is raised again once the run has been closed and its metrics published."""
    with _new_run(kind, sources, settings) as (run_id, lifeline):
        _prepare(run_id, sources, settings)
        run = outlasting_outages(partial(get_run, run_id))
        chunks = outlasting_outages(partial(pending_chunks, run))
        done, total = 0, sum(chunk.inputs for chunk in chunks)
        if progress:
            progress(done, total)
        gc.freeze()  # or each worker's collector would walk, and so copy, all that the imports made
        for chunk in in_processes(chunks, partial(Worker, run), load, settings.worker_count):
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
        with get_engine().begin() as connection:
            counts = connection.execute(
                text("""
                    WITH inputs AS (DELETE FROM inputs WHERE run_id = :run_id RETURNING status, reason),
                        run AS (DELETE FROM runs WHERE run_id = :run_id)
                    SELECT coalesce(status || ' (' || split_part(reason, ':', 1) || ')', 'to do'), count(*)
                    FROM inputs GROUP BY 1, status ORDER BY status NULLS FIRST, 2 DESC
                """),
                {"run_id": run_id},
            )
            return [(what, count) for what, count in counts]


@contextmanager
def _new_run(kind: RunKind, sources: Sequence[str], settings: Settings) -> Iterator[tuple[int, Connection]]:
    lifeline = get_engine().connect()
    try:
        run_id = start(lifeline, kind, sources, settings)
        try:
            yield run_id, lifeline
        except BaseException as error:
            interrupted = isinstance(error, KeyboardInterrupt)
            with suppress(PagecutError, *OUTAGES):  # then the next run closes it
                publish(run_id, "interrupted" if interrupted else str(error), interrupted=interrupted)
            raise
    finally:
        lifeline.invalidate()  # returned to the pool, it would keep its lock
        lifeline.close()


def _prepare(run_id: int, sources: Sequence[str], settings: Settings) -> None:
    parts = outlasting_outages(partial(discover, run_id, sources))
    if len(parts) == 1:
        outlasting_outages(partial(index, run_id, parts[0]))
    else:
        list(in_processes(parts, partial(nullcontext, run_id), index, settings.worker_count))
    outlasting_outages(partial(plan, run_id))


def _keep_alive(lifeline: Connection, run_id: int) -> None:
    """A restart of PostgreSQL drops the lock that marks the run as alive, so take it again."""
    with suppress(*OUTAGES):
        lifeline.rollback()
        hold(lifeline, run_id)
        lifeline.commit()

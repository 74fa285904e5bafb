"""The stages as a scheduler calls them: each in a process of its own, knowing only the name of its DAG run."""

from collections.abc import Sequence

from etl.errors import PagecutError
from etl.records.work import RunKind
from etl.settings import Settings
from etl.stages.chunk import pending_chunks
from etl.stages.fetch import fetch
from etl.stages.load import load
from etl.stages.render import render
from etl.stages.segment import segment
from etl.stages.worker import Worker
from etl.store.database import transaction
from etl.store.runs import get_run
from etl.web.urls import without_credentials


class BadSourceError(PagecutError):
    """Trying again would not help."""


def begin(kind: RunKind, sources: Sequence[str], settings: Settings, dag_run: str) -> list[int]:
    """Open the run and discover its sources; return the parts to index."""
    from etl.stages.discover import discover
    from etl.stages.publish import publish
    from etl.stages.start import start

    with transaction() as connection:
        run_id = start(connection, kind, sources, settings, dag_run)
    try:
        return discover(run_id, sources)
    except PagecutError as error:
        publish(run_id, str(error))
        raise BadSourceError(without_credentials(str(error))) from None


def do_batch(stage: str, run_id: int, batch: int) -> None:
    work = {"fetch": fetch, "render": render, "segment": segment, "load": load}[stage]
    run = get_run(run_id)
    with Worker() as worker:
        for chunk in pending_chunks(run, batch):
            work(worker, chunk)

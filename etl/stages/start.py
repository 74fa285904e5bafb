"""Opens a run, after closing those whose driver died."""

from collections.abc import Sequence
from contextlib import suppress

import psycopg2

from etl.errors import PagecutError
from etl.extract.model import model_identity
from etl.records.work import RunKind
from etl.settings import Settings
from etl.stages.publish import publish
from etl.store.connection import Connection
from etl.store.database import describe, transaction
from etl.store.runs import create_run

# A command holds this lock for as long as it lives. A DAG run has no process of its own, so there silence tells.
_LOCK = "hashtext('pagecut run'), CAST(mod(run_id, 2147483647) AS integer)"
_ABANDONED = f"""
    SELECT run_id FROM runs r WHERE CASE
        WHEN state <> 'running' THEN false
        WHEN greatest(started_at, (SELECT max(ended_at) FROM stage_times WHERE run_id = r.run_id))
            < now() - interval '2 days' AND dag_run IS NOT NULL THEN true
        ELSE dag_run IS NULL AND pg_try_advisory_xact_lock({_LOCK})
    END ORDER BY run_id
"""


def start(
    connection: Connection, kind: RunKind, sources: Sequence[str], settings: Settings, dag_run: str | None = None
) -> int:
    """Return the run's id. A run without `dag_run` counts as alive while `connection` stays open."""
    try:
        connection.execute("SELECT '' ~ %(pattern)s", {"pattern": settings.url_pattern})
    except psycopg2.DataError as error:
        raise PagecutError(f"option url-pattern: {describe(error)}") from None
    if settings.segmenter == "pixels" or settings.ocr == "on":
        from etl.segment.ocr import check_tesseract

        check_tesseract(settings)  # before any page is rendered in vain
    model = model_identity(settings)
    connection.commit()
    close_abandoned_runs()
    run_id = create_run(connection, kind, sources, settings, model, dag_run)
    if dag_run is None:
        hold(connection, run_id)
    connection.commit()
    return run_id


def hold(connection: Connection, run_id: int) -> None:
    connection.execute(f"SELECT pg_advisory_lock({_LOCK}) FROM runs WHERE run_id = %(run_id)s", {"run_id": run_id})


def close_abandoned_runs() -> None:
    with transaction() as connection:
        for run_id in connection.values(_ABANDONED):
            with suppress(PagecutError):  # its trouble, such as a store that is gone, is not the next run's
                publish(run_id, "interrupted: its driver died", interrupted=True)

"""The last stages, which run however the others ended: clean, then metrics, verdict and tidying."""

from etl import clean as cleaning
from etl.fetch.state import end_run
from etl.quality import Summary, assess
from etl.stages.chunk import pending_chunks
from etl.stages.retention import prune
from etl.store.copying import storable
from etl.store.database import transaction
from etl.store.files import Store
from etl.store.runs import Run, get_run, timed
from etl.web.urls import without_credentials

_FINISH = """
    UPDATE runs SET finished_at = clock_timestamp(), error = coalesce(%(error)s, CASE
        WHEN EXISTS (SELECT FROM chunks WHERE run_id = %(run_id)s AND loaded_at IS NULL)
            THEN 'some chunks were not loaded; the failed tasks say why'
        WHEN (SELECT count(*) FROM stage_times WHERE run_id = %(run_id)s AND stage IN ('plan', 'clean')) < 2
            THEN coalesce(error, 'a stage did not finish; the failed task says why')
    END)
    WHERE run_id = %(run_id)s
"""


def clean(run_id: int) -> None:
    with timed(run_id, "clean"):
        cleaning.clean(get_run(run_id).settings)


def publish(run_id: int, error: str | None = None, *, interrupted: bool = False) -> Summary:
    """It may be repeated, as when failed tasks are cleared and then succeed."""
    run = get_run(run_id)
    values = {"run_id": run_id, "error": error and storable(without_credentials(error))}
    with transaction() as connection:
        connection.execute(
            "UPDATE inputs SET status = 'failed', reason = 'unfinished: the run stopped before it'"
            " WHERE run_id = %(run_id)s AND status IS NULL",
            values,
        )
        connection.execute(_FINISH, values)
        end_run(connection, run_id)
        summary = assess(connection, run_id, run.settings)
        state = "interrupted" if interrupted else "failed" if summary.problems else "success"
        connection.execute("UPDATE runs SET state = %(state)s WHERE run_id = %(run_id)s", values | {"state": state})
    store = Store()
    remove_unfinished_files(store, run)
    if run.settings.keep_days:
        prune(store, run.settings.keep_days)
    return summary


def remove_unfinished_files(store: Store, run: Run) -> None:
    """No row refers to the files of a chunk that was not loaded, so nothing could find or forget them later."""
    store.remove(f"work/{run.folder}")
    unloaded = {name for chunk in pending_chunks(run) for name in (chunk.warc, chunk.companion_warc, chunk.layouts)}
    for folder in ("warc", "layouts"):
        for name in store.names(f"{folder}/{run.folder}"):
            if name in unloaded or name.endswith(".partial"):
                store.remove(name)

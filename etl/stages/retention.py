"""Prunes the store. Rows, and the layouts of latest pages, always stay."""

import posixpath
from datetime import UTC, datetime, timedelta

from etl.store.database import transaction
from etl.store.files import Store
from etl.store.runs import run_folder


def prune(store: Store, keep_days: int) -> None:
    """Rows let go of a file before it is removed, so that being stopped leaves no row pointing at nothing."""
    cutoff = datetime.now(UTC) - timedelta(days=keep_days)
    with transaction() as connection:
        old = connection.rows(
            "SELECT run_id, started_at FROM runs WHERE finished_at < %(cutoff)s AND state <> 'running'",
            {"cutoff": cutoff},
        )
        run_ids = {run_folder(run_id, started_at): run_id for run_id, started_at in old}
        for folder in store.names("warc"):
            if run_id := run_ids.get(posixpath.basename(folder)):
                connection.execute(
                    "UPDATE captures SET file = NULL, record_offset = NULL"
                    " WHERE run_id = %(run_id)s AND starts_with(file, %(folder)s)",
                    {"run_id": run_id, "folder": store.location(f"{folder}/")},
                )
                connection.commit()
                store.remove(folder)
        needed = set(connection.values("SELECT DISTINCT layout_file FROM urls JOIN captures USING (capture_id)"))
        folders = [folder for folder in store.names("layouts") if posixpath.basename(folder) in run_ids]
        if unneeded := [name for folder in folders for name in store.names(folder) if name not in needed]:
            connection.execute(
                "UPDATE captures SET layout_file = NULL, layout_key = NULL WHERE layout_file = ANY (%(names)s)",
                {"names": unneeded},
            )
            connection.commit()
            for name in unneeded:
                store.remove(name)

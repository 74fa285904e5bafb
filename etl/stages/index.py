"""The second stage: where each record of the new and changed files lies."""

from sqlalchemy import Connection, text

from etl.locations import UnreadableError
from etl.sources.collection import scan
from etl.store.database import get_engine
from etl.store.records import ARCHIVE_COLUMNS, add_entries, archive_from
from etl.store.runs import timed


def index(run_id: int, part: int) -> None:
    values = {"run_id": run_id, "part": part}
    with timed(run_id, "index", part), get_engine().connect() as connection:
        in_part = text("SELECT archive_id FROM run_archives WHERE (run_id, part) = (:run_id, :part) ORDER BY 1")
        for archive_id in connection.scalars(in_part, values).all():
            try:
                _index_file(connection, archive_id)
            except UnreadableError as error:
                connection.rollback()
                connection.execute(
                    text("UPDATE run_archives SET fault = :fault WHERE (run_id, archive_id) = (:run_id, :archive_id)"),
                    values | {"archive_id": archive_id, "fault": f"unreadable file: {error}"},
                )
            connection.commit()


def _index_file(connection: Connection, archive_id: int) -> None:
    """In one transaction, which holds the file's row: a second run waits, and then finds it done."""
    values = {"archive_id": archive_id}
    claim = f"""
        SET LOCAL synchronous_commit = off;  -- the commit that ends the part flushes these too
        UPDATE archives a SET indexed = true WHERE archive_id = :archive_id AND NOT indexed RETURNING {ARCHIVE_COLUMNS}
    """
    if row := connection.execute(text(claim), values).first():
        connection.execute(text("DELETE FROM records WHERE archive_id = :archive_id"), values)
        add_entries(connection, archive_id, scan(archive_from(row)))

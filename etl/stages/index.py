"""The second stage: where each record of the new and changed files lies."""

from etl.locations import UnreadableError
from etl.sources.collection import scan
from etl.store.connection import Connection
from etl.store.database import transaction
from etl.store.records import ARCHIVE_COLUMNS, add_entries, archive_from
from etl.store.runs import timed


def index(run_id: int, part: int) -> None:
    values = {"run_id": run_id, "part": part}
    with timed(run_id, "index", part), transaction() as connection:
        in_part = "SELECT archive_id FROM run_archives WHERE (run_id, part) = (%(run_id)s, %(part)s) ORDER BY 1"
        for archive_id in connection.values(in_part, values):
            try:
                _index_file(connection, archive_id)
            except UnreadableError as error:
                connection.rollback()
                connection.execute(
                    "UPDATE run_archives SET fault = %s WHERE (run_id, archive_id) = (%s, %s)",
                    [f"unreadable file: {error}", run_id, archive_id],
                )
            connection.commit()


def _index_file(connection: Connection, archive_id: int) -> None:
    """In one transaction, which holds the file's row: a second run waits, and then finds it done."""
    values = {"archive_id": archive_id}
    claim = f"""
        SET LOCAL synchronous_commit = off;  -- the commit that ends the part flushes these too
        UPDATE archives a SET indexed = true WHERE archive_id = %(archive_id)s AND NOT indexed
        RETURNING {ARCHIVE_COLUMNS}
    """
    if row := connection.row(claim, values):
        connection.execute("DELETE FROM records WHERE archive_id = %(archive_id)s", values)
        add_entries(connection, archive_id, scan(archive_from(row)))

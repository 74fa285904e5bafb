"""The stage that notes where each record of the new and changed files lies."""

import logging

from etl.db import archives as db
from etl.db.engine import transaction
from etl.db.runs import timed
from etl.locations import UnreadableFileError
from etl.sources.archive_reader import scan

log = logging.getLogger(__name__)


def index(run_id: int, part: int) -> None:
    with timed(run_id, "index", part):
        with transaction() as connection:
            archive_ids = db.archives_in_part(connection, run_id, part)
        for archive_id in archive_ids:
            try:
                _index_file(archive_id)
            except UnreadableFileError as error:
                log.warning("Cannot index %s", error)
                with transaction() as connection:
                    db.record_fault(connection, run_id, archive_id, f"unreadable file: {error}")


def _index_file(archive_id: int) -> None:
    """In one transaction, which holds the file's row: a second run waits, and then finds it done."""
    with transaction() as connection:
        if archive := db.claim_archive(connection, archive_id):
            log.info("Indexing %s", archive.name)
            db.add_entries(connection, archive_id, scan(archive))

"""The stage that brings `corpus` up to date, by working off the queue of changed URLs in rounds.

A round is one transaction, after which the tables are exactly what the pages seen so far make them. So cleaning can
be killed or repeated, and two cleaners simply take rounds in turn.
"""

import logging
from collections.abc import Sequence
from uuid import UUID

from more_itertools import chunked
from sqlalchemy import Connection

from etl.clean import duplicates
from etl.clean.aliases import rank_aliases
from etl.clean.pages import CorpusCandidate, index_paragraphs, replace_rows
from etl.db import cleaning as db
from etl.db.captures import delete_unused_pages
from etl.db.changes import log_corpus_changes
from etl.db.engine import transaction
from etl.db.expressions import look_up_by_index_only
from etl.settings.run import CleanOptions

log = logging.getLogger(__name__)

PAGES_AT_ONCE = 500


def clean(options: CleanOptions | None, run_id: int | None = None) -> None:
    """`options` become the collection's; None keeps those that it has."""
    with transaction() as connection:
        db.lock_cleaning(connection)
        if options:
            _adopt_options(connection, CleanOptions.from_stored(options.as_stored()))
    while True:
        with transaction() as connection:
            db.lock_cleaning(connection)
            look_up_by_index_only(connection)
            url_keys = db.take_from_queue(connection, PAGES_AT_ONCE)
            if not url_keys:
                return
            replaced_pages = db.cleaned_page_ids(connection, url_keys)
            touched_pages = _round(connection, _current_options(connection), url_keys)
            delete_unused_pages(connection, replaced_pages)
            log_corpus_changes(connection, run_id, url_keys, touched_pages)
        log.info("Cleaned %d URLs", len(url_keys))


def _current_options(connection: Connection) -> CleanOptions:
    return db.stored_options(connection) or CleanOptions()


def _adopt_options(connection: Connection, new: CleanOptions) -> None:
    """Store the options, and queue the pages for which they may make a difference."""
    old = _current_options(connection)
    db.store_options(connection, new)
    if old.duplicate_similarity != new.duplicate_similarity or old.boilerplate_pages != new.boilerplate_pages:
        db.queue_again(connection, filters=None)
    elif old != new:
        db.queue_again(connection, filters=new)


def _round(connection: Connection, options: CleanOptions, url_keys: Sequence[UUID]) -> set[int]:
    """Return the ids of all pages whose rows it may have changed."""
    pages = [CorpusCandidate(*row) for row in db.latest_pages(connection, url_keys)]
    to_strip = index_paragraphs(connection, options, url_keys, pages)
    to_match = replace_rows(connection, options, url_keys, pages)
    replaced = set(url_keys)
    for page_ids in chunked(to_strip - {page.page_id for page in pages}, PAGES_AT_ONCE):
        # One that has been extracted anew since is in the queue, and its row must go on naming its old postings.
        as_cleaned = [(CorpusCandidate(*row), then) for *row, then in db.pages_as_cleaned(connection, page_ids)]
        others = [page for page, fingerprint in as_cleaned if page.fingerprint == fingerprint]
        to_match |= replace_rows(connection, options, [page.url_key for page in others], others)
        replaced.update(page.url_key for page in others)
    to_match |= rank_aliases(connection, replaced, options.duplicate_similarity)
    duplicates.match(connection, to_match, options.duplicate_similarity)
    return to_match

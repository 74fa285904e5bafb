"""The queue of changed URLs, worked off in rounds.

A round is one transaction, after which the tables are exactly what the pages seen so far make them. So cleaning can
be killed or repeated, and two cleaners simply take rounds in turn.
"""

from etl.clean import boilerplate, duplicates
from etl.clean.options import adopt_options, stored_options
from etl.clean.pages import PAGE_COLUMNS, Page, replace_rows
from etl.clean.session import PAGES_AT_ONCE, Session, array, batches
from etl.settings.clean import CleanOptions
from etl.store.database import transaction

_LOCK = "SELECT pg_advisory_xact_lock(hashtextextended('pagecut clean', 0))"
# Every statement of a round looks rows up by key. A scan would cost as much as the corpus is large, and the planner
# would choose one for tables that have grown since they were last analysed.
_BY_INDEX = "SET LOCAL enable_seqscan = off; SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off"
_LATEST = f"SELECT {PAGE_COLUMNS}, gone FROM urls u JOIN pages p USING (page_id) WHERE u.url_key = ANY (%s::uuid[])"
_POSTED = "SELECT unnest(paragraph_keys), fingerprint, page_id FROM cleaned_pages WHERE url_key = ANY (%s::uuid[])"
_SEEN = f"""
SELECT {PAGE_COLUMNS}, false, fingerprint FROM cleaned_pages JOIN pages p USING (page_id)
WHERE page_id = ANY (%s::bigint[])
"""


def clean(options: CleanOptions) -> None:
    with transaction() as connection:
        session = Session(connection, options)
        session.rows(_LOCK)
        adopt_options(session)
    while True:
        with transaction() as connection:
            session = Session(connection, options)
            session.rows(f"{_LOCK}; {_BY_INDEX}")
            # A run that began later may have brought other options, and they hold for the whole corpus.
            session.options = stored_options(session) or options
            url_keys = session.values("SELECT url_key::text FROM unclean_urls ORDER BY url_key LIMIT %s", PAGES_AT_ONCE)
            if not url_keys:
                return
            _round(session, url_keys)


def _round(session: Session, url_keys: list[str]) -> None:
    keys = array(url_keys)
    # A load that found a URL already queued must commit before its page is read here.
    session.rows("SELECT FROM urls WHERE url_key = ANY (%s::uuid[]) ORDER BY url_key FOR SHARE", keys)
    session.rows("DELETE FROM unclean_urls WHERE url_key = ANY (%s::uuid[])", keys)
    pages = [Page(*row) for row in session.rows(_LATEST, keys)]
    postings = {posting for page in pages for posting in page.postings()}
    to_strip = boilerplate.replace_postings(session, set(session.rows(_POSTED, keys)), postings)
    to_match = replace_rows(session, url_keys, pages)
    for page_ids in batches(to_strip - {page.page_id for page in pages}):
        rows = session.rows(_SEEN, array(page_ids))
        # One that has been extracted anew since is in the queue, and its row must go on naming its old postings.
        others = [page for *row, fingerprint in rows if (page := Page(*row)).fingerprint == fingerprint]
        to_match |= replace_rows(session, [page.url_key for page in others], others)
    duplicates.match(session, to_match)

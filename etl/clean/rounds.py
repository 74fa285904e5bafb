"""The queue of changed URLs, worked off in rounds.

A round is one transaction, after which the tables are exactly what the pages seen so far make them. So cleaning can
be killed or repeated, and two cleaners simply take rounds in turn.
"""

from sqlalchemy import Engine

from etl.clean import boilerplate, duplicates
from etl.clean.pages import PAGE_COLUMNS, Page, replace_rows
from etl.clean.session import PAGES_AT_ONCE, Session, array, batches
from etl.settings.clean import CleanOptions

_LOCK = "SELECT pg_advisory_xact_lock(hashtextextended('pagecut clean', 0))"
# Every statement of a round looks rows up by key. A scan would cost as much as the corpus is large, and the planner
# would choose one for tables that have grown since they were last analysed.
_BY_INDEX = "SET LOCAL enable_seqscan = off; SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off"
_QUEUE = """
INSERT INTO unclean_urls
SELECT c.url_key FROM cleaned_pages c JOIN pages p USING (page_id)
WHERE %s OR c.excluded IN ('language', 'too short', 'low confidence')
    OR (%s AND coalesce(p.language, '') <> ALL (%s::text[])) OR c.word_count < %s OR p.confidence < %s + 1e-6
ORDER BY 1
ON CONFLICT DO NOTHING
"""


def clean(engine: Engine, options: CleanOptions) -> None:
    with engine.begin() as connection:
        _adopt_options(Session(connection, options))
    while True:
        with engine.begin() as connection:
            session = Session(connection, options)
            session.rows(f"{_LOCK}; {_BY_INDEX}")
            # A run that began later may have brought other options, and they hold for the whole corpus.
            session.options = CleanOptions(**session.values("SELECT options FROM clean_options")[0])
            url_keys = session.values("SELECT url_key::text FROM unclean_urls ORDER BY url_key LIMIT %s", PAGES_AT_ONCE)
            if not url_keys:
                return
            _round(session, url_keys)


def _adopt_options(session: Session) -> None:
    """Queue the pages for which changed options may make a difference."""
    session.rows(_LOCK)
    new = session.options
    old = next((CleanOptions(**stored) for stored in session.values("SELECT options FROM clean_options")), None)
    wanted = new.model_dump_json(include=set(CleanOptions.model_fields))
    if old and old.model_dump_json() == wanted:
        return
    session.rows(
        "INSERT INTO clean_options VALUES (true, %s) ON CONFLICT (only_row) DO UPDATE SET options = %s", wanted, wanted
    )
    if old:
        everything = (old.duplicate_similarity, old.boilerplate_pages) != (
            new.duplicate_similarity,
            new.boilerplate_pages,
        )
        session.rows(_QUEUE, everything, bool(new.languages), list(new.languages), new.min_words, new.min_confidence)


def _round(session: Session, url_keys: list[str]) -> None:
    keys = array(url_keys)
    # A load that found a URL already queued must commit before its page is read here.
    session.rows("SELECT FROM urls WHERE url_key = ANY (%s::uuid[]) ORDER BY url_key FOR SHARE", keys)
    session.rows("DELETE FROM unclean_urls WHERE url_key = ANY (%s::uuid[])", keys)
    latest = (
        f"SELECT {PAGE_COLUMNS}, u.gone FROM urls u JOIN pages p USING (page_id) WHERE u.url_key = ANY (%s::uuid[])"
    )
    pages = [Page(*row) for row in session.rows(latest, keys)]

    posted = "SELECT unnest(paragraph_keys), fingerprint, page_id FROM cleaned_pages WHERE url_key = ANY (%s::uuid[])"
    postings = {posting for page in pages for posting in page.postings()}
    to_strip = boilerplate.replace_postings(session, set(session.rows(posted, keys)), postings)
    to_match = replace_rows(session, url_keys, pages)

    seen = f"SELECT {PAGE_COLUMNS}, false, c.fingerprint FROM cleaned_pages c JOIN pages p USING (page_id)"
    for page_ids in batches(to_strip - {page.page_id for page in pages}):
        rows = session.rows(f"{seen} WHERE c.page_id = ANY (%s::bigint[])", array(page_ids))
        # One that has been extracted anew since is in the queue, and its row must go on naming its old postings.
        others = [page for *row, fingerprint in rows if (page := Page(*row)).fingerprint == fingerprint]
        to_match |= replace_rows(session, [page.url_key for page in others], others)
    duplicates.match(session, to_match)

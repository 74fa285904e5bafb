"""The options that the corpus is made with: those of the last run to begin cleaning."""

import json

from etl.clean.session import Session
from etl.settings.clean import CleanOptions

_STORE = "INSERT INTO clean_options VALUES (true, %s) ON CONFLICT (only_row) DO UPDATE SET options = excluded.options"
# A little too many is harmless: each queued page is judged anew.
_QUEUE = """
INSERT INTO unclean_urls
SELECT c.url_key FROM cleaned_pages c JOIN pages p USING (page_id)
WHERE %s OR c.excluded IN ('language', 'too short', 'low confidence')
    OR (%s AND coalesce(p.language, '') <> ALL (%s::text[])) OR c.word_count < %s OR p.confidence < %s + 1e-6
ORDER BY 1
ON CONFLICT DO NOTHING
"""


def stored_options(session: Session) -> CleanOptions | None:
    return next((CleanOptions.among(stored) for stored in session.values("SELECT options FROM clean_options")), None)


def adopt_options(session: Session) -> None:
    """Store the session's options, and queue the pages for which they may make a difference."""
    old, new = stored_options(session), CleanOptions.among(vars(session.options))
    if old == new:
        return
    session.rows(_STORE, json.dumps(vars(new)))
    if old:
        for_all = old.duplicate_similarity != new.duplicate_similarity or old.boilerplate_pages != new.boilerplate_pages
        session.rows(_QUEUE, for_all, bool(new.languages), list(new.languages), new.min_words, new.min_confidence)

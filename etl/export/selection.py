"""Which pages an export holds, as one query."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from itertools import chain

from etl.errors import PagecutError
from etl.export import columns
from etl.settings.run import FilterOptions
from etl.store.connection import Connection, Row, column_names

_FETCHED_ROWS = 100

# Each of these chooses captures, and says whether their URL is gone.
_LATEST = "SELECT capture_id, gone FROM urls"
_AS_OF = "SELECT s.capture_id, s.gone FROM urls u, url_state(u.url_key, %(as_of)s) s"
_HISTORY = """
    SELECT c.capture_id, u.gone FROM captures c JOIN urls u USING (url_key)
    WHERE c.page_id IS NOT NULL AND c.captured_at <= %(as_of)s
"""
_IN_RUN = " AND c.capture_id IN (SELECT capture_id FROM inputs WHERE run_id = %(run)s)"
_LATEST_IN_RUN = f"""
    SELECT DISTINCT ON (url_key) {_HISTORY.strip().removeprefix("SELECT")} {_IN_RUN}
    ORDER BY url_key, c.has_text DESC, c.captured_at DESC, c.record_id DESC
"""
_SINCE = "SELECT capture_id, change = 'removed' AS gone, change FROM changes_since(%(since)s)"
_BLOCKS = f"""CAST(array_to_json(ARRAY(
    SELECT b FROM (SELECT {", ".join(columns.BLOCK)} FROM blocks WHERE page_id = p.page_id ORDER BY position) b
)) AS text) AS blocks"""
_FILTERS = {
    "host": "EXISTS (SELECT FROM unnest(%(host)s::text[]) domain WHERE within_host(p.host, domain))",
    "languages": "p.language = ANY (%(languages)s)",
    "url_pattern": "c.url ~ %(url_pattern)s",
    "captured_from": "c.captured_at >= %(captured_from)s",
    "captured_before": "c.captured_at < %(captured_before)s",
}


@dataclass(frozen=True, slots=True)
class Selection:
    """With nothing set, the latest page of each URL."""

    run: int | None = None
    corpus: bool = False
    since: int | None = None
    as_of: datetime | None = None
    all_captures: bool = False
    blocks: bool = False
    languages: Sequence[str] = ()
    filters: FilterOptions = field(default_factory=FilterOptions)

    def __post_init__(self) -> None:
        if self.corpus and (self.as_of or self.all_captures or self.since is not None):
            raise PagecutError(
                "the corpus keeps no history: --corpus cannot go with --as-of, --all-captures or --since"
            )
        if self.since is not None and (self.as_of or self.all_captures or self.run is not None):
            raise PagecutError("--since compares with the present: it cannot go with --run, --as-of or --all-captures")


def select(connection: Connection, selection: Selection) -> tuple[Sequence[str], Iterator[Sequence[Row]]]:
    """The columns' names, and the rows in batches. `blocks`, if asked for, comes last and as JSON."""
    for run_id in (selection.run, selection.since or None):  # since 0 is since the beginning
        if run_id is not None and not connection.value("SELECT true FROM runs WHERE run_id = %(id)s", {"id": run_id}):
            raise PagecutError(f"there is no run {run_id}")
    values = vars(selection.filters) | {
        "host": list(selection.filters.host),
        "languages": [language.strip().lower().partition("-")[0] for language in selection.languages],
        "run": selection.run,
        "since": selection.since,
        "as_of": selection.as_of or "infinity",
    }
    selected = [
        *(f"{'c' if name == 'url' else 'p'}.{name}" for name in columns.PAGE),  # a URL's spelling is its capture's
        *(f"c.{name}" for name in columns.CAPTURE),
        "chosen.gone",
        *(["chosen.change"] if selection.since is not None else []),
        *([_BLOCKS] if selection.blocks else []),
    ]
    query = f"""
        SELECT {", ".join(selected)} FROM ({_chosen(selection)}) chosen
        JOIN captures c USING (capture_id) JOIN {"corpus" if selection.corpus else "pages"} p ON p.page_id = c.page_id
        WHERE {" AND ".join(condition for name, condition in _FILTERS.items() if values[name]) or "true"}
        ORDER BY {"c.url_key, c.captured_at, c.record_id" if selection.all_captures else "c.page_id"}
    """
    cursor = connection.cursor("export")  # a named cursor leaves the result on the server
    cursor.execute(query, values)
    batches = iter(partial(cursor.fetchmany, _FETCHED_ROWS), [])
    first = next(batches, [])
    return column_names(cursor), chain([first] if first else [], batches)


def _chosen(selection: Selection) -> str:
    if selection.since is not None:
        return _SINCE
    if selection.all_captures:
        return _HISTORY if selection.run is None else _HISTORY + _IN_RUN
    if selection.run is not None:
        return _LATEST_IN_RUN
    return _AS_OF if selection.as_of else _LATEST

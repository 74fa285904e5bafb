"""Documents into `pages`, `blocks` and `links`. Captures of a URL with the same body text share one page."""

from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
from uuid import UUID

from etl.keys import key_of
from etl.records.document import Block, Document
from etl.store.connection import Connection
from etl.store.copying import copy_rows
from etl.web.urls import host_of

_DOCUMENT_COLUMNS = [name for name in Document.__slots__ if name not in ("url", "blocks", "links")]
_OTHER_COLUMNS = (
    "page_id url_key text_hash recipe_id extracted_from url host block_count body_characters all_characters"
)
_of_document, _of_block = attrgetter(*_DOCUMENT_COLUMNS), attrgetter(*Block.__slots__)


@dataclass(frozen=True, slots=True)
class Extraction:
    """A document, and which capture it was made from and how."""

    url: str
    url_key: UUID
    captured_at: datetime
    recipe_id: int
    document: Document
    fell_back: bool

    @property
    def text_hash(self) -> UUID:
        return key_of(self.document.text)


@dataclass(slots=True)
class _Page:
    page_id: int
    recipe_id: int
    rank: tuple[bool, datetime]  # the lowest describes the page, so that the order of loading does not matter
    extraction: Extraction | None = None  # set if the row is to be written


class PageWriter:
    """The caller holds the locks of the URLs."""

    def __init__(self, connection: Connection, extractions: list[Extraction]) -> None:
        self._connection = connection
        rows = connection.rows(
            """
                SELECT url_key, text_hash, page_id, recipe_id, extracted_from,
                    reader = 'markup' AND fallback_reason IS NOT NULL AS fell_back
                FROM unnest(%(keys)s::uuid[], %(hashes)s::uuid[]) AS wanted (url_key, text_hash)
                JOIN pages USING (url_key, text_hash)
            """,
            {"keys": [e.url_key for e in extractions], "hashes": [e.text_hash for e in extractions]},
        )
        self._pages = {
            (row.url_key, row.text_hash): _Page(row.page_id, row.recipe_id, (row.fell_back, row.extracted_from))
            for row in rows
        }
        self._stored_ids = {page.page_id for page in self._pages.values()}
        self._new_ids = iter(new_ids(connection, "pages", "page_id", len(extractions)))

    def add(self, extraction: Extraction) -> tuple[int, bool]:
        """Return the page's id, and whether it is a new version."""
        key, rank = (extraction.url_key, extraction.text_hash), (extraction.fell_back, extraction.captured_at)
        known = self._pages.get(key)
        if known is None or known.recipe_id != extraction.recipe_id or rank <= known.rank:
            page_id = known.page_id if known else next(self._new_ids)
            self._pages[key] = _Page(page_id, extraction.recipe_id, rank, extraction)
        return self._pages[key].page_id, known is None

    def write(self) -> list[int]:
        """Return the ids of the stored pages that were written anew."""
        written = [(page.page_id, key[1], page.extraction) for key, page in self._pages.items() if page.extraction]
        rewritten = [page_id for page_id, _, _ in written if page_id in self._stored_ids]
        if rewritten:
            self._connection.execute("DELETE FROM pages WHERE page_id = ANY (%(ids)s)", {"ids": rewritten})
        copy_rows(
            self._connection, "pages", _OTHER_COLUMNS.split() + _DOCUMENT_COLUMNS, (_page_row(*w) for w in written)
        )
        copy_rows(
            self._connection,
            "blocks",
            ["page_id", "position", *Block.__slots__],
            ((page_id, n, *_of_block(block)) for page_id, _, e in written for n, block in enumerate(e.document.blocks)),
        )
        copy_rows(
            self._connection,
            "links",
            ["page_id", "position", "target", "target_host", "text"],
            (
                (page_id, n, link.url, host_of(link.url), link.text)
                for page_id, _, e in written
                for n, link in enumerate(e.document.links)
            ),
        )
        return rewritten


def new_ids(connection: Connection, table: str, column: str, count: int) -> list[int]:
    query = "SELECT nextval(pg_get_serial_sequence(%(table)s, %(column)s)) FROM generate_series(1, %(count)s)"
    return connection.values(query, {"table": table, "column": column, "count": count})


def _page_row(page_id: int, text_hash: UUID, extraction: Extraction) -> tuple[object, ...]:
    blocks = extraction.document.blocks
    return (
        page_id,
        extraction.url_key,
        text_hash,
        extraction.recipe_id,
        extraction.captured_at,
        extraction.url,
        host_of(extraction.url),
        len(blocks),
        sum(len(block.body_text) for block in blocks),
        sum(len(block.text) for block in blocks),
        *_of_document(extraction.document),
    )

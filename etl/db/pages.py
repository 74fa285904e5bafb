"""Documents into `pages`, `blocks` and `links`. A URL's captures that say the same share one page."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from itertools import chain, starmap
from operator import attrgetter
from uuid import UUID

from sqlalchemy import Connection, delete, select

from etl.db.copying import copy_rows, text_array
from etl.db.expressions import as_table, is_among, new_ids, set_until_commit
from etl.db.tables import BLOCK_COLUMNS, DOCUMENT_COLUMNS, blocks, links, page_link_lists, pages
from etl.keys import key_of
from etl.records.document import Document, Heading
from etl.records.text import storable
from etl.web.urls import host_of, without_tokens

Stated = tuple[str | None, str | None, date | None]  # the title, the author and the date

_INDEX_MEMORY = "128MB"  # enough to merge the search index's pending terms in one pass
_document_values = attrgetter(*DOCUMENT_COLUMNS)
_block_values = attrgetter(*BLOCK_COLUMNS)


@dataclass(frozen=True)
class Extraction:
    """A document, and which capture it was made from and how."""

    url: str
    url_key: UUID
    captured_at: datetime
    recipe_id: int
    document: Document

    @cached_property
    def text_hash(self) -> UUID:
        return key_of(self.document.text)

    @property
    def stated(self) -> Stated:
        return self.document.title, self.document.author, self.document.published

    @cached_property
    def details_hash(self) -> UUID:
        """Without the description, tags and date of change, which some sites make anew for each response."""
        document = self.document
        addresses = [document.canonical_url, document.license, *(link.url for link in document.links)]
        targets = (without_tokens(address or "") for address in addresses)
        return key_of("\n".join([*map(str, self.stated), *targets, *document.opt_outs]))

    @property
    def fell_back(self) -> bool:
        return _fell_back(self.document.reader, self.document.fallback_reason)


@dataclass(frozen=True, slots=True)
class _Version:
    page_id: int
    recipe_id: int
    rank: tuple[bool, datetime]  # the lowest describes the page, so that the order of loading does not matter
    details: UUID | Stated  # their hash; of a page that is older than that, what it states
    extraction: Extraction | None = None  # set if the row is to be written

    def is_of(self, extraction: Extraction) -> bool:
        return self.details in (extraction.details_hash, extraction.stated)


class PageWriter:
    """The caller holds the locks of the URLs."""

    def __init__(self, connection: Connection, extractions: list[Extraction]) -> None:
        self._connection = connection
        wanted = as_table(list(pages.c["url_key", "text_hash"]), ((e.url_key, e.text_hash) for e in extractions))
        known = select(
            *pages.c["url_key", "text_hash", "page_id", "recipe_id", "extracted_from", "reader", "fallback_reason"],
            *pages.c["details_hash", "title", "author", "published"],
        ).where(pages.c.url_key == wanted.c.url_key, pages.c.text_hash == wanted.c.text_hash)
        self._versions: dict[tuple[UUID, UUID], dict[int, _Version]] = defaultdict(dict)
        self._stored_ids: set[int] = set()
        for row in connection.execute(known.order_by(pages.c.details_hash.nulls_last())):
            rank = (_fell_back(row.reader, row.fallback_reason), row.extracted_from)
            details = row.details_hash or (row.title, row.author, row.published)
            self._versions[row.url_key, row.text_hash][row.page_id] = _Version(
                row.page_id, row.recipe_id, rank, details
            )
            self._stored_ids.add(row.page_id)
        self._new_ids = iter(new_ids(connection, pages.c.page_id, len(extractions)))

    def add(self, extraction: Extraction) -> tuple[int, bool]:
        """Return the page's id, and whether it is a new version."""
        same_text = self._versions[extraction.url_key, extraction.text_hash]
        rank = (extraction.fell_back, extraction.captured_at)
        known = next((version for version in same_text.values() if version.is_of(extraction)), None)
        page_id = known.page_id if known else next(self._new_ids)
        if known is None or known.recipe_id != extraction.recipe_id or rank <= known.rank:
            same_text[page_id] = _Version(page_id, extraction.recipe_id, rank, extraction.details_hash, extraction)
        return page_id, known is None

    def has_body_of(self, page_id: int | None, extraction: Extraction) -> bool:
        return page_id in self._versions[extraction.url_key, extraction.text_hash]

    def write(self) -> list[int]:
        """Return the ids of the stored pages that were written anew."""
        versions = (version for same_text in self._versions.values() for version in same_text.values())
        written = {version.page_id: version.extraction for version in versions if version.extraction}
        rewritten = list(written.keys() & self._stored_ids)
        if rewritten:
            self._connection.execute(delete(pages).where(is_among(pages.c.page_id, rewritten)))
        set_until_commit(self._connection, work_mem=_INDEX_MEMORY)
        copy_rows(self._connection, list(pages.c), starmap(_page_row, written.items()))
        copy_rows(self._connection, list(blocks.c), chain.from_iterable(starmap(_block_rows, written.items())))
        copy_rows(self._connection, list(links.c), chain.from_iterable(starmap(_link_rows, written.items())))
        copy_rows(self._connection, list(page_link_lists.c), starmap(_link_list_row, written.items()))
        return rewritten


def _fell_back(reader: str, fallback_reason: str | None) -> bool:
    """Whether the browser failed on the page."""
    return reader == "markup" and fallback_reason is not None


def _page_row(page_id: int, extraction: Extraction) -> tuple[object, ...]:
    document = extraction.document
    return (
        page_id,
        extraction.url_key,
        extraction.text_hash,
        extraction.recipe_id,
        extraction.captured_at,
        extraction.url,
        host_of(extraction.url),
        len(document.blocks),
        sum(len(block.body_text) for block in document.blocks),
        sum(len(block.text) for block in document.blocks),
        *(text_array(value) if isinstance(value, list) else value for value in _document_values(document)),
        extraction.details_hash,
        document.environment,
        json.dumps([_heading_object(heading) for heading in document.headings]),
    )


def _heading_object(heading: Heading) -> dict[str, object]:
    anchor = heading.anchor and storable(heading.anchor)
    return {"level": heading.level, "text": storable(heading.text), "anchor": anchor}


def _block_rows(page_id: int, extraction: Extraction) -> Iterator[tuple[object, ...]]:
    for position, block in enumerate(extraction.document.blocks):
        yield page_id, position, *_block_values(block)


def _link_rows(page_id: int, extraction: Extraction) -> Iterator[tuple[object, ...]]:
    for position, link in enumerate(extraction.document.links):
        yield page_id, position, link.url, host_of(link.url), link.text


def _link_list_row(page_id: int, extraction: Extraction) -> tuple[object, ...]:
    columns = (map(attrgetter(name), extraction.document.page_links) for name in ("url", "text", "role"))
    return page_id, *map(text_array, columns)

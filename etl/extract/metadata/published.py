"""The day on which the page says it was published."""

import re
from collections.abc import Iterator
from datetime import date

from etl.extract.metadata.bylines import elements_in
from etl.extract.metadata.dates import first_date
from etl.extract.page import Page
from etl.records import class_names

_METAS = (
    "article:published_time datepublished citation_publication_date citation_date og:published_time "
    "og:article:published_time article:published article.published parsely-pub-date sailthru.date pubdate publishdate "
    "publish-date publish_date publication_date published_time dc.date.issued dcterms.issued dc.date dcterms.date "
    "dcterms.created dc.date.created date"
)
_CHANGED = re.compile(r"updat|modif|edited|review|aktualis|geändert|mis à jour|actualiz|обновл|更新", re.IGNORECASE)
_IN_ADDRESS = re.compile(r"/((?:19|20)\d\d)[/-]?([01]\d)[/-]?([0-3]\d)(?=[/_-]|$)")
_MOST_WORDS = 12  # besides the date; a longer line only mentions one


def find_published(page: Page, bylines: list[int], language: str | None) -> date | None:
    for text in _candidates(page, bylines):
        if found := first_date(text[:200], month_first=language == "en"):
            return found[0]
    return None


def _candidates(page: Page, bylines: list[int]) -> Iterator[str]:
    """A date of last change serves only where the page shows it as its one date."""
    said, attributes, paragraphs = page.stated, page.layout.attributes, page.paragraphs
    yield from said.json_ld_texts("datePublished")
    yield from said.meta(_METAS)
    yield from said.json_ld_texts("dateCreated")
    times = page.tree.tagged("time abbr relative-time")
    for element in paragraphs.names.having(class_names.PUBLISHED).nonzero()[0][:1].tolist():
        if attributes[element].get("itemprop") == "datePublished":
            yield attributes[element].get("datetime") or attributes[element].get("content", "")

    stamps: dict[int, list[str]] = {}
    for element in elements_in(page, times, bylines):
        stamp = attributes[element].get("datetime") or attributes[element].get("title", "")
        stamps.setdefault(int(paragraphs.of_nodes[page.layout.first_texts[element]]), []).append(stamp)
    changes = []
    for place in bylines:
        text = paragraphs.texts[place]
        if len(text.split()) > _MOST_WORDS + 3 or (page.heading_ranks[place] > 0.25 and page.word_counts[place] > 6):
            continue
        found = first_date(text)
        if _CHANGED.search(text[: found[1]] if found else text):
            changes += [*stamps.get(place, ()), text]
        else:
            yield from (*stamps.get(place, ()), text)
    if in_address := _IN_ADDRESS.search(page.layout.url):
        yield "-".join(in_address.groups())
    yield from changes

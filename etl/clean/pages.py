"""A page's own row in cleaned_pages: its text without boilerplate, and whether the filters let it in."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from etl.clean import duplicates
from etl.clean.boilerplate import Posting, boilerplate_keys, keyed_paragraphs
from etl.clean.minhash import digest
from etl.clean.session import Session, array
from etl.records.body import without_paragraphs
from etl.records.words import WORD
from etl.settings.clean import CleanOptions
from etl.store.copying import copy_rows

PAGE_COLUMNS = "p.url_key::text, p.page_id, p.url, p.host, p.title, p.language, p.confidence, p.word_count, p.text"
_ROW_COLUMNS = "url_key page_id excluded word_count fingerprint paragraph_keys rank bucket_keys text markdown"
_REMOVE = "DELETE FROM cleaned_pages WHERE url_key = ANY (%s::uuid[]) RETURNING bucket_keys, rank, page_id"


@dataclass
class Page:
    url_key: str
    page_id: int
    url: str
    host: str
    title: str | None
    language: str | None
    confidence: float
    word_count: int
    text: str
    gone: bool

    @cached_property
    def paragraphs(self) -> dict[int, str]:
        return {} if self.gone else keyed_paragraphs(self.host, self.text)

    @cached_property
    def fingerprint(self) -> int:
        return digest(f"{self.title}\n{self.text}")

    def postings(self) -> list[Posting]:
        return [(key, self.fingerprint, self.page_id) for key in self.paragraphs]


def replace_rows(session: Session, url_keys: Collection[str], pages: list[Page]) -> set[int]:
    """Put `pages` in place of these URLs' rows. Return the ids of all pages that must be matched anew."""
    old_members = {
        (key, rank, page_id) for keys, rank, page_id in session.rows(_REMOVE, array(url_keys)) for key in keys
    }
    cleaned = _without_boilerplate(session, pages)
    new_members, rows = set(), []
    for page in pages:
        text, markdown, word_count = cleaned.get(page.page_id, (None, None, page.word_count))
        excluded = _exclusion(page, text, word_count, session.options)
        rank = duplicates.rank(page.url, page.url_key, page.word_count, text is not None)
        keys = [] if excluded else duplicates.bucket_keys(page.text, text or page.text)
        new_members |= {(key, rank, page.page_id) for key in keys}
        own = (page.fingerprint, array(page.paragraphs), rank, array(keys), text, markdown)
        rows.append((page.url_key, page.page_id, excluded, word_count, *own))
    copy_rows(session.connection, "cleaned_pages", _ROW_COLUMNS.split(), rows)
    return duplicates.replace_members(session, old_members, new_members) | {page.page_id for page in pages}


def _without_boilerplate(session: Session, pages: list[Page]) -> dict[int, tuple[str, str, int]]:
    """Text, Markdown and word count of those that have any. Headings and code stay: their repeating is by design."""
    repeated = boilerplate_keys(session, {key for page in pages for key in page.paragraphs})
    holders = {page.page_id: page for page in pages if not repeated.isdisjoint(page.paragraphs)}
    if not holders:
        return {}
    statement = "SELECT page_id, text, markdown FROM pages WHERE page_id = ANY (%s::bigint[])"
    cleaned = {}
    for page_id, whole, markdown in session.rows(statement, array(holders)):
        page, parts = holders[page_id], whole.split("\n\n")
        headings = {plain for plain, marked in zip(parts, markdown.split("\n\n"), strict=False) if marked[:1] == "#"}
        unwanted = {page.paragraphs[key] for key in page.paragraphs.keys() & repeated} - headings
        text, markdown = without_paragraphs(whole, markdown, unwanted)
        if text != whole:
            lost = sum(len(WORD.findall(part)) for part in (Counter(parts) - Counter(text.split("\n\n"))).elements())
            cleaned[page_id] = (text, markdown, max(0, page.word_count - lost))
    return cleaned


def _exclusion(page: Page, cleaned_text: str | None, word_count: int, options: CleanOptions) -> str | None:
    reasons = {
        "gone": page.gone,
        "empty": not page.text,
        "only boilerplate": cleaned_text == "",
        "language": options.languages and page.language not in options.languages,
        "too short": word_count < options.min_words,
        "low confidence": page.confidence < options.min_confidence,
    }
    return next((reason for reason, applies in reasons.items() if applies), None)

"""A page's own row in cleaned_pages: its text without boilerplate, and whether the filters let it in."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from sqlalchemy import Connection

from etl.clean import duplicates
from etl.clean.boilerplate import keyed_paragraphs
from etl.clean.minhash import digest
from etl.db import cleaning as db
from etl.db.cleaning import BucketMember, CleanedRow, Posting
from etl.db.cleaning_indexes import boilerplate_keys
from etl.records.body import without_paragraphs
from etl.records.words import WORD
from etl.settings.run import CleanOptions


@dataclass
class CorpusCandidate:
    """A URL's latest page, as far as cleaning reads it."""

    url_key: UUID
    page_id: int
    url: str
    host: str
    title: str | None
    language: str | None
    confidence: float
    word_count: int
    text: str
    gone: bool = False

    @cached_property
    def paragraphs(self) -> dict[int, str]:
        return {} if self.gone else keyed_paragraphs(self.host, self.text)

    @cached_property
    def fingerprint(self) -> int:
        return digest(f"{self.title}\n{self.text}")

    def postings(self) -> list[Posting]:
        return [(key, self.fingerprint, self.page_id) for key in self.paragraphs]


def replace_rows(
    connection: Connection, options: CleanOptions, url_keys: Collection[UUID], pages: list[CorpusCandidate]
) -> set[int]:
    """Put `pages` in place of these URLs' rows. Return the ids of all pages that must be matched anew."""
    old_members = db.delete_cleaned(connection, url_keys)
    cleaned = _without_boilerplate(connection, pages)
    new_members: set[BucketMember] = set()
    rows = []
    for page in pages:
        text, markdown, word_count = cleaned.get(page.page_id, (None, None, page.word_count))
        excluded = _exclusion(page, text, word_count, options)
        rank = duplicates.rank(page.url, page.url_key, page.word_count, was_cleaned=text is not None)
        bucket_keys = [] if excluded else duplicates.bucket_keys(page.text, text or page.text)
        new_members.update((key, rank, page.page_id) for key in bucket_keys)
        row = CleanedRow(
            url_key=page.url_key,
            page_id=page.page_id,
            excluded=excluded,
            word_count=word_count,
            fingerprint=page.fingerprint,
            paragraph_keys=page.paragraphs.keys(),
            rank=rank,
            bucket_keys=bucket_keys,
            text=text,
            markdown=markdown,
        )
        rows.append(row)
    db.write_cleaned(connection, rows)
    return duplicates.replace_members(connection, old_members, new_members) | {page.page_id for page in pages}


def _without_boilerplate(connection: Connection, pages: list[CorpusCandidate]) -> dict[int, tuple[str, str, int]]:
    """Text, Markdown and word count of those that have any. Headings and code stay: their repeating is by design."""
    repeated = boilerplate_keys(connection, {key for page in pages for key in page.paragraphs})
    holders = {page.page_id: page for page in pages if not repeated.isdisjoint(page.paragraphs)}
    if not holders:
        return {}
    cleaned = {}
    for page_id, whole, markdown in db.page_columns(connection, holders, "text", "markdown"):
        page, parts = holders[page_id], whole.split("\n\n")
        headings = {plain for plain, marked in zip(parts, markdown.split("\n\n"), strict=False) if marked[:1] == "#"}
        unwanted = {page.paragraphs[key] for key in page.paragraphs.keys() & repeated} - headings
        text, markdown = without_paragraphs(whole, markdown, unwanted)
        if text != whole:
            lost = sum(len(WORD.findall(part)) for part in (Counter(parts) - Counter(text.split("\n\n"))).elements())
            cleaned[page_id] = (text, markdown, max(0, page.word_count - lost))
    return cleaned


def _exclusion(page: CorpusCandidate, cleaned_text: str | None, word_count: int, options: CleanOptions) -> str | None:
    reasons = {
        "gone": page.gone,
        "empty": not page.text,
        "only boilerplate": cleaned_text == "",
        "language": options.languages and page.language not in options.languages,
        "too short": word_count < options.min_words,
        "low confidence": page.confidence < options.min_confidence,
    }
    return next((reason for reason, applies in reasons.items() if applies), None)

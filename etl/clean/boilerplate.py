"""Paragraphs that a host repeats across different pages.

Copies of one article repeat all its paragraphs, so counting pages is not enough. A paragraph is judged on a sample
of its pages, chosen by their hashes alone, and only those that are neither duplicates nor reprints of each other count.
"""

from collections.abc import Callable, Collection
from functools import lru_cache

from more_itertools import chunked
from sqlalchemy import Connection

from etl.clean.minhash import Text, digest, is_reprinted, similarity
from etl.db import cleaning_indexes as db
from etl.db.cleaning import Posting, page_columns
from etl.settings.run import CleanOptions

_SHORTEST = 8  # characters; "Note", "Yes" and "1." recur in honest text
_SAMPLE_FACTOR = 4  # pages in a sample, for each that is needed
_KEYS_AT_ONCE = 20_000


def keyed_paragraphs(host: str, text: str) -> dict[int, str]:
    return {digest(f"{host} {part}"): part for part in text.split("\n\n") if len(part) >= _SHORTEST}


def stored_texts(connection: Connection, page_ids: Collection[int]) -> dict[int, Text]:
    rows = page_columns(connection, page_ids, "host", "title", "text")
    return {page_id: Text(host, title, text) for page_id, host, title, text in rows}


def replace_postings(connection: Connection, options: CleanOptions, old: set[Posting], new: set[Posting]) -> set[int]:
    """Return the ids of the pages that hold a paragraph which has become boilerplate, or has ceased to be."""
    db.replace_postings(connection, old, new)
    touched = sorted({key for key, _, _ in old | new})
    flipped = [key for keys in chunked(touched, _KEYS_AT_ONCE) for key in _judge(connection, options, keys)]
    return db.pages_with_paragraphs(connection, flipped)


def _judge(connection: Connection, options: CleanOptions, keys: Collection[int]) -> list[int]:
    """Return those whose verdict changed."""
    threshold = options.duplicate_similarity
    needed = max(options.boilerplate_pages, 2) if options.boilerplate_pages else 0
    worthwhile = db.keys_worth_judging(connection, keys, needed or 2)

    @lru_cache(512)
    def text_of(page_id: int) -> Text | None:
        return stored_texts(connection, [page_id]).get(page_id)

    def length_of(page_id: int) -> int:
        return len(text.body) if (text := text_of(page_id)) else 0

    @lru_cache(1 << 16)
    def differ(longer_id: int, shorter_id: int) -> bool:
        one, other = text_of(longer_id), text_of(shorter_id)
        return bool(one and other and similarity(one, other, threshold) is None and not is_reprinted(other, one))

    judged, dropped, flipped = [], [], []
    samples = db.paragraph_samples(connection, worthwhile, _SAMPLE_FACTOR * needed)
    by_pages = sorted(samples, key=lambda row: row.page_ids or [])  # for the sake of the caches above
    for key, fingerprints, page_ids, known_sample, was_boilerplate in by_pages:
        sample = digest(f"{needed} {threshold} {fingerprints}")
        if sample == known_sample:
            continue
        if page_ids and len(page_ids) >= needed:
            verdict = _enough_differ(sorted(page_ids, key=length_of), differ, needed)
            judged.append((key, sample, verdict))
        else:
            verdict = False
            dropped.append(key)
        if verdict != bool(was_boilerplate):
            flipped.append(key)
    db.record_verdicts(connection, judged, dropped)
    return flipped


def _enough_differ(page_ids: list[int], differ: Callable[[int, int], bool], needed: int) -> bool:
    different: list[int] = []
    for page_id in page_ids:
        if all(differ(page_id, other) for other in different):
            different.append(page_id)
            if len(different) == needed:
                return True
    return False

"""Exact and near duplicates.

Pages have a fixed rank, and a page is a duplicate if it is like one of better rank. It is compared only with the
leaders of its buckets, so a thousand copies cost a thousand comparisons and the order of arrival plays no part.
"""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace
from uuid import UUID

from more_itertools import chunked
from sqlalchemy import Connection

from etl.clean.boilerplate import keyed_paragraphs, stored_texts
from etl.clean.minhash import Text, band_keys, digest, similarity
from etl.db import cleaning_indexes as db
from etl.db.cleaning import BucketMember, record_matches

Match = tuple[int, float | None]  # a page, and the similarity unless it is exact

_EXACT_KEYS = 2  # the first of a page's bucket keys
_LEADERS = 3
_MOST_COMPARISONS = 6
_PAGES_AT_ONCE = 100


def bucket_keys(text: str, cleaned_text: str) -> list[int]:
    whole = digest(text)
    return [whole, whole if cleaned_text == text else digest(cleaned_text), *band_keys(cleaned_text)]


def rank(url: str, url_key: UUID, word_count: int, was_cleaned: bool) -> int:
    """Lowest for the fullest text; then for a copy whose boilerplate is known; then for the shortest URL."""
    missing_words = max(0, (1 << 20) - 1 - word_count)
    length = min(len(url.partition("://")[2]), 511) * 2 + (not url.startswith("https:"))
    tie_break = url_key.int >> 96
    return missing_words << 43 | (not was_cleaned) << 42 | length << 32 | tie_break


def replace_members(connection: Connection, old: set[BucketMember], new: set[BucketMember]) -> set[int]:
    """Return the ids of the other pages whose match may have changed."""
    behind_old = db.pages_behind_leaders(connection, old, _LEADERS)
    db.replace_bucket_members(connection, old, new)
    return behind_old | db.pages_behind_leaders(connection, new, _LEADERS)


def match(connection: Connection, page_ids: Collection[int], least_similarity: float) -> None:
    """Record for each page which page of better rank it duplicates, if any."""
    for batch in chunked(sorted(page_ids), _PAGES_AT_ONCE):
        matches = _matches(connection, batch, least_similarity)
        rows = ((page_id, *matches[page_id]) if page_id in matches else (page_id, None, None) for page_id in batch)
        record_matches(connection, rows)


def _matches(connection: Connection, page_ids: list[int], least_similarity: float) -> dict[int, Match]:
    exact: dict[int, list[tuple[int, int]]] = defaultdict(list)
    bands: dict[int, Counter[tuple[int, int]]] = defaultdict(Counter)
    for page_id, position, their_rank, other in db.bucket_leaders(connection, page_ids, _LEADERS):
        if position <= _EXACT_KEYS:
            exact[page_id].append((their_rank, other))
        else:
            bands[page_id][their_rank, other] += 1
    matches: dict[int, Match] = {page_id: (min(others)[1], None) for page_id, others in exact.items()}
    candidates = {page_id: _likeliest(shared) for page_id, shared in bands.items() if page_id not in exact}
    if not candidates:
        return matches

    texts = stored_texts(connection, {*candidates, *(other for others in candidates.values() for other in others)})
    paragraphs = {page_id: keyed_paragraphs(text.host, text.body) for page_id, text in texts.items()}
    repeated = db.boilerplate_keys(connection, {key for keyed in paragraphs.values() for key in keyed})
    boilerplate = {page_id: {keyed[key] for key in keyed.keys() & repeated} for page_id, keyed in paragraphs.items()}
    for page_id, others in candidates.items():
        for other in others:
            if page_id in texts and other in texts:
                # A lone copy on another host still has the boilerplate that its original is known by.
                unwanted = boilerplate[page_id] | boilerplate[other]
                pair = _without(texts[page_id], unwanted), _without(texts[other], unwanted)
                if index := similarity(*pair, least_similarity):
                    matches[page_id] = (other, index)
                    break
    return matches


def _likeliest(shared_bands: Counter[tuple[int, int]]) -> list[int]:
    """Those that share most bands, in order of rank."""
    chosen = sorted(shared_bands, key=lambda other: (-shared_bands[other], other))[:_MOST_COMPARISONS]
    return [page_id for _, page_id in sorted(chosen)]


def _without(text: Text, unwanted: set[str]) -> Text:
    if not unwanted:
        return text
    return replace(text, body="\n\n".join(part for part in text.body.split("\n\n") if part not in unwanted))

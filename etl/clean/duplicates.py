"""Exact and near duplicates.

Pages have a fixed rank, and a page is a duplicate if it is like one of better rank. It is compared only with the
leaders of its buckets, so a thousand copies cost a thousand comparisons and the order of arrival plays no part.
"""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace

from etl.clean.boilerplate import boilerplate_keys, keyed_paragraphs
from etl.clean.minhash import Text, band_keys, digest, similarity
from etl.clean.session import Session, array, batches, columns

Member = tuple[int, int, int]  # a row of buckets
Match = tuple[int, float | None]  # a page, and the similarity unless it is exact

_EXACT_KEYS = 2  # the first of a page's bucket keys
_LEADERS = 3
_MOST_COMPARISONS = 6
_PAGES_AT_ONCE = 100

_UNNESTED = "unnest(%s::bigint[], %s::bigint[], %s::bigint[]) AS changed (key, rank, page_id)"
_BEHIND_LEADERS = f"""
SELECT DISTINCT behind.page_id
FROM (SELECT key, min(rank) AS rank FROM {_UNNESTED} GROUP BY key) AS best
CROSS JOIN LATERAL (SELECT page_id FROM buckets WHERE key = best.key AND rank > best.rank AND NOT EXISTS (
    SELECT FROM buckets WHERE key = best.key AND rank < best.rank OFFSET {_LEADERS - 1}) OFFSET 0) AS behind
"""
_CANDIDATES = f"""
SELECT own.page_id, keys.position, leader.rank, leader.page_id
FROM cleaned_pages own
CROSS JOIN unnest(own.bucket_keys) WITH ORDINALITY AS keys (key, position)
CROSS JOIN LATERAL (
    SELECT rank, page_id FROM buckets WHERE key = keys.key AND rank < own.rank ORDER BY rank LIMIT {_LEADERS}
) AS leader
WHERE own.page_id = ANY (%s::bigint[])
"""
_RECORD = """
UPDATE cleaned_pages c
SET duplicate_of = m.duplicate_of, similarity = m.similarity
FROM unnest(%s::bigint[], %s::bigint[], %s::real[]) AS m (page_id, duplicate_of, similarity)
WHERE c.page_id = m.page_id AND (c.duplicate_of, c.similarity) IS DISTINCT FROM (m.duplicate_of, m.similarity)
"""


def bucket_keys(text: str, cleaned_text: str) -> list[int]:
    whole = digest(text)
    return [whole, whole if cleaned_text == text else digest(cleaned_text), *band_keys(cleaned_text)]


def rank(url: str, url_key: str, word_count: int, was_cleaned: bool) -> int:
    """Lowest for the fullest text; then for a copy whose boilerplate is known; then for the shortest URL."""
    missing_words = max(0, (1 << 20) - 1 - word_count)
    length = min(len(url.partition("://")[2]), 511) * 2 + (not url.startswith("https:"))
    return missing_words << 43 | (not was_cleaned) << 42 | length << 32 | int(url_key[:8], 16)


def replace_members(session: Session, old: set[Member], new: set[Member]) -> set[int]:
    """Return the ids of the other pages whose match may have changed."""
    leaving, entering = columns(list(old)), columns(list(new))
    affected = set(session.values(_BEHIND_LEADERS, *leaving))
    session.rows(f"DELETE FROM buckets WHERE (key, rank, page_id) IN (SELECT * FROM {_UNNESTED})", *leaving)
    session.rows(f"INSERT INTO buckets SELECT * FROM {_UNNESTED} ORDER BY 1", *entering)
    return affected.union(session.values(_BEHIND_LEADERS, *entering))


def match(session: Session, page_ids: Collection[int]) -> None:
    for batch in batches(sorted(page_ids), _PAGES_AT_ONCE):
        matches = _matches(session, batch)
        found = [matches.get(page_id, (None, None)) for page_id in batch]
        session.rows(_RECORD, batch, [other for other, _ in found], [index for _, index in found])


def _matches(session: Session, page_ids: list[int]) -> dict[int, Match]:
    exact: dict[int, list[tuple[int, int]]] = defaultdict(list)
    bands: dict[int, Counter[tuple[int, int]]] = defaultdict(Counter)
    for page_id, position, their_rank, other in session.rows(_CANDIDATES, array(page_ids)):
        if position <= _EXACT_KEYS:
            exact[page_id].append((their_rank, other))
        else:
            bands[page_id][their_rank, other] += 1
    matches: dict[int, Match] = {page_id: (min(others)[1], None) for page_id, others in exact.items()}
    candidates = {page_id: _likeliest(shared) for page_id, shared in bands.items() if page_id not in exact}
    if not candidates:
        return matches

    texts = session.texts({*candidates, *(other for others in candidates.values() for other in others)})
    paragraphs = {page_id: keyed_paragraphs(text.host, text.body) for page_id, text in texts.items()}
    repeated = boilerplate_keys(session, {key for keyed in paragraphs.values() for key in keyed})
    boilerplate = {page_id: {keyed[key] for key in keyed.keys() & repeated} for page_id, keyed in paragraphs.items()}
    for page_id, others in candidates.items():
        for other in others:
            if page_id in texts and other in texts:
                # A lone copy on another host still has the boilerplate that its original is known by.
                unwanted = boilerplate[page_id] | boilerplate[other]
                pair = _without(texts[page_id], unwanted), _without(texts[other], unwanted)
                if index := similarity(*pair, session.options.duplicate_similarity):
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

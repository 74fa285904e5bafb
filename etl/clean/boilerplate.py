"""Paragraphs that a host repeats across different pages.

Copies of one article repeat all its paragraphs, so counting pages is not enough. A paragraph is judged on a sample
of its pages, chosen by their hashes alone, and only those that are neither duplicates nor reprints of each other count.
"""

from collections.abc import Callable, Collection, Iterable
from functools import lru_cache

from etl.clean.minhash import Text, digest, is_reprinted, similarity
from etl.clean.session import Session, array, batches, columns

Posting = tuple[int, int, int]  # a row of host_paragraphs

_SHORTEST = 8  # characters; "Note", "Yes" and "1." recur in honest text
_SAMPLE_FACTOR = 4
_KEYS_AT_ONCE = 20_000

_SAMPLES = """
SELECT wanted.key, sample.fingerprints, sample.page_ids, known.sample, known.is_boilerplate
FROM unnest(%s::bigint[]) AS wanted (key)
CROSS JOIN LATERAL (
    SELECT array_agg(fingerprint)::text AS fingerprints, array_agg(page_id) AS page_ids
    FROM (
        SELECT DISTINCT ON (fingerprint) fingerprint, page_id
        FROM host_paragraphs WHERE key = wanted.key ORDER BY fingerprint LIMIT %s
    ) AS first
) AS sample
LEFT JOIN repeated_paragraphs known USING (key)
"""
# Most paragraphs are on one page, and this one probe is all that they cost.
_WORTH_JUDGING = """
SELECT key FROM unnest(%s::bigint[]) AS touched (key)
WHERE EXISTS (SELECT FROM host_paragraphs WHERE key = touched.key OFFSET %s)
UNION
SELECT key FROM repeated_paragraphs WHERE key = ANY (%s::bigint[])
"""
_RECORD = """
INSERT INTO repeated_paragraphs
SELECT key, sample, verdict = 1 FROM unnest(%s::bigint[], %s::bigint[], %s::int[]) AS judged (key, sample, verdict)
ON CONFLICT (key) DO UPDATE SET sample = excluded.sample, is_boilerplate = excluded.is_boilerplate
"""


def keyed_paragraphs(host: str, text: str) -> dict[int, str]:
    return {digest(f"{host} {part}"): part for part in text.split("\n\n") if len(part) >= _SHORTEST}


def boilerplate_keys(session: Session, keys: Iterable[int]) -> set[int]:
    statement = "SELECT key FROM repeated_paragraphs WHERE key = ANY (%s::bigint[]) AND is_boilerplate"
    return set(session.values(statement, array(keys)))


def replace_postings(session: Session, old: set[Posting], new: set[Posting]) -> set[int]:
    """Return the ids of the pages that hold a paragraph which has become boilerplate, or has ceased to be."""
    unnested = "unnest(%s::bigint[], %s::bigint[], %s::bigint[])"
    session.rows(
        f"DELETE FROM host_paragraphs WHERE (key, fingerprint, page_id) IN (SELECT * FROM {unnested})",
        *columns(list(old - new)),
    )
    session.rows(f"INSERT INTO host_paragraphs SELECT * FROM {unnested} ORDER BY 1", *columns(list(new - old)))
    touched = sorted({key for key, _, _ in old | new})
    flipped = [key for keys in batches(touched, _KEYS_AT_ONCE) for key in _judge(session, keys)]
    return set(
        session.values("SELECT DISTINCT page_id FROM host_paragraphs WHERE key = ANY (%s::bigint[])", array(flipped))
    )


def _judge(session: Session, keys: Collection[int]) -> list[int]:
    """Return those whose verdict changed."""
    needed, threshold = session.options.boilerplate_pages, session.options.duplicate_similarity
    needed = needed and max(needed, 2)
    touched = array(keys)
    worthwhile = session.values(_WORTH_JUDGING, touched, (needed or 2) - 1, touched)

    @lru_cache(512)
    def text_of(page_id: int) -> Text | None:
        return session.texts([page_id]).get(page_id)

    def length_of(page_id: int) -> int:
        return len(text.body) if (text := text_of(page_id)) else 0

    @lru_cache(1 << 16)
    def differ(longer_id: int, shorter_id: int) -> bool:
        one, other = text_of(longer_id), text_of(shorter_id)
        return bool(one and other and similarity(one, other, threshold) is None and not is_reprinted(other, one))

    judged, dropped, flipped = [], [], []
    samples = session.rows(_SAMPLES, array(worthwhile), _SAMPLE_FACTOR * needed)
    # In the order of their pages, for the sake of the caches above.
    for key, fingerprints, page_ids, known_sample, was_boilerplate in sorted(samples, key=lambda row: row[2] or []):
        sample = digest(f"{needed} {threshold} {fingerprints}")
        if sample == known_sample:
            continue
        if page_ids and len(page_ids) >= needed:
            verdict = _enough_differ(sorted(page_ids, key=length_of), differ, needed)
            judged.append((key, sample, int(verdict)))
        else:
            verdict = False
            dropped.append(key)
        if verdict != bool(was_boilerplate):
            flipped.append(key)
    session.rows(_RECORD, *columns(judged))
    session.rows("DELETE FROM repeated_paragraphs WHERE key = ANY (%s::bigint[])", array(dropped))
    return flipped


def _enough_differ(page_ids: list[int], differ: Callable[[int, int], bool], needed: int) -> bool:
    different: list[int] = []
    for page_id in page_ids:
        if all(differ(page_id, other) for other in different):
            different.append(page_id)
            if len(different) == needed:
                return True
    return False

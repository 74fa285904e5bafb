"""Near duplicates: the shingles of a text, their Jaccard similarity, and MinHash with locality-sensitive hashing (LSH).

Band keys and digests are stored, so a change in how they are made parts new pages from old ones.
"""

from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b, shake_128
from typing import Any

import numpy as np
from numpy.typing import NDArray

from etl.records.words import GAP, character_roles, code_points, word_starts

Hashes = NDArray[np.uint32]

# Texts that share 75% of their shingles meet in some band 99 times in 100; at 30%, 9 times; at 10%, once in 1,000.
_BANDS, _ROWS = 12, 4
_SHINGLE_WORDS = 3
_OWN_PASSAGE = 15  # shingles in a row; a changed word, date or name makes a run of 3 to 6
_SHORTEST_ARTICLE = 100  # words; a shorter text that many pages hold whole is a notice
_REPRINTED_SHARE = 0.75
_HASHED_AT_ONCE = 4096  # shingles; bounds the memory of a very long text

# Multiplying by an odd number permutes the 32-bit hashes: these are MinHash's permutations.
_PERMUTATIONS = np.frombuffer(shake_128(b"minhash").digest(4 * _BANDS * _ROWS), "<u4")[:, None] | np.uint32(1)
_PAIR_MULTIPLIER, _MIX_MULTIPLIER = np.uint32(0x9E3779B1), np.uint32(0x85EBCA6B)
_BAND_WEIGHTS = np.frombuffer(shake_128(b"bands").digest(8 * _BANDS * _ROWS), "<u8").reshape(_BANDS, _ROWS)


def digest(text: str) -> int:
    """Return a 64-bit hash of the exact text, signed to fit a bigint."""
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)


def shingles(text: str) -> Hashes:
    """Return a hash of each three words in a row, whatever their case and punctuation. A shorter text is one shingle.

    This is done in numpy, since a regex takes five times as long.
    """
    codes = code_points(f" {text.lower()} ")
    roles = character_roles(codes)
    letters = codes * (roles != GAP)
    # A word's hash is the sum over its pairs of neighbouring characters; a gap counts as 0.
    pairs = _mixed(letters[1:] * _PAIR_MULTIPLIER + letters[:-1])
    starts = word_starts(roles)
    if len(starts) < _SHINGLE_WORDS:
        return np.array([digest(text) & 0xFFFFFFFF], np.uint32)
    words = np.add.reduceat(pairs, starts, dtype=np.uint32)
    return _mixed(_mixed(_mixed(words[:-2]) + words[1:-1]) + words[2:])


def _mixed(values: NDArray[Any]) -> Hashes:
    mixed: Hashes = (values ^ (values >> 15)) * _MIX_MULTIPLIER
    mixed ^= mixed >> 13
    return mixed


def minhash_signature(text: str) -> Hashes:
    """Return the least of the text's shingles under each permutation."""
    hashes = shingles(text)
    parts = (hashes[start : start + _HASHED_AT_ONCE] for start in range(0, len(hashes), _HASHED_AT_ONCE))
    signature: Hashes = np.minimum.reduce([(_PERMUTATIONS * part).min(axis=1) for part in parts])
    return signature


def band_keys(text: str) -> list[int]:
    """Return a bigint for each LSH band of the text's signature. Texts that share one may be near duplicates."""
    bands = minhash_signature(text).reshape(_BANDS, _ROWS)
    keys: list[int] = (bands * _BAND_WEIGHTS).sum(axis=1).view(np.int64).tolist()
    return keys


@dataclass
class Text:
    """A page's body, for comparing with others. Its shingles are made once."""

    body: str

    @cached_property
    def shingles(self) -> Hashes:
        return shingles(self.body)

    @cached_property
    def distinct(self) -> Hashes:
        """The shingles as a sorted set."""
        ordered = np.sort(self.shingles)
        return ordered.compress(np.append(True, ordered[1:] != ordered[:-1]))


def jaccard(one: Text, other: Text) -> float:
    """Return the share of their shingles that both have."""
    shared = np.count_nonzero(_among(one.distinct, other))
    return float(shared / (len(one.distinct) + len(other.distinct) - shared))


def is_reprinted(text: Text, other: Text) -> bool:
    """Return whether `text` is an article that `other` holds whole, as a blog's index and tag pages hold its posts."""
    if len(text.shingles) < _SHORTEST_ARTICLE:
        return False
    return bool(_among(text.distinct, other).mean() >= _REPRINTED_SHARE) and not has_own_passage(text, other)


def _among(hashes: Hashes, text: Text) -> NDArray[np.bool_]:
    found: NDArray[np.bool_] = text.distinct.take(text.distinct.searchsorted(hashes), mode="clip") == hashes
    return found


def has_own_passage(text: Text, other: Text) -> bool:
    """Return whether `text` has a passage that `other` lacks."""
    shared_at = np.flatnonzero(np.r_[True, _among(text.shingles, other), True])
    return bool(np.diff(shared_at).max() > _OWN_PASSAGE)

"""How alike two texts are, and the keys under which alike texts meet. Stored keys depend on every constant here."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b, shake_128
from typing import Any

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint32]

# Texts that share 75% of their phrases meet in some band 99 times in 100; at 30%, 9 times; at 10%, once in 1,000.
_BANDS, _ROWS = 12, 4
_OWN_PASSAGE = 15  # phrases in a row; a changed word, date or name makes a run of 3 to 6
_SHORTEST_ARTICLE = 100  # words; a shorter text that many pages hold whole is a notice
_REPRINTED_SHARE = 0.75
_HASHED_AT_ONCE = 4096

_MULTIPLIERS = np.frombuffer(shake_128(b"minhash").digest(4 * _BANDS * _ROWS), "<u4")[:, None] | np.uint32(1)
_BAND_WEIGHTS = np.frombuffer(shake_128(b"bands").digest(8 * _BANDS * _ROWS), "<u8").reshape(_BANDS, _ROWS)

_GAP, _LETTER, _WHOLE_WORD = range(3)
_KINDS = np.full(0x10000, _LETTER, np.uint8)
_KINDS[:0xC0] = [chr(code).isalnum() for code in range(0xC0)]
_KINDS[np.r_[0x2000:0x2C00, 0x3000:0x3040, 0xFF00:0xFF10, 0xFF1A:0xFF21]] = _GAP  # punctuation and symbols
_KINDS[np.r_[0x3040:0x3100, 0x3400:0xA000]] = _WHOLE_WORD  # kana and Han


def digest(text: str) -> int:
    """64 bits, as a bigint."""
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)


def phrases(text: str) -> Hashes:
    """A hash of each three words in a row, whatever their case and punctuation. In numpy: a regex takes 5x as long."""
    codes = np.frombuffer(f" {text.lower()} ".encode("utf-32-le"), "<u4")
    kinds = _KINDS.take(codes, mode="clip")
    letters = codes * (kinds != _GAP)
    # A word's hash is the sum over its pairs of neighbouring characters; a gap counts as 0.
    pairs = _mixed(letters[1:] * np.uint32(0x9E3779B1) + letters[:-1])
    starts = np.flatnonzero((kinds[1:] > kinds[:-1]) | ((kinds[1:] != _GAP) & (kinds[:-1] == _WHOLE_WORD)))
    if len(starts) < 3:
        return np.array([digest(text) & 0xFFFFFFFF], np.uint32)
    words = np.add.reduceat(pairs, starts, dtype=np.uint32)
    return _mixed(_mixed(_mixed(words[:-2]) + words[1:-1]) + words[2:])


def _mixed(values: NDArray[Any]) -> Hashes:
    mixed: Hashes = (values ^ (values >> 15)) * np.uint32(0x85EBCA6B)
    mixed ^= mixed >> 13
    return mixed


def band_keys(text: str) -> list[int]:
    hashes = phrases(text)
    parts = (hashes[start : start + _HASHED_AT_ONCE] for start in range(0, len(hashes), _HASHED_AT_ONCE))
    signature = np.minimum.reduce([(_MULTIPLIERS * part).min(axis=1) for part in parts])
    keys: list[int] = (signature.reshape(_BANDS, _ROWS) * _BAND_WEIGHTS).sum(axis=1).view(np.int64).tolist()
    return keys


@dataclass
class Text:
    host: str
    title: str | None
    body: str

    @cached_property
    def phrases(self) -> Hashes:
        return phrases(self.body)

    @cached_property
    def distinct(self) -> Hashes:
        ordered = np.sort(self.phrases)
        return ordered.compress(np.append(True, ordered[1:] != ordered[:-1]))


def similarity(one: Text, other: Text, threshold: float) -> float | None:
    """The Jaccard index of their phrases if they are duplicates; None if they are different pages."""
    shared = np.count_nonzero(_among(one.distinct, other))
    index = shared / (len(one.distinct) + len(other.distinct) - shared)
    if index < threshold:
        return None
    # Two short articles inside one long template: each has a title and a passage of its own.
    if one.host == other.host and one.title != other.title and _has_own(one, other) and _has_own(other, one):
        return None
    return float(index)


def is_reprinted(text: Text, other: Text) -> bool:
    """Whether `text` is an article that `other` holds whole, as a blog's index and tag pages hold its posts."""
    if len(text.phrases) < _SHORTEST_ARTICLE:
        return False
    return bool(_among(text.distinct, other).mean() >= _REPRINTED_SHARE) and not _has_own(text, other)


def _among(hashes: Hashes, text: Text) -> NDArray[np.bool_]:
    found: NDArray[np.bool_] = text.distinct.take(text.distinct.searchsorted(hashes), mode="clip") == hashes
    return found


def _has_own(text: Text, other: Text) -> bool:
    shared_at = np.flatnonzero(np.r_[True, _among(text.phrases, other), True])
    return bool(np.diff(shared_at).max() > _OWN_PASSAGE)

"""Words, as they are counted and scored: each Han or kana character is one."""

from functools import cached_property

import numpy as np

from etl.records.arrays import Indices, Mask, Numbers

HASH_BITS = 20

_LAST = 0xFFFF  # characters beyond it share its place in the tables
_CHARACTERS = np.arange(_LAST + 1, dtype=np.uint32).view("U1")
_IS_CJK = np.zeros(_LAST + 1, np.bool_)
_IS_CJK[0x3040:0x3100] = _IS_CJK[0x3400:0xA000] = True
_WORD_KINDS = (np.strings.isalnum(_CHARACTERS) | (_CHARACTERS == "_") | _IS_CJK).astype(np.uint8) + _IS_CJK
_FOLDED = np.arange(_LAST + 1, dtype=np.uint32)
_FOLDED[:0x530] = [ord(chr(code).lower()[0]) for code in range(0x530)]
_FOLDED[ord("0") : ord("9") + 1] = ord("0")  # a number is known by its shape
_SCRAMBLED = np.where(_WORD_KINDS, (_FOLDED * np.uint32(0x9E3779B1)) ^ (_FOLDED * np.uint32(0x85EBCA6B) >> 15), 0)

# Kinds of character, in every script at once. Kind 0 is the rest, mostly lower-case letters.
_MARKS = (
    ",，、،;；",
    ".。।۔",
    "!！",
    "?？؟",
    ":：",
    "…",
    "\"“”„«»「」『』'‘’",
    "()（）[]【】",
    "|｜·•›>/→",
    "-–—",
    "©®™",
    "$€£¥₹%",
    "@#",
    "{}=<_",
    "\n",
)
_KINDS = np.select(
    [_IS_CJK, np.strings.isupper(_CHARACTERS), np.strings.isdigit(_CHARACTERS), _CHARACTERS == " ", _WORD_KINDS == 0],
    [1, 2, 3, 0, 4],
).astype(np.uint8)
for _kind, _marks in enumerate(_MARKS, 5):
    _KINDS[list(map(ord, _marks))] = _kind
KIND_COUNT = 5 + len(_MARKS)
SENTENCE_ENDS = slice(6, 9)


class Words:
    """The words of many texts, found and hashed in a few passes over all their characters."""

    def __init__(self, texts: list[str]) -> None:
        self.lengths: Indices = np.fromiter(map(len, texts), np.intp, len(texts))
        self._bounds = np.append(0, (self.lengths + 1).cumsum())
        codes = np.frombuffer(" ".join(["", *texts, ""]).encode("utf-32-le", "surrogatepass"), np.uint32)
        self._codes = np.minimum(codes, _LAST).astype(np.intp)
        kinds = _WORD_KINDS.take(self._codes)
        beyond = (codes > _LAST).nonzero()[0]
        kinds[beyond] = np.strings.isalnum(codes[beyond].view("U1"))
        self._starts = ((kinds[1:] > 0) & ((kinds[1:] != 1) | (kinds[:-1] != 1))).nonzero()[0]
        self.firsts: Indices = self._starts.searchsorted(self._bounds)  # each text's first word, and then the total
        self.counts: Indices = self.firsts[1:] - self.firsts[:-1]

    @cached_property
    def text_of(self) -> Indices:
        """Each word's text."""
        return np.arange(len(self.counts)).repeat(self.counts)

    @cached_property
    def hashes(self) -> Indices:
        """Sums over pairs of neighbouring characters, so a Han character is hashed with the one before it."""
        scrambled = _SCRAMBLED.take(self._codes)
        sums = np.add.reduceat(scrambled[1:] * ((scrambled[:-1] >> 7) | 1), self._starts, dtype=np.uint32)
        return (sums * np.uint32(0x9E3779B1) >> (32 - HASH_BITS)).astype(np.intp)

    def occurring_in_texts_from(self, first: int) -> list[Mask]:
        """For each text from `first` on, of which there are eight at most: the words that also occur in it."""
        present, texts = np.zeros(1 << HASH_BITS, np.uint8), range(first, len(self.counts))
        for bit, text in enumerate(texts):
            present[self.hashes[self.firsts[text] : self.firsts[text + 1]]] |= 1 << bit
        bits = present.take(self.hashes)
        return [bits & (1 << bit) > 0 for bit in range(len(texts))]

    def total(self, values: Numbers) -> Numbers:
        """Each text's sum of its words' values."""
        return np.bincount(self.text_of, values, len(self.counts))

    def character_kinds(self) -> tuple[Numbers, Numbers, Numbers]:
        """For each text: how many characters it has of each kind, the kind of its first and the kind of its last."""
        kinds = _KINDS.take(self._codes[1:])
        marked = kinds.nonzero()[0]
        owners = np.arange(len(self.counts)).repeat(np.diff(marked.searchsorted(self._bounds)))
        counts = np.bincount(owners * KIND_COUNT + kinds[marked], minlength=len(self.counts) * KIND_COUNT)
        return counts.reshape(-1, KIND_COUNT), kinds[self._bounds[:-1]], kinds[self._bounds[1:] - 2]

"""The n-grams of a text, and the share of them that each block's OCR text includes."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from etl.records.layout import Floats

Units = tuple[str, ...]

_HAN = "\u3400-\u9fff"
_WORD = re.compile(rf"([{_HAN}][{_HAN}\s]*)|[\u3040-\u30ff]|[^\W\u3040-\u30ff{_HAN}]+")


def split(text: str, unit: str) -> Units:
    """Characters or words, without regard to whitespace, case and the width of punctuation."""
    text = unicodedata.normalize("NFKC", text).casefold()
    if unit == "character":
        return tuple("".join(text.split()))
    import rjieba

    words: list[str] = []
    for match in _WORD.finditer(text):
        words += rjieba.cut("".join(match[1].split())) if match[1] else [match[0]]
    return tuple(words)


def grams(units: Units, size: int) -> set[Units]:
    """A text shorter than `size` is one gram."""
    return {units[start : start + size] for start in range(max(len(units) - size + 1, bool(units)))}


class GramIndex:
    """For each gram up to a size, the blocks whose OCR text has it."""

    def __init__(self, blocks: Sequence[Units], size: int) -> None:
        self._size, self._count = size, len(blocks)
        self._blocks: dict[Units, list[int]] = defaultdict(list)
        for block, units in enumerate(blocks):
            for gram in set().union(*(grams(units, length) for length in range(1, size + 1))):
                self._blocks[gram].append(block)

    def inclusion_rates(self, units: Units) -> Floats:
        wanted = grams(units, self._size)
        found = np.array([block for gram in wanted for block in self._blocks.get(gram, ())], np.intp)
        return (np.bincount(found, minlength=self._count) / max(len(wanted), 1)).astype(np.float32)

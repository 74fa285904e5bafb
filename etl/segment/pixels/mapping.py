"""Mapping text nodes to regions as published in CN101937438.

A node goes to the region whose OCR text includes the largest share of its n-grams, and failing that to its neighbours'.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from etl.records.ancestry import sum_above
from etl.records.arrays import Indices
from etl.records.layout import Floats, Layout
from etl.records.words import WORD

Units = tuple[str, ...]  # characters or words
UNMAPPED = -1

_HAN = "\u3400-\u9fff"
_HAN_RUN_OR_WORD = re.compile(rf"([{_HAN}][{_HAN}\s]*)|{WORD.pattern}")  # jieba cuts the runs into words


def tokenize(text: str, unit: str) -> Units:
    """Return the characters or the words, without regard to whitespace, case and the width of punctuation."""
    text = unicodedata.normalize("NFKC", text).casefold()
    if unit == "character":
        return tuple("".join(text.split()))
    import rjieba

    words: list[str] = []
    for match in _HAN_RUN_OR_WORD.finditer(text):
        words += rjieba.cut("".join(match[1].split())) if match[1] else [match[0]]
    return tuple(words)


def ngrams(units: Units, size: int) -> set[Units]:
    """Return the distinct n-grams. A text shorter than `size` is one."""
    return {units[start : start + size] for start in range(max(len(units) - size + 1, bool(units)))}


class NgramIndex:
    """An inverted index: for each n-gram up to a size, the blocks whose OCR text has it."""

    def __init__(self, blocks: Sequence[Units], size: int) -> None:
        self._size, self._count = size, len(blocks)
        self._blocks: dict[Units, list[int]] = defaultdict(list)
        for block, units in enumerate(blocks):
            for gram in set().union(*(ngrams(units, length) for length in range(1, size + 1))):
                self._blocks[gram].append(block)

    def inclusion_rates(self, units: Units) -> Floats:
        """Return for each block the share of this text's n-grams that it has."""
        wanted = ngrams(units, self._size)
        found = np.array([block for gram in wanted for block in self._blocks.get(gram, ())], np.intp)
        return (np.bincount(found, minlength=self._count) / max(len(wanted), 1)).astype(np.float32)


def best_blocks(rates: Floats, min_inclusion: float) -> list[int]:
    """Return the blocks with a node's highest inclusion rate, if that exceeds the threshold."""
    return [int(block) for block in np.flatnonzero((rates == rates.max()) & (rates > min_inclusion))]


def map_as_published(layout: Layout, texts: Indices, candidates: list[list[int]]) -> Indices:
    """Return the block of each of `texts`, given its best blocks. Neighbours are those in breadth-first order."""
    depths = sum_above(np.ones(len(layout.tags), bool), layout.ends)[layout.text_parents[texts]]
    breadth_first = np.argsort(depths, kind="stable")
    blocks = settle([candidates[place] for place in breadth_first])
    return np.array(blocks, np.intp)[breadth_first.argsort()]


def settle(candidates: list[list[int]]) -> list[int]:
    """From each node's best blocks to one: a tie goes to a neighbour's block, and so does a node that has none."""
    blocks = [tied[0] if len(tied) == 1 else UNMAPPED for tied in candidates]
    forwards = [(node, node - 1) for node in range(1, len(blocks))]
    backwards = [(node, node + 1) for node in reversed(range(len(blocks) - 1))]
    for node, neighbour in forwards + backwards:
        if blocks[node] == UNMAPPED and blocks[neighbour] in candidates[node]:
            blocks[node] = blocks[neighbour]
    blocks = [tied[0] if tied and block == UNMAPPED else block for block, tied in zip(blocks, candidates, strict=True)]
    # Spreading one step at a time gives each node the block of the nearest mapped number.
    mapped = np.flatnonzero(np.array(blocks) != UNMAPPED)
    if not len(mapped):
        return blocks
    nearest = mapped[np.searchsorted((mapped[1:] + mapped[:-1]) / 2, np.arange(len(blocks)))]
    return [blocks[node] for node in nearest.tolist()]

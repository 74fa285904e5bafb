"""Mapping as published in CN101937438: each text node by its inclusion rate, and failing that by its neighbours."""

import numpy as np

from etl.records.ancestry import sum_above
from etl.records.arrays import Indices
from etl.records.layout import Floats, Layout

UNMAPPED = -1


def best_blocks(rates: Floats, min_inclusion: float) -> list[int]:
    """The blocks with a node's highest inclusion rate, if that exceeds the threshold."""
    return [int(block) for block in np.flatnonzero((rates == rates.max()) & (rates > min_inclusion))]


def map_as_published(layout: Layout, texts: Indices, candidates: list[list[int]]) -> Indices:
    """Each of `texts`' block, given its best blocks. Neighbours are those in breadth-first order."""
    depths = sum_above(np.ones(len(layout.tags), bool), layout.ends)[layout.text_parents[texts]]
    breadth_first = np.argsort(depths, kind="stable")
    return np.array(settle([candidates[place] for place in breadth_first]), np.intp)[breadth_first.argsort()]


def settle(candidates: list[list[int]]) -> list[int]:
    """From each node's best blocks to one: a tie goes to a neighbour's block, and so does a node that has none."""
    blocks = [tied[0] if len(tied) == 1 else UNMAPPED for tied in candidates]
    for node, neighbour in (*enumerate(range(-1, len(blocks) - 1)), *reversed(list(enumerate(range(1, len(blocks)))))):
        if blocks[node] == UNMAPPED and neighbour >= 0 and blocks[neighbour] in candidates[node]:
            blocks[node] = blocks[neighbour]
    blocks = [tied[0] if tied and block == UNMAPPED else block for block, tied in zip(blocks, candidates, strict=True)]
    # Spreading one step at a time gives each node the block of the nearest mapped number.
    mapped = np.flatnonzero(np.array(blocks) != UNMAPPED)
    if not len(mapped):
        return blocks
    nearest = mapped[np.searchsorted((mapped[1:] + mapped[:-1]) / 2, np.arange(len(blocks)))]
    return [blocks[node] for node in nearest.tolist()]

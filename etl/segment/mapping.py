"""Which block each text node lies in, judged by its words and the blocks' OCR text alone."""

import numpy as np

from etl.records.layout import PARAGRAPH_BREAK, Layout
from etl.segment.blocks import Indices, Mask
from etl.segment.grams import GramIndex, split
from etl.segment.tree_features import depth_in
from etl.settings.segment import SegmentOptions

UNMAPPED = -1
_JUMP = 1.0
_JUMP_IN_PARAGRAPH = 3.0
_CROWDING = 0.1


def map_as_published(
    layout: Layout, texts: Indices, ocr_texts: list[str], options: SegmentOptions
) -> tuple[Indices, Mask]:
    """CN101937438. Returns each of `texts`' block, and whether its own n-grams placed it there."""
    index = GramIndex([split(text, options.gram_unit) for text in ocr_texts], options.gram_size)
    depths = depth_in(layout, np.ones(len(layout.tags), bool))[layout.text_parents[texts]]
    breadth_first = np.argsort(depths, kind="stable")
    candidates = []
    for text in texts[breadth_first].tolist():
        rates = index.inclusion_rates(split(layout.texts[text], options.gram_unit))
        candidates.append(np.flatnonzero((rates == rates.max()) & (rates > options.min_inclusion)).tolist())
    blocks, mapped = np.empty(len(texts), np.intp), np.empty(len(texts), bool)
    blocks[breadth_first], mapped[breadth_first] = settle(candidates), list(map(bool, candidates))
    return blocks, mapped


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


def map_in_context(
    layout: Layout, texts: Indices, ocr_texts: list[str], options: SegmentOptions
) -> tuple[Indices, Mask]:
    """All nodes at once: the path through the blocks, in document order, that misses fewest n-grams and jumps least.

    So a short text that many blocks hold, and one that Tesseract misread, go with the texts around them.
    """
    read = [split(text, options.gram_unit) for text in ocr_texts]
    # A large block has most short grams by chance; grams of twice the size tell it from the right one.
    short, long = GramIndex(read, options.gram_size), GramIndex(read, 2 * options.gram_size)
    crowding = np.log1p([len(units) for units in read]) * _CROWDING
    costs = np.zeros(len(read))
    stays, cheapest, mapped = [], [], []
    for text in texts.tolist():
        units = split(layout.texts[text], options.gram_unit)
        rates = short.inclusion_rates(units)
        jump = costs.min() + (_JUMP if layout.text_breaks[text] == PARAGRAPH_BREAK else _JUMP_IN_PARAGRAPH) + crowding
        cheapest.append(int(costs.argmin()))
        stays.append(costs <= jump)
        mapped.append(rates.max() > options.min_inclusion)
        costs = np.minimum(costs, jump) - (rates + long.inclusion_rates(units)) * np.sqrt(len("".join(units)))
    blocks, block = np.empty(len(texts), np.intp), int(costs.argmin())
    for place in reversed(range(len(texts))):
        blocks[place] = block
        if not stays[place][block]:
            block = cheapest[place]
    return blocks, np.array(mapped)

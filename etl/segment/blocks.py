"""What all segmenters share: numbering blocks and enclosing boxes."""

import numpy as np

from etl.records.arrays import Indices, Mask
from etl.records.layout import HIDDEN, Floats, Ints, Layout


def hidden_texts(layout: Layout) -> Mask:
    """Return which text nodes are hidden: those without a box, or without a browser those flagged so."""
    if layout.geometry is None:
        return np.asarray(layout.flags[layout.text_parents] & HIDDEN, bool)
    return np.asarray(np.isnan(layout.geometry.text_boxes[:, 0]))


def number_blocks(labels: Indices | Ints) -> Ints:
    """Rename labels to 0, 1, 2... in the order of their first use."""
    _, firsts, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return firsts.argsort().argsort().astype(np.int32)[inverse]


def enclose(boxes: Floats, groups: Ints | Indices, count: int) -> Floats:
    """Return the box around each group's boxes; NaN for a group that has none."""
    around = np.full((4, count), np.nan, np.float32)
    for side, outermost in enumerate((np.fmin, np.fmin, np.fmax, np.fmax)):
        outermost.at(around[side], groups, boxes[:, side])
    return around.T


def block_count(text_blocks: Ints) -> int:
    return int(text_blocks.max(initial=-1)) + 1

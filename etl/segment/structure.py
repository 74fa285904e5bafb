"""Blocks that follow the tree alone: for pages without boxes, and for hidden text."""

import numpy as np

from etl.records.document import Segmentation
from etl.records.layout import PARAGRAPH_BREAK, Ints, Layout
from etl.segment.blocks import Indices, Mask, block_count, hidden_texts, number_blocks

_CONTAINERS = frozenset(
    "article aside body dialog div fieldset footer form header html main nav section table".split()  # noqa: SIM905
)


def segment_by_structure(layout: Layout) -> Segmentation:
    hidden = hidden_texts(layout)
    text_blocks = number_blocks(_structure_labels(layout, hidden))
    return Segmentation("structure", text_blocks, np.full((block_count(text_blocks), 4), np.nan, np.float32))


def with_hidden_blocks(layout: Layout, labels: Indices) -> Ints:
    """Number the blocks, given a label from 0 up on each visible text node."""
    hidden = hidden_texts(layout)
    return number_blocks(np.where(hidden, -1 - _structure_labels(layout, hidden), labels))


def _structure_labels(layout: Layout, hidden: Mask) -> Indices:
    containers = [0] * len(layout.tags)
    for element, (tag, parent) in enumerate(zip(layout.tags, layout.parents.tolist(), strict=True)):
        containers[element] = element if tag in _CONTAINERS else containers[parent]
    owners = np.array(containers)[layout.text_parents]
    cuts = (np.diff(owners, prepend=-1) != 0) & (layout.text_breaks == PARAGRAPH_BREAK)
    return np.asarray(np.cumsum(cuts) * 2 + hidden)

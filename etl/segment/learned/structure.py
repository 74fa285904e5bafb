"""Blocks that follow the tree alone: for pages without boxes, and for hidden text."""

import numpy as np

from etl.records.ancestry import nearest
from etl.records.document import Segmentation
from etl.records.layout import HIDDEN, PARAGRAPH_BREAK, Ints, Layout
from etl.segment.blocks import Indices, Mask, block_count, hidden_texts, number_blocks
from etl.segment.learned.cuts import choose_cuts
from etl.segment.learned.forests import load_forest
from etl.segment.learned.seams import find_seams
from etl.segment.learned.tree_features import tree_features
from etl.settings.segment import Granularity


def segment_by_structure(layout: Layout, granularity: Granularity) -> Segmentation:
    text_blocks = with_hidden_blocks(layout, _labels_by_tree(layout, ~hidden_texts(layout), granularity))
    return Segmentation("structure", text_blocks, np.full((block_count(text_blocks), 4), np.nan, np.float32))


def with_hidden_blocks(layout: Layout, visible_labels: Indices) -> Ints:
    """Number the blocks, given a label from 0 up for each visible text node."""
    hidden = hidden_texts(layout)
    labels = np.empty(len(hidden), np.intp)
    labels[~hidden] = visible_labels
    if hidden.any():
        labels[hidden] = -1 - _hidden_labels(layout, hidden)
    return number_blocks(labels)


def _labels_by_tree(layout: Layout, taking_part: Mask, granularity: Granularity) -> Indices:
    if not taking_part.any():
        return np.empty(0, np.intp)
    seams = find_seams(layout, taking_part)
    return seams.labels(choose_cuts(seams, load_forest("tree").log_odds(tree_features(layout, seams)), granularity))


def _hidden_labels(layout: Layout, hidden: Mask) -> Indices:
    """Each hidden menu or dialog is a block. Where most of the page waits for a script, it is cut like any page."""
    texts = np.flatnonzero(hidden)
    concealed = layout.flags & HIDDEN > 0
    roots = nearest(concealed & ~concealed[layout.parents], layout.parents)[layout.text_parents[texts]]
    cuts = (np.diff(texts) > 1) | ((np.diff(roots) != 0) & (layout.text_breaks[texts[1:]] == PARAGRAPH_BREAK))
    if len(texts) > len(hidden) / 2:
        cuts |= np.diff(_labels_by_tree(layout, hidden, "normal")) > 0
    return np.append(0, np.cumsum(cuts))

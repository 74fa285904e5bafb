"""Body selection by rule (CN101937438): a block's position, its share of link text, and its controls."""

import numpy as np

from etl.extract.paragraphs import Paragraphs
from etl.extract.tree import LayoutTree
from etl.records.arrays import Mask
from etl.records.document import Segmentation
from etl.records.layout import HIDDEN
from etl.settings.extract import ExtractOptions

CONTROLS = "button input label option select textarea"


def judge_blocks(paragraphs: Paragraphs, segmentation: Segmentation, options: ExtractOptions) -> list[str]:
    """Why each block is dropped; empty for a block that is kept."""
    tree, blocks, count = paragraphs.tree, segmentation.text_blocks, len(segmentation.boxes)
    visible = np.bincount(blocks, tree.layout.flags[tree.text_parents] & HIDDEN == 0, count) > 0
    has_prose = np.bincount(blocks, ~tree.texts_within(tree.tagged(CONTROLS)), count) > 0
    faults = {
        "hidden": ~visible & visible.any(),
        "nothing but controls": ~has_prose,
        "too much link text": paragraphs.block_means(segmentation, paragraphs.node_links > 0) > options.max_link_ratio,
    }
    central = _central(tree, segmentation, options)
    if (central & ~np.any(list(faults.values()), 0)).any():
        faults["outside the page's central area"] = ~central
    reasons: list[str] = np.select(list(faults.values()), list(faults), "").tolist()
    return reasons


def _central(tree: LayoutTree, segmentation: Segmentation, options: ExtractOptions) -> Mask:
    geometry = tree.layout.geometry
    if geometry is None:
        return np.zeros(len(segmentation.boxes), np.bool_)
    left, top, right, bottom = (segmentation.boxes / np.maximum([geometry.width, geometry.height] * 2, 1)).T
    central: Mask = (
        (left > options.body_left)
        & (right < options.body_right)
        & (top > options.body_top)
        & (bottom < options.body_bottom)
    )
    return central

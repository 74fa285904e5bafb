"""The default segmenter: each gap between paragraphs is weighed with the borders, type and branches around it."""

import numpy as np

from etl.records.ancestry import nearest
from etl.records.document import Segmentation
from etl.records.layout import Floats, Geometry, Ints, Layout
from etl.segment.adjacency import distances
from etl.segment.blocks import block_count, enclose, hidden_texts
from etl.segment.learned.cuts import choose_cuts
from etl.segment.learned.forests import load_forest
from etl.segment.learned.seams import KIND, Seams, find_seams
from etl.segment.learned.structure import segment_by_structure, with_hidden_blocks
from etl.segment.learned.tree_features import tree_features
from etl.segment.learned.visual_features import visual_features
from etl.settings.segment import Granularity


def segment_by_model(layout: Layout, geometry: Geometry, granularity: Granularity) -> Segmentation:
    visible = ~hidden_texts(layout)
    if not visible.any():
        return segment_by_structure(layout, granularity)
    seams = find_seams(layout, visible)
    features, threshold = seam_features(layout, geometry, seams)
    cuts = choose_cuts(seams, load_forest("visual").log_odds(features), granularity)
    text_blocks = with_hidden_blocks(layout, seams.labels(cuts))
    return Segmentation("gaps", text_blocks, _block_boxes(layout, geometry, seams, text_blocks), threshold)


def seam_features(layout: Layout, geometry: Geometry, seams: Seams) -> tuple[Floats, float]:
    """The model's input, and the page's threshold: its median gap, which the model compares each gap with."""
    boxes, gaps = paragraph_gaps(geometry, seams)
    apart = np.sort(gaps[gaps > 0])
    threshold = float(apart[len(apart) // 2]) if len(apart) else 0.0
    visual = visual_features(layout, geometry, seams, boxes, threshold)
    return np.concatenate([tree_features(layout, seams), visual]), threshold


def paragraph_gaps(geometry: Geometry, seams: Seams) -> tuple[Floats, Floats]:
    """Each paragraph's box, and the distance across each seam."""
    boxes = enclose(geometry.text_boxes[seams.texts], seams.paragraphs, len(seams.starts))
    return boxes, distances(boxes[:-1], boxes[1:])


def _block_boxes(layout: Layout, geometry: Geometry, seams: Seams, text_blocks: Ints) -> Floats:
    """Around a block's text, and the images whose nearest text is all in that block."""
    images = np.flatnonzero(seams.kinds == KIND["image"])
    holders = nearest(seams.ends > seams.firsts, layout.parents)[images]
    of_paragraphs = text_blocks[seams.texts[seams.starts]]
    blocks = of_paragraphs[seams.firsts[holders]]
    own = blocks == of_paragraphs[seams.ends[holders] - 1]
    # A carousel's other slides lie outside their holder.
    frames, shown = geometry.boxes[holders], geometry.boxes[images]
    own &= (shown[:, :2] >= frames[:, :2]).all(axis=1) & (shown[:, 2:] <= frames[:, 2:]).all(axis=1)
    boxes = np.concatenate([geometry.text_boxes, shown[own]])
    return enclose(boxes, np.concatenate([text_blocks, blocks[own]]), block_count(text_blocks))

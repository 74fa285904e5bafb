"""Gap segmentation as published in CN102893277: merge adjacent atoms that lie within one threshold."""

import numpy as np

from etl.records.document import Segmentation
from etl.records.layout import Floats, Geometry, Layout
from etl.segment.adjacency import adjacent_pairs, distances, merge
from etl.segment.atoms import Atoms, find_atoms
from etl.segment.blocks import Indices, block_count, enclose
from etl.segment.learned.structure import with_hidden_blocks
from etl.segment.thresholds import estimate
from etl.settings.segment import GapEstimator, SegmentOptions


def segment_by_threshold(layout: Layout, geometry: Geometry, options: SegmentOptions) -> Segmentation:
    atoms = find_atoms(layout, geometry)
    pairs, gaps = atom_gaps(atoms, options)
    visible = atoms.of_texts >= 0

    def groups_at(threshold: float) -> Indices:
        return merge(len(atoms.kinds), pairs[gaps <= threshold])

    def count_at(threshold: float) -> int:
        return len(np.unique(groups_at(threshold)[atoms.of_texts[visible]]))

    if isinstance(options.gap_threshold, GapEstimator):
        threshold = estimate(gaps, options.gap_threshold, options.granularity, count_at)
    else:
        threshold = float(options.gap_threshold)
    groups = groups_at(threshold)
    labels = groups[atoms.of_texts[visible]]
    text_blocks = with_hidden_blocks(layout, labels)
    boxes = np.full((block_count(text_blocks), 4), np.nan, np.float32)
    boxes[text_blocks[visible]] = enclose(atoms.boxes, groups, len(groups))[labels]
    return Segmentation("gaps", text_blocks, boxes, threshold)


def atom_gaps(atoms: Atoms, options: SegmentOptions) -> tuple[Indices, Floats]:
    """The adjacent pairs of atoms, and each pair's distance in whole pixels."""
    pairs = adjacent_pairs(atoms.boxes, options.min_overlap)
    return pairs, np.round(distances(atoms.boxes[pairs[:, 0]], atoms.boxes[pairs[:, 1]]))

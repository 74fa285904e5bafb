"""What the eye sees at each seam: gaps, alignment, borders, backgrounds and changes of type."""

import numpy as np

from etl.records.ancestry import nearest
from etl.records.arrays import Indices
from etl.records.layout import (
    BACKGROUND_IMAGE,
    BORDER_BOTTOM,
    BORDER_LEFT,
    BORDER_RIGHT,
    BORDER_TOP,
    FLOATED,
    Floats,
    Geometry,
    Layout,
)
from etl.segment.adjacency import distances, overlap_rates
from etl.segment.learned.seams import Seams

_DECORATIONS = np.array([BORDER_TOP, BORDER_BOTTOM, BORDER_LEFT | BORDER_RIGHT, BACKGROUND_IMAGE, FLOATED])
_OUTWARD = np.array([1, 1, -1, -1], np.float32)  # lets one minimum find all four sides


def visual_features(layout: Layout, geometry: Geometry, seams: Seams, boxes: Floats, threshold: float) -> Floats:
    """A column for each seam. `boxes` are the paragraphs', and `threshold` is the page's usual gap."""
    closing, opening, around = (
        _hulls(boxes, seams, elements, bare)
        for elements, bare in ((seams.closing, boxes[:-1]), (seams.opening, boxes[1:]), (seams.around, boxes[1:]))
    )
    frames = [
        np.where((elements < 0)[:, None] | np.isnan(geometry.boxes[elements]), hull, geometry.boxes[elements])
        for elements, hull in ((seams.closing, closing), (seams.opening, opening), (seams.around, around))
    ]
    gaps = distances(boxes[:-1], boxes[1:])
    nearby = np.concatenate([gaps[:1], gaps, gaps[-1:]])
    lengths = [
        gaps,
        nearby[: len(gaps)],
        nearby[2:],
        np.full(len(gaps), threshold),
        closing[:, 1],
        geometry.height - opening[:, 3],
    ]
    rates = []
    for first, second in ((boxes[:-1], boxes[1:]), (closing, opening), (frames[0], frames[1])):
        lengths += [*(second[:, :2] - first[:, 2:]).T, *np.abs(second - first).T[:3]]
        rates += [*overlap_rates(first, second).T]
    for box in (closing, opening, around, *frames):
        lengths += [*(box[:, 2:] - box[:, :2]).T]

    sizes = np.log(np.maximum(geometry.font_sizes[seams.leaves], 1))
    sizes -= np.sort(sizes)[len(sizes) // 2]
    grounds = geometry.backgrounds[nearest(geometry.backgrounds >= 0, layout.parents)] & 0xFFFFFF
    painted = (geometry.backgrounds >= 0) & (grounds != grounds[layout.parents])
    marks = np.column_stack([layout.flags[:, None] & _DECORATIONS > 0, painted])[seams.holders]
    edges = np.zeros((2, len(seams) + 2, marks.shape[1]), np.float32)
    places, kinds = np.nonzero(marks)
    edges[0, seams.ends[seams.holders[places]], kinds] = edges[1, seams.firsts[seams.holders[places]], kinds] = 1
    framed = np.zeros((len(layout.tags), marks.shape[1]), bool)
    framed[seams.holders] = marks
    return np.vstack(
        [
            np.log1p(np.maximum(np.array(lengths, np.float32), 0) / 4),
            *rates,
            sizes[:-1],
            sizes[1:],
            np.abs(np.diff(sizes)),
            np.diff(geometry.colors[seams.leaves]) != 0,
            np.diff(grounds[seams.leaves]) != 0,
            gaps > threshold,
            boxes[:-1, 3] > boxes[1:, 1],
            edges[0, 1:-1].T,
            edges[1, 1:-1].T,
            *(framed[elements].T & (elements >= 0) for elements in (seams.closing, seams.opening, seams.around)),
        ],
        dtype=np.float32,
    )


def _hulls(boxes: Floats, seams: Seams, elements: Indices, bare: Floats) -> Floats:
    """The box around each element's paragraphs."""
    distinct, inverse = np.unique(elements, return_inverse=True)
    spans = np.column_stack([seams.firsts[distinct], seams.ends[distinct]]).ravel()
    padded = np.vstack([boxes, boxes[-1:]]) * _OUTWARD
    hulls = np.minimum.reduceat(padded, spans)[::2] * _OUTWARD
    return np.where((elements < 0)[:, None], bare, hulls[inverse])

"""Regions of a picture: what is drawn on it stays together unless a large empty rectangle runs in between."""

import numpy as np
from numpy.typing import NDArray

from etl.records.arrays import Indices, Numbers
from etl.records.layout import Floats, Ints
from etl.segment.adjacency import adjacent_pairs, connected_components, distances
from etl.segment.blocks import block_count, enclose, number_blocks
from etl.segment.pixels.picture import Marks
from etl.segment.pixels.whitespace import empty_rectangles
from etl.segment.thresholds import nearest_to_target
from etl.settings.recipe import Granularity

# How thick an empty rectangle must be, in pixels, to part two marks.
_STACKED = 14
_IN_LINE = 45  # items of a list or menu, and paragraphs of a text, share an edge
_ACROSS_THE_PAGE = 28
_SIDE_BY_SIDE = 32
_GUTTER = 20  # one that runs on for _GUTTER_LENGTH
_GUTTER_LENGTH = 100
_THINNEST = 10  # no thinner one is looked for
_ONE_LINE = 26  # the height of a menu's items at most
_ALIGNED, _LEVEL = 3, 4  # how far edges may differ within a column, and within a row
_SCALES = {"fine": 0.6, "normal": 1.0, "coarse": 1.6}
_BAND_HEIGHT = 2048


def find_regions(marks: Marks, width: int, granularity: Granularity) -> Indices:
    """Return a region's label for each of the lines, in a picture of this width."""
    # The lines of a paragraph are one obstacle: that spares the search the many rectangles along a ragged edge.
    paragraphs = _paragraphs(marks.lines)
    boxes = np.concatenate([enclose(marks.lines, paragraphs, block_count(paragraphs)), marks.figures])
    pairs = adjacent_pairs(boxes)
    strengths = _separations(boxes, pairs, width)

    def regions_at(scale: float) -> Indices:
        return connected_components(len(boxes), pairs[strengths <= scale])[paragraphs]

    if isinstance(granularity, str):
        return regions_at(_SCALES[granularity])
    scales = np.unique(np.append(strengths, 0)).tolist()
    return regions_at(nearest_to_target(scales, granularity, lambda scale: len(np.unique(regions_at(scale)))))


def _separations(boxes: Floats, pairs: Indices, width: int) -> Numbers:
    """Return each pair's gap, as a multiple of the gap that it takes to part two marks in their arrangement."""
    first, second = boxes[pairs[:, 0]], boxes[pairs[:, 1]]
    later_starts, earlier_ends = np.maximum(first[:, :2], second[:, :2]), np.minimum(first[:, 2:], second[:, 2:])
    strips = np.hstack([np.minimum(later_starts, earlier_ends), np.maximum(later_starts, earlier_ends)])
    stacked = later_starts[:, 1] > earlier_ends[:, 1]
    left, top, right, bottom = (second - first).T  # the offsets of their edges
    in_line = np.abs([left, right, (left + right) / 2]).min(axis=0) <= _ALIGNED
    in_row = (np.abs([top, bottom]).max(axis=0) <= _LEVEL) & (first[:, 3] - first[:, 1] < _ONE_LINE)

    walls = _walls(strips, boxes, width)
    wall_widths, wall_heights = (walls[:, 2:] - walls[:, :2]).T
    needed = np.select(
        [in_row, ~stacked & (wall_heights > _GUTTER_LENGTH), ~stacked, ~in_line, wall_widths == width],
        [_IN_LINE, _GUTTER, _SIDE_BY_SIDE, _STACKED, _ACROSS_THE_PAGE],
        _IN_LINE,
    )
    return np.where(wall_widths > 0, distances(first, second) / needed, 0)


def reading_order(lines: Floats, regions: Indices, *, by_paragraph: bool) -> list[Indices]:
    """Return for each region, from the top of the page down, its lines in the order in which they are read.

    By paragraph suits teasers that stand side by side; by row suits running text, whose lines may come in pieces.
    """
    paragraphs = _paragraphs(lines) if by_paragraph else np.arange(len(lines))
    ordered = []
    for region in _in_order(lines, np.arange(len(lines)), regions):
        parts = _in_order(lines, region, paragraphs[region])
        from_the_top = [part[np.argsort(lines[part, 1], kind="stable")] for part in parts]
        ordered.append(np.concatenate(from_the_top))
    return ordered


def _in_order(lines: Floats, members: Indices, labels: Indices | Ints) -> list[Indices]:
    """Return groups of `members` by label: row by row, and within a row column by column."""
    groups = number_blocks(labels)
    left, top, right, bottom = enclose(lines[members], groups, block_count(groups)).astype(np.float64).T
    rows = _runs(top, bottom)
    shifts = rows * (right.max() + 1)  # lays the rows end to end
    columns = _runs(left + shifts, right + shifts)
    places = np.lexsort([top, columns]).argsort()[groups]
    return np.split(members[np.argsort(places, kind="stable")], np.cumsum(np.bincount(places))[:-1])


def _runs(starts: NDArray[np.float64], ends: NDArray[np.float64]) -> Indices:
    """Number the chains of overlapping intervals, ascending."""
    order = np.argsort(starts, kind="stable")
    apart = starts[order][1:] >= np.maximum.accumulate(ends[order])[:-1]
    return np.append(0, np.cumsum(apart))[order.argsort()]


def _paragraphs(lines: Floats) -> Ints:
    """Number the stacks of close lines that share their left edge."""
    pairs = adjacent_pairs(lines)
    first, second = lines[pairs[:, 0]], lines[pairs[:, 1]]
    close = (np.abs(first[:, 0] - second[:, 0]) <= _ALIGNED) & (distances(first, second) < _THINNEST)
    return number_blocks(connected_components(len(lines), pairs[close]))


def _walls(strips: Floats, obstacles: Floats, width: int) -> Floats:
    """Return for each strip the largest empty rectangle that holds it, or zeros. Bands keep the time linear."""
    walls = np.zeros_like(strips)
    bands = strips[:, 1] // _BAND_HEIGHT
    for band in np.unique(bands):
        waiting = np.flatnonzero((bands == band) & ((strips[:, 2:] - strips[:, :2]).max(axis=1) >= _THINNEST))
        if not len(waiting):
            continue
        top = int(strips[waiting, 1].min()) - _GUTTER_LENGTH
        bottom = int(strips[waiting, 3].max()) + _GUTTER_LENGTH
        boxes = [(left, top, right, bottom) for left, top, right, bottom in obstacles.astype(int).tolist()]
        cover = np.array(list(empty_rectangles((0, top, width, bottom), boxes, _THINNEST)), np.float32).reshape(-1, 4)
        for strip in waiting:
            left, upper, right, lower = strips[strip]
            holds = (cover[:, 0] <= left) & (cover[:, 1] <= upper) & (cover[:, 2] >= right) & (cover[:, 3] >= lower)
            if holds.any():
                walls[strip] = cover[holds.argmax()]
    return walls

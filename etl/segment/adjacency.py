"""Which boxes face each other with nothing in between, found by sweeps and not by comparing all pairs."""

from bisect import bisect_left, bisect_right
from itertools import groupby
from math import inf

import numpy as np

from etl.records.arrays import Indices
from etl.records.layout import Floats

# Boxes piled on one spot would pair up quadratically. This many partners each keep a pile connected.
_PILE_LIMIT = 128


def distances(first: Floats, second: Floats) -> Floats:
    """Return the Manhattan distance, dx + dy, between boxes, row by row."""
    apart = np.maximum(first[:, :2], second[:, :2]) - np.minimum(first[:, 2:], second[:, 2:])
    return np.asarray(np.maximum(apart, 0).sum(axis=1))


def overlap_rates(first: Floats, second: Floats) -> Floats:
    """Return the intersection over union of the boxes' projections on the x and the y axis, row by row."""
    shared = np.minimum(first[:, 2:], second[:, 2:]) - np.maximum(first[:, :2], second[:, :2])
    union = np.maximum(first[:, 2:], second[:, 2:]) - np.minimum(first[:, :2], second[:, :2])
    return np.asarray(np.maximum(shared, 0) / np.maximum(union, 1e-6))


def adjacent_pairs(boxes: Floats, min_overlap: float = 0) -> Indices:
    """Return rows (i, j), i < j, of boxes that overlap by over `min_overlap` on an axis and have nothing between."""
    solid = np.flatnonzero((boxes[:, 2:] > boxes[:, :2]).all(axis=1))
    if len(solid) < 2:
        return np.empty((0, 2), np.intp)
    kept = boxes[solid]
    transposed = kept[:, [1, 0, 3, 2]]
    found = np.concatenate([_touching(kept), _facing_down(kept), _facing_down(transposed)])
    keys = np.unique(found.min(axis=1) * len(kept) + found.max(axis=1))  # one number for each pair
    pairs = solid[np.column_stack(np.divmod(keys, len(kept)))]
    overlaps = overlap_rates(boxes[pairs[:, 0]], boxes[pairs[:, 1]]).max(axis=1)
    return np.asarray(pairs[overlaps > min_overlap])


def connected_components(count: int, pairs: Indices) -> Indices:
    """Return for each of `count` items the lowest one that a chain of pairs joins it to: union-find, in rounds."""
    roots = np.arange(count)
    while len(pairs := pairs[roots[pairs[:, 0]] != roots[pairs[:, 1]]]):
        joined = roots[pairs]
        np.minimum.at(roots, joined.max(axis=1), joined.min(axis=1))
        while not np.array_equal(roots, higher := roots[roots]):
            roots = higher
    return roots


def _expand(counts: Indices) -> tuple[Indices, Indices]:
    """Return each index as often as its count, and beside it 0, 1, 2..."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]


def _touching(boxes: Floats) -> Indices:
    """Return the pairs at distance 0. The page is cut into bands, and each band is swept from the left."""
    left, top, right, bottom = boxes.astype(np.float64).T
    band_height = (bottom - top).mean()
    first_bands = (top // band_height).astype(np.intp)
    members, steps = _expand((bottom // band_height).astype(np.intp) - first_bands + 1)
    # The bands are laid end to end, so that one sweep does them all.
    band_starts = (first_bands[members] + steps) * (right.max() - left.min() + 1)
    order = np.argsort(band_starts + left[members], kind="stable")
    members, band_starts = members[order], band_starts[order]
    reach = np.searchsorted(band_starts + left[members], band_starts + right[members], "right")
    places, steps = _expand(np.minimum(reach - np.arange(len(members)) - 1, _PILE_LIMIT))
    pairs = np.column_stack([members[places], members[places + steps + 1]])
    return np.asarray(pairs[distances(boxes[pairs[:, 0]], boxes[pairs[:, 1]]) == 0])


def _facing_down(boxes: Floats) -> Indices:
    """Return the pairs with a clear strip from one's bottom to the other's top."""
    rows = boxes.tolist()
    skyline = _Skyline()
    pairs = []
    for top, level in groupby(np.argsort(boxes[:, 1], kind="stable").tolist(), key=lambda box: rows[box][1]):
        starting = list(level)
        for below in starting:
            left, _, right, _ = rows[below]
            for above, (start, end) in skyline.seen_from(left, right, top).items():
                above_left, _, above_right, _ = rows[above]
                if start <= max(left, above_left) and end >= min(right, above_right):
                    pairs.append((above, below))
        for box in starting:
            left, _, right, bottom = rows[box]
            skyline.add(box, left, right, bottom)
    return np.array(pairs, np.intp).reshape(-1, 2)


class _Skyline:
    """For each stretch of x, the lowest bottom edge so far and the boxes that have it."""

    def __init__(self) -> None:
        self.edges = [-inf, inf]
        self.stretches: list[tuple[float, tuple[int, ...]]] = [(-inf, ())]

    def seen_from(self, left: float, right: float, top: float) -> dict[int, tuple[float, float]]:
        """Return the boxes that end above `top`, each with the last unbroken range in which it is the lowest."""
        seen: dict[int, tuple[float, float]] = {}
        for place in range(bisect_right(self.edges, left) - 1, bisect_left(self.edges, right)):
            bottom, owners = self.stretches[place]
            if bottom < top:
                start, end = self.edges[place : place + 2]
                for box in owners:
                    goes_on = box in seen and seen[box][1] == start
                    seen[box] = (seen[box][0] if goes_on else start, end)
        return seen

    def add(self, box: int, left: float, right: float, bottom: float) -> None:
        first, last = self._split_at(left), self._split_at(right)
        edges: list[float] = []
        stretches: list[tuple[float, tuple[int, ...]]] = []
        for edge, stretch in zip(self.edges[first:last], self.stretches[first:last], strict=True):
            lowest, owners = stretch
            if lowest < bottom:
                stretch = (bottom, (box,))
            elif lowest == bottom:
                stretch = (bottom, (*owners[-_PILE_LIMIT:], box))
            if not stretches or stretch != stretches[-1]:
                edges.append(edge)
                stretches.append(stretch)
        self.edges[first:last], self.stretches[first:last] = edges, stretches

    def _split_at(self, x: float) -> int:
        place = bisect_left(self.edges, x)
        if self.edges[place] != x:
            self.edges.insert(place, x)
            self.stretches.insert(place, self.stretches[place - 1])
        return place

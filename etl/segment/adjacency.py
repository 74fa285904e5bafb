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
    """D = dx + dy between boxes, row by row."""
    apart = np.maximum(first[:, :2], second[:, :2]) - np.minimum(first[:, 2:], second[:, 2:])
    return np.asarray(np.maximum(apart, 0).sum(axis=1))


def overlap_rates(first: Floats, second: Floats) -> Floats:
    """On the x and the y axis: the length that two projections share, over the length of their union."""
    shared = np.minimum(first[:, 2:], second[:, 2:]) - np.maximum(first[:, :2], second[:, :2])
    union = np.maximum(first[:, 2:], second[:, 2:]) - np.minimum(first[:, :2], second[:, :2])
    return np.asarray(np.maximum(shared, 0) / np.maximum(union, 1e-6))


def adjacent_pairs(boxes: Floats, min_overlap: float = 0) -> Indices:
    """Rows (i, j) with i < j: boxes that overlap by over `min_overlap` on an axis, with a clear strip between them."""
    solid = np.flatnonzero((boxes[:, 2:] > boxes[:, :2]).all(axis=1))
    if len(solid) < 2:
        return np.empty((0, 2), np.intp)
    kept = boxes[solid]
    found = np.concatenate([_touching(kept), _facing_down(kept), _facing_down(kept[:, [1, 0, 3, 2]])])
    keys = np.unique(found.min(axis=1) * len(kept) + found.max(axis=1))
    pairs = solid[np.column_stack(np.divmod(keys, len(kept)))]
    return np.asarray(pairs[overlap_rates(boxes[pairs[:, 0]], boxes[pairs[:, 1]]).max(axis=1) > min_overlap])


def merge(count: int, pairs: Indices) -> Indices:
    """For each of `count` items, the lowest item that a chain of pairs joins it to."""
    roots = np.arange(count)
    while len(pairs := pairs[roots[pairs[:, 0]] != roots[pairs[:, 1]]]):
        joined = roots[pairs]
        np.minimum.at(roots, joined.max(axis=1), joined.min(axis=1))
        while not np.array_equal(roots, higher := roots[roots]):
            roots = higher
    return roots


def _expand(counts: Indices) -> tuple[Indices, Indices]:
    """Each index as often as its count, and beside it 0, 1, 2..."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]


def _touching(boxes: Floats) -> Indices:
    """Pairs at distance 0: the page is cut into bands, and each band is swept from the left."""
    left, top, right, bottom = boxes.astype(np.float64).T
    band_height = (bottom - top).mean()
    first_bands = (top // band_height).astype(np.intp)
    members, steps = _expand((bottom // band_height).astype(np.intp) - first_bands + 1)
    band_starts = (first_bands[members] + steps) * (right.max() - left.min() + 1)
    order = np.argsort(band_starts + left[members], kind="stable")
    members, band_starts = members[order], band_starts[order]
    reach = np.searchsorted(band_starts + left[members], band_starts + right[members], "right")
    places, steps = _expand(np.minimum(reach - np.arange(len(members)) - 1, _PILE_LIMIT))
    pairs = np.column_stack([members[places], members[places + steps + 1]])
    return np.asarray(pairs[distances(boxes[pairs[:, 0]], boxes[pairs[:, 1]]) == 0])


def _facing_down(boxes: Floats) -> Indices:
    """Pairs with a clear strip from one's bottom to the other's top."""
    rows = boxes.tolist()
    skyline = _Skyline()
    pairs = []
    for top, level in groupby(np.argsort(boxes[:, 1], kind="stable").tolist(), key=lambda box: rows[box][1]):
        starting = list(level)
        for below in starting:
            left, _, right, _ = rows[below]
            for above, (start, end) in skyline.seen_from(left, right, top).items():
                if start <= max(left, rows[above][0]) and end >= min(right, rows[above][2]):
                    pairs.append((above, below))
        for box in starting:
            skyline.add(box, rows[box][0], rows[box][2], rows[box][3])
    return np.array(pairs, np.intp).reshape(-1, 2)


class _Skyline:
    """For each stretch of x, the lowest bottom edge so far and the boxes that have it."""

    def __init__(self) -> None:
        self.edges = [-inf, inf]
        self.stretches: list[tuple[float, tuple[int, ...]]] = [(-inf, ())]

    def seen_from(self, left: float, right: float, top: float) -> dict[int, tuple[float, float]]:
        """The boxes that end above `top`, each with the last unbroken range in which it is the lowest."""
        seen: dict[int, tuple[float, float]] = {}
        for place in range(bisect_right(self.edges, left) - 1, bisect_left(self.edges, right)):
            bottom, owners = self.stretches[place]
            if bottom < top:
                start, end = self.edges[place : place + 2]
                for box in owners:
                    seen[box] = (seen[box][0] if box in seen and seen[box][1] == start else start, end)
        return seen

    def add(self, box: int, left: float, right: float, bottom: float) -> None:
        first, last = self._split_at(left), self._split_at(right)
        edges: list[float] = []
        stretches: list[tuple[float, tuple[int, ...]]] = []
        for edge, stretch in zip(self.edges[first:last], self.stretches[first:last], strict=True):
            if stretch[0] < bottom:
                stretch = (bottom, (box,))
            elif stretch[0] == bottom:
                stretch = (bottom, (*stretch[1][-_PILE_LIMIT:], box))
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

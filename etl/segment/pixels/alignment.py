"""Mapping in context: all text nodes are placed in the OCR text at once, by their n-grams and by their order.

A node has a few likely places. The chosen path through them matches the most and jumps least across the picture, so
a text that the page shows twice, and one that Tesseract misread, go with the texts around them.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from etl.records.arrays import Indices, Mask
from etl.records.layout import Floats
from etl.segment.pixels.grams import Units

_BEAM = 24
_MOST_UNITS = 160  # a node's start is enough to place it
_MOST_USES = 400  # a gram that is everywhere tells nothing
_CHANCE = 0.15  # the share of a node's grams that may match anywhere
_CLEAR = 0.65
_REWARD = 2.0
_JUMP = 0.5
_BACKWARD = 0.3
_NOWHERE = -1


def align(nodes: Sequence[Units], breaks: Mask, lines: Sequence[Units], boxes: Floats, size: int) -> Indices:
    """Each node's line. `lines` are in reading order, and `breaks` marks the nodes that start a paragraph."""
    text = tuple(unit for line in lines for unit in line)
    line_at = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    uses: dict[Units, list[int]] = defaultdict(list)
    for length in range(1, size + 1):
        for start in range(len(text) - length + 1):
            uses[text[start : start + length]].append(start)

    ends, scores = np.zeros(1, np.intp), np.zeros(1)
    trail = []
    for units in nodes:
        starts, rewards = _places(units[:_MOST_UNITS], uses, size)
        paths = scores - _jumps(ends, starts, boxes[line_at.take(ends - 1, mode="clip")], boxes[line_at[starts]])
        # Beside each place, each earlier path may go on without this node.
        sources = np.concatenate([paths.argmax(axis=1), np.arange(len(ends))])
        scores = np.concatenate([paths.max(axis=1) + rewards, scores])
        best = np.argsort(-scores, kind="stable")[:_BEAM]
        trail.append((np.concatenate([starts, np.full(len(ends), _NOWHERE)])[best], sources[best]))
        ends, scores = np.concatenate([starts + len(units), ends])[best], scores[best]

    chosen, path = np.empty(len(nodes), np.intp), 0
    for node in reversed(range(len(nodes))):
        chosen[node], path = trail[node][0][path], trail[node][1][path]
    lengths = np.array([len(units) for units in nodes])
    return line_at.take(_middles(chosen, lengths, breaks), mode="clip")


def _places(units: Units, uses: dict[Units, list[int]], size: int) -> tuple[Indices, Floats]:
    """Where in the OCR text the node may start, and what each place is worth."""
    weight = len("".join(units).encode(errors="replace"))
    # One misread Chinese character would spoil all the grams of a short text, and says as much as three letters.
    length = min(size, len(units), 1 + len(units) // 5 if weight > 2 * len(units) else size)
    found = [uses.get(units[offset : offset + length], ()) for offset in range(len(units) - length + 1)]
    votes = np.sort([use - offset for offset, each in enumerate(found) if len(each) <= _MOST_USES for use in each])
    if not len(votes):
        return np.empty(0, np.intp), np.empty(0, np.float32)
    # Dropped and added letters shift the later votes a little.
    slack = len(units) // 12 + (len(units) > 4)
    starts, exact = np.unique(votes, return_counts=True)
    near = np.searchsorted(votes, starts + slack, "right") - np.searchsorted(votes, starts - slack)
    rates = (0.8 * np.minimum(near, len(found)) + 0.2 * exact) / len(found)
    best = np.argsort(-rates, kind="stable")[: 4 * _BEAM]
    best = best[rates[best] > _CHANCE]
    # Of places that lie together, keep the best.
    best = best[np.unique(starts[best] // (2 * slack + 1), return_index=True)[1]]
    # Past a clear match, more grams tell only of better OCR, and must not draw a node to a copy elsewhere.
    evidence = np.minimum(rates[best], _CLEAR + 0.2 * (rates[best] - _CLEAR)) - _CHANCE
    return np.maximum(starts[best], 0), _REWARD * np.sqrt(weight) * evidence


def _jumps(ends: Indices, starts: Indices, from_boxes: Floats, to_boxes: Floats) -> Floats:
    """The cost of going from each end (a column) to each start (a row): none if one follows on the other."""
    skipped = starts[:, None] - ends
    down = to_boxes[:, None, 1] - from_boxes[:, 1]
    costs = _JUMP * (1 + np.log1p(np.abs(down) / 20)) + _BACKWARD * ((skipped < 0) & (down < 8))
    return np.where((skipped >= -1) & (skipped <= 3), 0, costs)


def _middles(starts: Indices, lengths: Indices, breaks: Mask) -> Indices:
    """The middle of each node in the OCR text. One without a place gets it from its neighbours."""
    middles: Indices = starts + np.minimum(lengths, 2 * _MOST_UNITS) // 2
    placed = np.flatnonzero(starts != _NOWHERE).tolist()
    for before, after in zip([-1, *placed], [*placed, len(starts)], strict=True):
        between = slice(before + 1, after)
        if after == before + 1 or not placed:
            continue
        if before < 0 or after == len(starts):
            middles[between] = middles[after if before < 0 else before]
            continue
        end, total = starts[before] + lengths[before], lengths[between].sum()
        if 0 < (room := starts[after] - end) <= 2 * total + 8:  # what was misread lies right there
            middles[between] = end + room * (np.cumsum(lengths[between]) - lengths[between] / 2) / max(total, 1)
        else:
            with_next = np.cumsum(breaks[before + 2 : after + 1][::-1])[::-1] == 0
            middles[between] = np.where(with_next, starts[after], middles[before])
    return middles

"""Mapping in context: all text nodes are placed in the OCR text at once, by their n-grams and by their order.

A node has a few likely places. A beam search finds the path through them that matches the most and jumps least across
the picture, so a text that the page shows twice, and one that Tesseract misread, go with the texts around them.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from etl.records.arrays import Indices, Mask
from etl.records.layout import Floats
from etl.segment.pixels.mapping import Units

_BEAM_WIDTH = 24
_MOST_PLACES = 4 * _BEAM_WIDTH  # that are weighed for one node
_NOWHERE = -1

# Finding a node's places: each of its n-grams votes for where the node would start.
_MOST_UNITS = 160  # a node's start is enough to place it
_MOST_USES = 400  # an n-gram that is everywhere tells nothing
_UNITS_PER_SHIFT = 12  # dropped and added letters shift the later votes by about one in so many
_EXACT_SHARE = 0.2  # of a place's match rate comes from the votes that are not shifted
_CHANCE = 0.15  # the share of a node's n-grams that may match anywhere
# Past a clear match, more n-grams tell only of better OCR, and must not draw a node to a copy elsewhere.
_CLEAR, _WEIGHT_PAST_CLEAR = 0.65, 0.2

# The score of a path.
_MATCH_REWARD = 2.0
_JUMP_COST, _BACKWARD_COST = 0.5, 0.3
_LINE_STEP = 20  # px; a jump's cost grows with the logarithm of its lines
_SAME_LINE = 8  # px; an earlier place that lies no lower is a step back
_MOST_OVERLAP, _MOST_SKIPPED = 1, 3  # units between two nodes that follow on each other
_MISREAD_UNITS = 8  # that OCR may add to a gap, beyond doubling its text


def align(nodes: Sequence[Units], breaks: Mask, lines: Sequence[Units], boxes: Floats, size: int) -> Indices:
    """Return each node's line. `lines` are in reading order, and `breaks` marks the nodes that start a paragraph."""
    text = tuple(unit for line in lines for unit in line)
    line_at = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    uses: dict[Units, list[int]] = defaultdict(list)
    for length in range(1, size + 1):
        for start in range(len(text) - length + 1):
            uses[text[start : start + length]].append(start)

    ends, scores = np.zeros(1, np.intp), np.zeros(1)  # of the paths in the beam
    trail = []  # per node: its start on each path, and the path that this one continues
    for units in nodes:
        starts, rewards = _places(units[:_MOST_UNITS], uses, size)
        end_boxes = boxes[line_at.take(ends - 1, mode="clip")]
        paths = scores - _jump_costs(ends, starts, end_boxes, boxes[line_at[starts]])
        # Beside each place, each earlier path may go on without this node.
        sources = np.concatenate([paths.argmax(axis=1), np.arange(len(ends))])
        scores = np.concatenate([paths.max(axis=1) + rewards, scores])
        best = np.argsort(-scores, kind="stable")[:_BEAM_WIDTH]
        node_starts = np.concatenate([starts, np.full(len(ends), _NOWHERE)])
        trail.append((node_starts[best], sources[best]))
        ends = np.concatenate([starts + len(units), ends])[best]
        scores = scores[best]

    chosen, path = np.empty(len(nodes), np.intp), 0
    for node in reversed(range(len(nodes))):
        node_starts, sources = trail[node]
        chosen[node], path = node_starts[path], sources[path]
    lengths = np.array([len(units) for units in nodes])
    return line_at.take(_middles(chosen, lengths, breaks), mode="clip")


def _places(units: Units, uses: dict[Units, list[int]], size: int) -> tuple[Indices, Floats]:
    """Return where in the OCR text the node may start, and what each place is worth."""
    weight = len("".join(units).encode(errors="replace"))
    # One misread Chinese character would spoil all the grams of a short text, and says as much as three letters.
    length = min(size, len(units))
    if weight > 2 * len(units):
        length = min(length, 1 + len(units) // 5)
    found = [uses.get(units[offset : offset + length], ()) for offset in range(len(units) - length + 1)]
    votes = np.sort([use - offset for offset, each in enumerate(found) if len(each) <= _MOST_USES for use in each])
    if not len(votes):
        return np.empty(0, np.intp), np.empty(0, np.float32)
    slack = len(units) // _UNITS_PER_SHIFT + (len(units) > 4)
    starts, exact = np.unique(votes, return_counts=True)
    near = np.searchsorted(votes, starts + slack, "right") - np.searchsorted(votes, starts - slack)
    rates = ((1 - _EXACT_SHARE) * np.minimum(near, len(found)) + _EXACT_SHARE * exact) / len(found)
    best = np.argsort(-rates, kind="stable")[:_MOST_PLACES]
    best = best[rates[best] > _CHANCE]
    # Of places that lie together, keep the best.
    best = best[np.unique(starts[best] // (2 * slack + 1), return_index=True)[1]]
    evidence = np.minimum(rates[best], _CLEAR + _WEIGHT_PAST_CLEAR * (rates[best] - _CLEAR)) - _CHANCE
    return np.maximum(starts[best], 0), _MATCH_REWARD * np.sqrt(weight) * evidence


def _jump_costs(ends: Indices, starts: Indices, from_boxes: Floats, to_boxes: Floats) -> Floats:
    """Return the cost of going from each end (a column) to each start (a row): none if one follows on the other."""
    skipped = starts[:, None] - ends
    down = to_boxes[:, None, 1] - from_boxes[:, 1]
    is_backward = (skipped < 0) & (down < _SAME_LINE)
    costs = _JUMP_COST * (1 + np.log1p(np.abs(down) / _LINE_STEP)) + _BACKWARD_COST * is_backward
    follows = (skipped >= -_MOST_OVERLAP) & (skipped <= _MOST_SKIPPED)
    return np.where(follows, 0, costs)


def _middles(starts: Indices, lengths: Indices, breaks: Mask) -> Indices:
    """Return the middle of each node in the OCR text. One without a place gets it from its neighbours."""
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
        room = starts[after] - end
        if 0 < room <= 2 * total + _MISREAD_UNITS:  # what was misread lies right there
            middles[between] = end + room * (np.cumsum(lengths[between]) - lengths[between] / 2) / max(total, 1)
        else:  # those in the paragraph of the next placed node go with it
            with_next = np.cumsum(breaks[before + 2 : after + 1][::-1])[::-1] == 0
            middles[between] = np.where(with_next, starts[after], middles[before])
    return middles

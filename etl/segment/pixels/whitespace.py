"""Breuel's whitespace cover ("Two geometric algorithms for layout analysis", 2002)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush

Rectangle = tuple[int, int, int, int]  # left, top, right, bottom


def empty_rectangles(bound: Rectangle, obstacles: Sequence[Rectangle], min_side: int = 1) -> Iterator[Rectangle]:
    """Yield the maximal rectangles within `bound` that overlap no obstacle, the largest first.

    A rectangle's area bounds that of all inside it. The best one so far either is empty, or branches into the four
    parts that lie left of, right of, above and below one of its obstacles.
    """
    queue = [(0, bound, obstacles)]
    queued = {bound}
    # For each side of a rectangle, by its coordinate: the obstacles that would stop it from moving out.
    stops: list[dict[int, list[Rectangle]]] = [defaultdict(list) for _ in range(4)]
    for box in obstacles:
        for side in range(4):
            stops[side][box[side - 2]].append(box)  # its opposite side
    while queue:
        _, rectangle, candidates = heappop(queue)
        left, top, right, bottom = rectangle
        inside = [box for box in candidates if box[0] < right and box[2] > left and box[1] < bottom and box[3] > top]
        if not inside:
            if all(rectangle[side] == bound[side] or _is_stopped(rectangle, side, stops[side]) for side in range(4)):
                yield rectangle
            continue
        x, y = left + right, top + bottom  # twice the centre, near which a pivot parts most evenly
        pivot = min(inside, key=lambda box: abs(box[0] + box[2] - x) + abs(box[1] + box[3] - y))
        for part in (
            (left, top, pivot[0], bottom),
            (pivot[2], top, right, bottom),
            (left, top, right, pivot[1]),
            (left, pivot[3], right, bottom),
        ):
            width, height = part[2] - part[0], part[3] - part[1]
            if width >= min_side and height >= min_side and part not in queued:
                queued.add(part)
                heappush(queue, (-width * height, part, inside))


def _is_stopped(rectangle: Rectangle, side: int, stops: dict[int, list[Rectangle]]) -> bool:
    along = 1 - side % 2
    start, end = rectangle[along], rectangle[along + 2]
    return any(box[along] < end and box[along + 2] > start for box in stops[rectangle[side]])

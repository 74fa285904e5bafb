"""The searches agree with brute force."""

from itertools import combinations

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from etl.segment.adjacency import adjacent_pairs, connected_components, distances, overlap_rates
from etl.segment.pixels.whitespace import empty_rectangles

SIDE = 9


def boxes(side, most):
    span = st.tuples(st.integers(0, side - 1), st.integers(1, side // 2)).map(lambda s: (s[0], min(sum(s), side)))
    return st.lists(st.tuples(span, span).map(lambda s: (s[0][0], s[1][0], s[0][1], s[1][1])), max_size=most)


def overlap(a, b):
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def is_adjacent(a, b, others, min_overlap):
    lows, highs = (max(a[0], b[0]), max(a[1], b[1])), (min(a[2], b[2]), min(a[3], b[3]))
    unions = max(a[2], b[2]) - min(a[0], b[0]), max(a[3], b[3]) - min(a[1], b[1])
    if max((high - low) / union for low, high, union in zip(lows, highs, unions, strict=True)) <= min_overlap:
        return False
    if lows[0] <= highs[0] and lows[1] <= highs[1]:
        return True
    strip = (*map(min, lows, highs), *map(max, lows, highs))
    return not any(overlap(strip, other) for other in others)


@settings(max_examples=400)
@given(boxes(8, 8) | boxes(30, 25), st.sampled_from([0, 0.25, 0.5]))
def test_adjacency_agrees_with_brute_force(given_boxes, min_overlap):
    expected = [
        [i, j]
        for (i, a), (j, b) in combinations(enumerate(given_boxes), 2)
        if is_adjacent(a, b, given_boxes, min_overlap)
    ]
    assert adjacent_pairs(np.array(given_boxes, np.float32).reshape(-1, 4), min_overlap).tolist() == expected


@given(boxes(SIDE, 7), st.integers(1, 3))
def test_the_whitespace_cover_agrees_with_brute_force(obstacles, min_side):
    spans = list(combinations(range(SIDE + 1), 2))
    everything = [(left, top, right, bottom) for left, right in spans for top, bottom in spans]
    empty = {each for each in everything if not any(overlap(each, obstacle) for obstacle in obstacles)}
    steps = np.diag([-1, -1, 1, 1])
    maximal = [
        each
        for each in empty
        if min(each[2] - each[0], each[3] - each[1]) >= min_side
        and empty.isdisjoint(map(tuple, (each + steps).tolist()))
    ]
    found = list(empty_rectangles((0, 0, SIDE, SIDE), obstacles, min_side))
    assert sorted(found) == sorted(maximal)
    areas = [(right - left) * (bottom - top) for left, top, right, bottom in found]
    assert areas == sorted(areas, reverse=True)


@given(st.lists(st.tuples(st.integers(0, 19), st.integers(0, 19)), max_size=25))
def test_merging_agrees_with_brute_force(pairs):
    groups = [{item} for item in range(20)]
    for first, second in pairs:
        for item in (joined := groups[first] | groups[second]):
            groups[item] = joined
    assert connected_components(20, np.array(pairs, np.intp).reshape(-1, 2)).tolist() == list(map(min, groups))


def test_a_with_b_and_c_with_d_then_b_with_c_is_one_segment():
    assert connected_components(4, np.array([[0, 1], [2, 3]])).tolist() == [0, 0, 2, 2]
    assert connected_components(4, np.array([[0, 1], [2, 3], [1, 2]])).tolist() == [0, 0, 0, 0]


def test_distance_and_overlap_rate():
    first, second = np.float32([[0, 0, 10, 10]] * 2), np.float32([[5, 14, 20, 20], [13, 14, 20, 20]])
    assert distances(first, second).tolist() == [4, 7]
    assert overlap_rates(first, second).tolist() == [[0.25, 0], [0, 0]]


def test_a_pile_of_boxes_stays_connected_without_pairing_all_with_all():
    pairs = adjacent_pairs(np.float32([[0, 0, 50 + n % 7, 20] for n in range(3000)]))
    assert len(pairs) < 3000 * 130
    assert not connected_components(3000, pairs).any()

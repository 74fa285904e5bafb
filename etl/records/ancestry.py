"""Questions about ancestors, for all of a tree's elements at once. An element counts among its own ancestors.

Elements are numbered in document order, with `parents` and `ends` as in a Layout.
"""

import numpy as np

from etl.records.arrays import Indices, Mask, Numbers


def within(marked: Numbers, ends: Numbers) -> Mask:
    """Return which elements have a marked ancestor."""
    covered_until = np.maximum.accumulate(np.where(marked, ends, 0))
    return covered_until > np.arange(len(ends))


def sum_above(values: Numbers, ends: Numbers) -> Numbers:
    """Return each element's sum of the values of its ancestors."""
    # A value enters the running sum at its element, and leaves it where that element's descendants end.
    leaving = np.bincount(ends, values, len(ends) + 1)[:-1]
    sums: Numbers = (values - leaving).cumsum()
    return sums


def nearest(marked: Numbers, parents: Numbers) -> Indices:
    """Return each element's nearest marked ancestor, or else the root."""
    found = np.where(marked, np.arange(len(marked)), np.maximum(parents, 0))
    # Pointer jumping: each round doubles the distance climbed.
    while (higher := found.take(found)).tobytes() != found.tobytes():
        found = higher
    return found

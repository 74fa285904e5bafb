"""Questions about ancestors, for all of a tree's elements at once. An element counts among its own ancestors.

Elements are numbered in document order, with `parents` and `ends` as in a Layout.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Column = NDArray[Any]


def within(marked: Column, ends: Column) -> NDArray[np.bool_]:
    """Which elements have a marked ancestor."""
    return np.maximum.accumulate(np.where(marked, ends, 0)) > np.arange(len(ends))


def sum_above(values: Column, ends: Column) -> Column:
    """Each element's sum of the values of its ancestors."""
    sums: Column = (values - np.bincount(ends, values, len(ends) + 1)[:-1]).cumsum()
    return sums


def nearest(marked: Column, parents: Column) -> NDArray[np.intp]:
    """Each element's nearest marked ancestor, or else the root."""
    found = np.where(marked, np.arange(len(marked)), np.maximum(parents, 0))
    while ((higher := found[found]) != found).any():
        found = higher
    return found

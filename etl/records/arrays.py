"""Array types and helpers for the code that answers a question for a whole page at once."""

import itertools
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]
Numbers = NDArray[Any]


def running_total(values: Numbers) -> Numbers:
    """Return the prefix sums along the first axis, so that `total[b] - total[a]` is the sum of `values[a:b]`."""
    total = np.zeros((len(values) + 1, *values.shape[1:]), np.float64 if values.dtype.kind == "f" else np.int64)
    values.cumsum(0, total.dtype, total[1:])
    return total


def range_sums(values: Numbers, starts: Numbers, ends: Numbers) -> Numbers:
    """Return the sum of `values[start:end]` for each pair of a start and an end."""
    total = running_total(values)
    sums: Numbers = total[ends] - total[starts]
    return sums


def group_sums(groups: Numbers, values: Numbers | None = None) -> Numbers:
    """Return for each item the sum of `values` over its group, or without `values` the size of its group."""
    sums: Numbers = np.bincount(groups, values)[groups]
    return sums


def factorize(values: list[Any]) -> tuple[list[Any], Indices]:
    """Return the distinct values in order of appearance, and each value's index among them."""
    indices: dict[Any, int] = defaultdict(itertools.count().__next__)
    codes = np.fromiter(map(indices.__getitem__, values), np.intp, len(values))
    return list(indices), codes


def lengths_of(texts: list[str], *, stripped: bool = False) -> Indices:
    """Return the length of each text, if `stripped` without the whitespace around it."""
    return np.fromiter(map(len, map(str.strip, texts) if stripped else texts), np.intp, len(texts))


def weighted_median(values: Numbers, weights: Numbers) -> float:
    order = values.argsort(kind="stable")
    totals = weights[order].cumsum()
    middle = totals.searchsorted(totals[-1] / 2)
    return float(values[order[middle]])


def sum_by(rows: Numbers, groups: Numbers, count: int) -> Numbers:
    """Return for each of `count` groups the sum of its rows, in single precision."""
    width = rows.shape[1]
    cells = np.arange(count * width).reshape(count, width).take(groups, 0)
    return np.bincount(cells.ravel(), rows.ravel(), count * width).reshape(count, width).astype(np.float32)

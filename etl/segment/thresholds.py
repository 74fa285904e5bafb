"""Estimators of a page's merge threshold from its distances."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

import numpy as np

from etl.records.layout import Floats
from etl.settings.recipe import GapEstimator, Granularity

_STEPS = {"fine": -1, "normal": 0, "coarse": 1}
# The estimators' defaults.
_DEVIATIONS = -2  # from the mean
_PERCENTILE, _PERCENTILE_STEP = 50, 25
_CLUSTERS = 2
_MANY_CLUSTERS = 16  # to choose among, where a number of segments is asked for
_MOST_ITERATIONS = 100  # of k-means


def estimate(
    distances: Floats, estimator: GapEstimator, granularity: Granularity, count_at: Callable[[float], int]
) -> float:
    """Return the largest distance across which atoms merge. `count_at` gives the number of segments at a threshold."""
    name, argument = estimator.name, estimator.argument
    # Touching boxes merge at any threshold, and are so many that they would be every page's peak.
    distances = distances[distances > 0]
    if not len(distances):
        return 0.0
    if isinstance(granularity, int):
        if name == "kmeans":
            candidates = cluster_tops(distances, int(argument or _MANY_CLUSTERS))
        else:
            candidates = [0.0, *np.unique(distances).tolist()]
        return nearest_to_target(candidates, granularity, count_at)
    step = _STEPS[granularity]
    if name == "peak":
        return peak(distances, step)
    if name == "deviation":
        deviations = (_DEVIATIONS if argument is None else argument) + step
        return max(float(distances.mean() + deviations * distances.std()), 0.0)
    if name == "kmeans":
        return _two_means(distances, int(argument or _CLUSTERS), step)
    percentile = (_PERCENTILE if argument is None else argument) + _PERCENTILE_STEP * step
    return float(np.percentile(distances, np.clip(percentile, 0, 100)))


def peak(distances: Floats, step: int = 0) -> float:
    """Return the commonest distance, or the local maximum `step` places above or below it."""
    values, counts = np.unique(np.round(distances), return_counts=True)
    touches_next = np.diff(values) == 1
    before = np.append(0, counts[:-1] * touches_next)
    after = np.append(counts[1:] * touches_next, 0)
    maxima = np.flatnonzero((counts > before) & (counts >= after))
    chosen = np.clip(counts[maxima].argmax() + step, 0, len(maxima) - 1)
    return float(values[maxima[chosen]])


def cluster_tops(distances: Floats, k: int) -> list[float]:
    """Return the largest distance in each of at most k clusters, ascending: Lloyd's k-means on a line."""
    ordered = np.sort(distances).astype(np.float64)
    sums = np.append(0, np.cumsum(ordered))
    centres = np.quantile(np.unique(ordered), (np.arange(k) + 0.5) / k)
    for _ in range(_MOST_ITERATIONS):
        inner = np.searchsorted(ordered, (centres[1:] + centres[:-1]) / 2, "right")
        bounds = np.unique([0, *inner, len(ordered)])
        previous, centres = centres, np.diff(sums[bounds]) / np.diff(bounds)
        if np.array_equal(previous, centres):
            break
    return [float(top) for top in ordered[bounds[1:] - 1]]


def _two_means(distances: Floats, k: int, step: int) -> float:
    """All clusters but the lowest merge into the gaps that part blocks. Finer and coarser split one side again."""
    top = cluster_tops(distances, k)[0]
    side = distances[distances <= top] if step < 0 else distances[distances > top]
    return cluster_tops(side, k)[0] if step and len(side) else top


def nearest_to_target(candidates: Sequence[float], target: int, count_at: Callable[[float], int]) -> float:
    """Return which of the ascending thresholds comes nearest to `target` segments; the count falls as they rise."""
    place = bisect_left(candidates, -target, key=lambda threshold: -count_at(threshold))
    return min(candidates[max(place - 1, 0) : place + 1], key=lambda threshold: abs(count_at(threshold) - target))

"""Features of how a paragraph looks beside the page's prose.

Each is 0 where the paragraph looks like the prose, and so also where there is no stylesheet or no browser.
"""

import numpy as np

from etl.extract.page import AnalysedPage
from etl.records.arrays import Numbers


def look_features(page: AnalysedPage, prose: Numbers) -> list[Numbers]:
    """Return how a paragraph's font size, column and colour differ from those of most of the prose."""
    geometry, paragraphs = page.layout.geometry, page.paragraphs
    if geometry is None:
        return [np.zeros(len(prose))] * 3
    left, _, right, _ = geometry.boxes[paragraphs.block_holders].T
    shown = np.isfinite(left)
    weights = prose * shown
    sizes = np.log2(np.maximum(geometry.font_sizes[paragraphs.holders], 1))
    colors = geometry.colors[paragraphs.block_holders]
    relative_size = np.clip(sizes - _weighted_median(sizes, weights), -1, 1)
    off_column = (right <= _weighted_median(left, weights)) | (left >= _weighted_median(right, weights))
    off_color = colors != _weighted_median(colors, weights)
    return [relative_size * shown, off_column & shown, off_color & shown]


def _weighted_median(values: Numbers, weights: Numbers) -> float:
    order = values.argsort(kind="stable")
    totals = weights[order].cumsum()
    middle = totals.searchsorted(totals[-1] / 2)
    return float(values[order[middle]])

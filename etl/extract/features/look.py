"""Features of how a paragraph looks beside the page's prose.

Each is 0 where the paragraph looks like the prose, and so also where there is no stylesheet or no browser.
"""

import numpy as np

from etl.extract.page import Page
from etl.records.arrays import Numbers


def look_features(page: Page, prose: Numbers) -> Numbers:
    geometry, paragraphs = page.layout.geometry, page.paragraphs
    if geometry is None:
        return np.zeros((3, len(prose)))
    left, _, right, _ = geometry.boxes[paragraphs.block_holders].T
    shown = np.isfinite(left)
    weights = prose * shown
    sizes = np.log2(np.maximum(geometry.font_sizes[paragraphs.holders], 1))
    colors = geometry.colors[paragraphs.block_holders]
    off_column = (right <= _median(left, weights)) | (left >= _median(right, weights))
    rows = [np.clip(sizes - _median(sizes, weights), -1, 1), off_column, colors != _median(colors, weights)]
    features: Numbers = np.array(rows) * shown
    return features


def _median(values: Numbers, weights: Numbers) -> float:
    order = values.argsort(kind="stable")
    totals = weights[order].cumsum()
    return float(values[order[totals.searchsorted(totals[-1] / 2)]])

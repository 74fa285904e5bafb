"""The view of one page that `pagecut inspect` writes."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
from numpy.typing import NDArray

from etl.records.document import Document
from etl.records.layout import Floats
from etl.views import environment

_BARS = 40


@dataclass(frozen=True, slots=True)
class Histogram:
    step: int  # pixels a bar; the last bar also holds all that is wider
    joined: list[int]
    parted: list[int]
    tallest: int


def histogram(gaps: Floats, parted: NDArray[np.bool_], threshold: float | None) -> Histogram | None:
    """Distances of 0 are left out, as they are when the threshold is estimated."""
    gaps, parted = gaps[gaps > 0], parted[gaps > 0]
    if not len(gaps):
        return None
    step = ceil(max(float(np.percentile(gaps, 75)), 2 * (threshold or 0)) / _BARS)
    bars = np.minimum(gaps // step, _BARS - 1).astype(np.intp)
    joined, cut = (np.bincount(bars[chosen], minlength=_BARS) for chosen in (~parted, parted))
    return Histogram(step, joined.tolist(), cut.tolist(), int((joined + cut).max()))


def inspection_page(url: str, document: Document, picture: Sequence[bytes], gaps: Histogram | None) -> str:
    return environment().get_template("inspect.html").render(url=url, page=document, picture=picture, gaps=gaps)

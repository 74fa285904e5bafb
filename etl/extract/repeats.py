"""Text that the template repeats and the author did not: copies for other screen sizes, carousels, quoted posts."""

import numpy as np

from etl.extract.page import Page
from etl.extract.prediction import WRITTEN_TYPES
from etl.records.arrays import Mask, factorize

_SHORTEST = 5  # words in a row; a price or a label may well recur
_SHORTEST_COPY = 100  # words in a row, in an article or a manual
_LEAST_COPIED = 0.1  # of the body


def repeats(page: Page, kept: Mask, page_type: str) -> Mask:
    """The kept paragraphs that say again, in another container, what earlier ones said."""
    paragraphs, places = page.paragraphs, kept.nonzero()[0]
    same = factorize([paragraphs.texts[place] for place in places.tolist()])[1]
    originals = np.unique(same, return_index=True)[1][same]
    containers = page.tree.parents[paragraphs.owners[places]]
    is_written = page_type in WRITTEN_TYPES  # there refrains, steps and warnings come twice by design
    again = (containers != containers[originals]) & (is_written | ~paragraphs.is_data[places])
    if not again.any():
        return np.zeros(len(kept), np.bool_)
    words, runs = page.word_counts[places], (~again).cumsum()
    run_words = np.bincount(runs, words * again)[runs]
    if is_written:
        again &= run_words >= _SHORTEST_COPY
        again &= words @ again >= _LEAST_COPIED * words.sum()
    else:
        again &= run_words >= _SHORTEST
    found = np.zeros(len(kept), np.bool_)
    found[places[again]] = True
    return found

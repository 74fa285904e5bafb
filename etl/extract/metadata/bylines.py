"""Where a page shows who wrote it and when: in the short lines around the start of the body."""

import numpy as np

from etl.extract.page import Page
from etl.records.arrays import Indices, Mask

_SHORT = 160  # characters


def byline_paragraphs(page: Page, kept: Mask) -> list[int]:
    """The likeliest first: after the headline, before it, before the body's first prose, and at the body's end."""
    body = kept.nonzero()[0]
    prose = body[page.word_counts[body] > 15]
    start = int(prose[0]) if len(prose) else None
    places: list[int] = []
    if (headline := page.headline) is not None:
        reach = 12 if start is None or start < headline else min(max(start - headline + 2, 6), 25)
        places += [*range(headline + 1, headline + reach), *range(headline - 1, headline - 4, -1)]
    if start is not None:
        places += [*range(start - 1, start - 8, -1), *range(body[-1] - 1, body[-1] + 4)]
    texts = page.paragraphs.texts
    return [n for n in dict.fromkeys(places) if 0 <= n < len(texts) and n != headline and len(texts[n]) < _SHORT]


def elements_in(page: Page, marked: Mask, places: list[int]) -> list[int]:
    """The marked elements whose text starts in one of these paragraphs, in the paragraphs' order."""
    elements: Indices = (marked & page.tree.has_text).nonzero()[0]
    ranks = np.full(len(page.paragraphs) + 1, len(places))
    ranks[places] = np.arange(len(places))
    found = ranks[page.paragraphs.of_nodes[page.layout.first_texts[elements]]]
    ordered: list[int] = elements[found.argsort(kind="stable")[: (found < len(places)).sum()]].tolist()
    return ordered

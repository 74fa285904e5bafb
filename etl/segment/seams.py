"""Paragraphs, which no block boundary may split, and the seams between them, where one may lie."""

from dataclasses import dataclass

import numpy as np

from etl.records.layout import PARAGRAPH_BREAK, Layout
from etl.segment.blocks import Indices, Mask


@dataclass(frozen=True, slots=True)
class Seams:
    """Seam i lies between paragraphs i and i + 1. There is at least one paragraph."""

    texts: Indices  # the text nodes that take part
    paragraphs: Indices  # of each of `texts`
    starts: Indices  # per paragraph, its first place in `texts`
    firsts: Indices  # per element: it holds the whole of paragraphs firsts[e] to ends[e] - 1, perhaps none
    ends: Indices
    holders: Indices  # the elements that hold at least one
    leaves: Indices  # per paragraph, the parent of its first text
    closing: Indices  # per seam, the outermost element that ends there; -1 after bare text
    opening: Indices  # per seam, the outermost element that starts there; -1 before bare text
    around: Indices  # per seam, the innermost element that spans it

    def __len__(self) -> int:
        return len(self.around)


def find_seams(layout: Layout, taking_part: Mask) -> Seams:
    texts = np.flatnonzero(taking_part)
    breaks = np.cumsum(layout.text_breaks == PARAGRAPH_BREAK)[texts]
    begins = np.append(True, breaks[1:] != breaks[:-1])
    paragraphs, starts = np.cumsum(begins) - 1, np.flatnonzero(begins)
    places = np.append(0, np.cumsum(taking_part))
    firsts = np.append(0, paragraphs + 1)[places[layout.first_texts]]
    ends = np.append(paragraphs, len(starts))[places[layout.text_ends]]
    holders = np.flatnonzero(ends > firsts)

    def outermost(edges: Indices) -> Indices:
        found = np.full(len(starts) + 1, len(firsts))
        np.minimum.at(found, edges[holders], holders)
        return np.where(found < len(firsts), found, -1)[1:-1]

    closing, opening = outermost(ends), outermost(firsts)
    leaves = layout.text_parents[texts[starts]].astype(np.intp)
    branch = np.maximum(closing, opening)
    around = np.where(branch >= 0, layout.parents[branch], leaves[1:])
    return Seams(texts, paragraphs, starts, firsts, ends, holders, leaves, closing, opening, around)

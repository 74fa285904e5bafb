"""Questions about a layout's tree, answered for all elements at once and in time linear in their number."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from etl.records.ancestry import nearest, sum_above, within
from etl.records.arrays import Indices, Mask, Numbers, factorize, running_total
from etl.records.layout import Layout


class LayoutTree:
    """Here an element counts among its own ancestors."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.size = len(layout.tags)
        self.parents: Indices = np.maximum(layout.parents, 0).astype(np.intp)  # the root is its own parent
        self.ends: Indices = layout.ends.astype(np.intp)
        self.text_parents: Indices = layout.text_parents.astype(np.intp)
        self.has_text: Mask = layout.text_ends > layout.first_texts
        self.tag_names, self.tag_codes = factorize(layout.tags)
        self._codes = {name: code for code, name in enumerate(self.tag_names)}

    def tagged(self, names: str) -> Mask:
        """The elements with one of the tag names, which are parted by spaces."""
        wanted = np.zeros(len(self._codes), np.bool_)
        for name in names.split():
            if name in self._codes:
                wanted[self._codes[name]] = True
        return wanted[self.tag_codes]

    def mask(self, elements: Iterable[int]) -> Mask:
        marked = np.zeros(self.size, np.bool_)
        marked[list(elements)] = True
        return marked

    def sum_above(self, values: Numbers) -> Numbers:
        return sum_above(values, self.ends)

    def sum_below(self, values: Numbers) -> Numbers:
        """Each element's sum of its own value and its descendants'."""
        total = running_total(values)
        below: Numbers = total[self.ends] - total[:-1]
        return below

    def sum_texts(self, values: Numbers) -> Numbers:
        """Each element's sum of the values of the text nodes under it."""
        total = running_total(values)
        below: Numbers = total[self.layout.text_ends] - total[self.layout.first_texts]
        return below

    def within(self, marked: Mask) -> Mask:
        return within(marked, self.ends) if marked.any() else marked

    def texts_within(self, marked: Mask) -> Mask:
        return self.within(marked)[self.text_parents]

    def outermost(self, marked: Mask) -> Mask:
        return marked & (self.sum_above(marked) == 1) if marked.any() else marked

    def nearest(self, marked: Mask) -> Indices:
        return nearest(marked, self.parents) if marked.any() else np.zeros(self.size, np.intp)

    def holders(self, first: Indices, last: Indices) -> Indices:
        """The innermost element that holds both, for each pair of text nodes in document order."""
        element, text_ends = self.text_parents[first], self.layout.text_ends
        for jump in reversed(self._jumps):
            above = jump[element]
            element = np.where(text_ends[above] <= last, above, element)
        return np.where(text_ends[element] <= last, self.parents[element], element)

    def text_of(self, element: int) -> str:
        """For short labels, such as a byline."""
        layout = self.layout
        nodes = range(layout.first_texts[element], layout.text_ends[element])
        return " ".join("".join(" " * bool(layout.text_breaks[n]) + layout.texts[n] for n in nodes).split())

    @cached_property
    def depths(self) -> Indices:
        return self.sum_above(np.ones(self.size)).astype(np.intp) - 1

    @cached_property
    def _jumps(self) -> list[Indices]:
        jumps = [self.parents]
        for _ in range(int(self.depths.max()).bit_length() - 1):
            jumps.append(jumps[-1][jumps[-1]])
        return jumps

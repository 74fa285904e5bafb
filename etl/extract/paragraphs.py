"""A page cut into paragraphs, the units that are kept or dropped. A data table's row and a <pre> are one each."""

from functools import cached_property

import numpy as np

from etl.extract.names import Names
from etl.extract.reading import read
from etl.extract.tree import LayoutTree
from etl.extract.whitespace import collapse, verbatim, with_breaks
from etl.records.arrays import Indices, Mask, Numbers
from etl.records.document import Segmentation
from etl.records.layout import BLOCK, LINE_BREAK, starts_paragraph


class Paragraphs:
    """Those with something to read, in document order. `unwanted` marks elements whose text is not to be read."""

    def __init__(self, tree: LayoutTree, unwanted: Mask | None = None) -> None:
        self.tree, self.layout = tree, tree.layout
        self.names = Names(tree)
        self.unwanted = tree.mask(()) if unwanted is None else unwanted
        self.reading = reading = read(tree, self.names, self.unwanted)
        self.pieces = pieces = with_breaks(reading.texts, reading.breaks == LINE_BREAK)

        opens = starts_paragraph(reading.breaks)
        bounds = np.append(opens.nonzero()[0], len(opens))
        starts, ends = bounds[:-1], bounds[1:]
        is_code = np.logical_and.reduceat(reading.preformatted | reading.altered, starts) & reading.preformatted[starts]
        texts = [
            (verbatim if code else collapse)("".join(pieces[start:end]))
            for start, end, code in zip(starts.tolist(), ends.tolist(), is_code.tolist(), strict=True)
        ]
        filled = np.fromiter(map(bool, texts), np.bool_, len(texts))

        self.texts = list(filter(None, texts))
        self.starts: Indices = starts[filled]  # text nodes
        self.ends: Indices = ends[filled]
        self.is_code: Mask = is_code[filled]
        self.hidden: Mask = np.logical_and.reduceat(reading.hidden, starts)[filled]
        self.holders = tree.holders(self.starts, self.ends - 1)  # the innermost element that holds the paragraph
        self.owners = tree.nearest(self.layout.flags & BLOCK > 0)[self.holders]  # the innermost block that does

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def is_data(self) -> Mask:
        """Code, and the rows of data tables."""
        return self.is_code | self.within(self.reading.rows)

    @cached_property
    def node_lengths(self) -> Numbers:
        """Of the layout's text nodes, without the whitespace around them."""
        return np.fromiter(map(len, map(str.strip, self.layout.texts)), np.intp, len(self.layout.texts))

    @cached_property
    def node_links(self) -> Indices:
        """Each text node's link, or 0. An anchor that leads nowhere is no link."""
        anchors = (self.tree.tagged("a") & self.tree.has_text).nonzero()[0].tolist()
        attributes = self.layout.attributes
        links = self.tree.mask(anchor for anchor in anchors if "href" in attributes[anchor])
        return self.tree.nearest(links)[self.tree.text_parents]

    @cached_property
    def of_nodes(self) -> Indices:
        """Each text node's paragraph, or -1."""
        nodes = np.arange(len(self.pieces))
        before = self.starts.searchsorted(nodes, "right") - 1
        return np.where(nodes < np.append(self.ends, 0)[before], before, -1)

    def block_means(self, segmentation: Segmentation, values: Numbers) -> Numbers:
        """Each block's mean of a value of its text nodes, by length."""
        blocks, lengths, count = segmentation.text_blocks, self.node_lengths, len(segmentation.boxes)
        means = np.bincount(blocks, lengths * values, count) / np.maximum(np.bincount(blocks, lengths, count), 1)
        return means.round(4)

    def within(self, elements: Mask) -> Mask:
        return self.tree.within(elements)[self.holders]

    def touching(self, nodes: Mask) -> Mask:
        """The paragraphs that have one of these text nodes."""
        touched = np.zeros(len(self) + 1, np.bool_)
        touched[self.of_nodes[nodes]] = True
        return touched[:-1]

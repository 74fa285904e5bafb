"""A page as the network's input."""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from etl.extract.features.look import look_features
from etl.extract.features.naming import label, mark_columns, page_tokens
from etl.extract.features.structure import DEEPEST, Structure
from etl.extract.features.text import text_features
from etl.extract.page import Page
from etl.records.arrays import Indices, Numbers

_FIRST_WORDS, _LAST_WORDS = 16, 4  # of a paragraph, that the network reads
_WINDOWS = np.array([[-1, 0], [1, 2], [-5, 0], [1, 6], [-20, 0], [1, 21], [-(10**9), 0], [1, 10**9]])
CONTEXTS = len(_WINDOWS) + 5 + 1
REACHES = 4
_MOST_WRAPPERS = 6


@dataclass(slots=True)
class Bags:
    """Lists of tokens, end to end."""

    tokens: Indices
    sizes: Indices


@dataclass(slots=True)
class Inputs:
    """Pages can be laid end to end in one of these, since every context is a range of paragraphs."""

    features: Numbers  # paragraph by feature
    words: Bags  # a bag for each paragraph
    labels: Bags  # a bag for each distinct tag and name
    element_labels: Indices
    element_ranges: Indices  # element by (first paragraph, end)
    element_reaches: Numbers  # element by how much it counts as: the paragraph's own, near, far, the page's
    word_counts: Numbers
    masses: Numbers  # each paragraph's weight in a context
    peer_order: Indices  # the paragraphs, sorted so that those with the same path are together
    contexts: Indices  # (first, end) by paragraph by context; the last context is a range of `peer_order`


def inputs_of(page: Page) -> Inputs:
    """The page has at least one paragraph."""
    tree, names, count = page.tree, page.paragraphs.names, len(page.paragraphs)
    rows, prose = text_features(page)
    structure = Structure(page, prose)

    elements = (structure.sizes > 0).nonzero()[0]
    kinds = names.codes[elements] * len(tree.tag_names) + tree.tag_codes[elements]
    distinct, element_labels = np.unique(kinds, return_inverse=True)
    pairs = zip(*(part.tolist() for part in np.divmod(distinct, len(tree.tag_names))), strict=True)
    bags, marks = zip(*(label(tree.tag_names[tag], names.words[kind]) for kind, tag in pairs), strict=True)
    bags, marks = (*bags, page_tokens(page)), (*marks, 0)
    element_labels[0] = len(distinct)  # the root stands for the page

    sizes = structure.sizes[elements]
    ranges = np.array([structure.lows[elements], structure.highs[elements]]).T
    shares = sizes / count
    element_marks = mark_columns(list(marks))[element_labels]
    marked = element_marks.any(1) & (shares < 0.9)
    marks_above = spread(element_marks[marked] * (1.2 - shares[marked, None]), ranges[marked], count)

    rows += [*structure.features(), look_features(page, prose), np.minimum(marks_above.T, 1.5)]
    features = np.vstack(rows, dtype=np.float32).T
    del rows  # twice the size of the features
    peer_order = structure.peers.argsort(kind="stable")
    return Inputs(
        features=features,
        words=_leading_words(page),
        labels=Bags(np.fromiter(chain.from_iterable(bags), np.intp), np.fromiter(map(len, bags), np.intp)),
        element_labels=element_labels,
        element_ranges=ranges,
        element_reaches=_reaches(sizes, ranges[:, 0], tree.depths[elements], count),
        word_counts=page.word_counts,
        masses=np.sqrt(np.minimum(page.word_counts, 200) + 1, dtype=np.float32),
        peer_order=peer_order,
        contexts=_contexts(structure, count),
    )


def spread(values: Numbers, ranges: Indices, count: int) -> Numbers:
    """Each paragraph's sum of the rows of `values` whose range holds it."""
    width = values.shape[1]
    columns, flat = np.arange(width), values.ravel().astype(np.float64)
    opened, closed = (
        np.bincount((ends[:, None] * width + columns).ravel(), flat, (count + 1) * width) for ends in ranges.T
    )
    return (opened - closed).reshape(-1, width)[:-1].cumsum(0).astype(np.float32)


def _reaches(sizes: Indices, firsts: Indices, depths: Indices, count: int) -> Numbers:
    """However deep the nesting, its names add up to no more than those of an ordinary page."""
    same_range = np.unique(firsts * (count + 1) + sizes, return_inverse=True)[1]
    twins, shares = np.bincount(same_range)[same_range], sizes / count
    around = (sizes > 1) * np.minimum(_MOST_WRAPPERS / twins, 1) * (depths < DEEPEST)
    own = (sizes == 1) * np.minimum(1 / np.sqrt(twins), _MOST_WRAPPERS / twins)
    reaches = np.array([own, around / np.sqrt(sizes), around * (1 - shares) / 2, around * shares**2 / 3], np.float32).T
    reaches[0, -1] = 1
    return reaches


def _leading_words(page: Page) -> Bags:
    words, counts = page.words, page.word_counts
    owners = words.text_of[: words.firsts[len(counts)]]
    places = np.arange(len(owners)) - words.firsts[owners]
    read = (places < _FIRST_WORDS) | (places >= counts[owners] - _LAST_WORDS)
    return Bags(words.hashes[: len(owners)][read], np.minimum(counts, _FIRST_WORDS + _LAST_WORDS))


def _contexts(structure: Structure, count: int) -> Indices:
    windows = np.clip(np.arange(count)[:, None] + _WINDOWS.T[:, None], 0, count)
    containers = np.array([structure.lows[structure.containers.T], structure.highs[structure.containers.T]])
    members = np.bincount(structure.peers)
    ends = members.cumsum()
    peers = np.array([ends - members, ends])[:, structure.peers, None]
    return np.concatenate([windows, containers, peers], 2)

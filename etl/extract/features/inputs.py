"""A page as the model's input: features, bags of tokens to embed, and the contexts of each paragraph."""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from etl.extract.features.look import look_features
from etl.extract.features.naming import flag_columns, label, page_tokens
from etl.extract.features.structure import CONTAINERS, DEEPEST, Structure
from etl.extract.features.text import text_features
from etl.extract.page import AnalysedPage
from etl.records.arrays import Indices, Numbers, group_sums

_FIRST_WORDS, _LAST_WORDS = 16, 4  # of a paragraph, that the network reads
_HEAVIEST_WORDS = 200  # a longer paragraph weighs no more in a context

# A paragraph's contexts are these windows of its neighbours, its containers, and its peers, in that order.
_WHOLE_PAGE = 10**9
_WINDOWS = np.array([[-1, 0], [1, 2], [-5, 0], [1, 6], [-20, 0], [1, 21], [-_WHOLE_PAGE, 0], [1, _WHOLE_PAGE]])
CONTEXTS = len(_WINDOWS) + CONTAINERS + 1
PEER_CONTEXT = CONTEXTS - 1

REACHES = 4  # the ways in which an element's name counts: as the paragraph's own, near, far, and as the page's
_MOST_WRAPPERS = 6  # around the same paragraphs; more of them share the weight of this many

# An element's flags count for the paragraphs in it, the less the more of the page it holds.
_FULL_FLAG_WEIGHT = 1.2
_WRAPPER_SHARE = 0.9  # of the paragraphs; from here on its flags tell none from another
_MOST_FLAG_WEIGHT = 1.5  # from all of a paragraph's ancestors together


@dataclass(slots=True)
class TokenBags:
    """Lists of tokens, end to end."""

    tokens: Indices
    sizes: Indices

    @property
    def starts(self) -> Indices:
        starts: Indices = self.sizes.cumsum() - self.sizes
        return starts


@dataclass(slots=True)
class ModelInputs:
    """What the model reads of one page, or of several laid end to end: every context is a range of paragraphs."""

    features: Numbers  # paragraph by feature; the flags of `naming` come last
    words: TokenBags  # a bag for each paragraph
    labels: TokenBags  # a bag for each distinct tag and name
    element_labels: Indices  # each element's bag in `labels`
    element_ranges: Indices  # element by (first paragraph, end)
    element_reaches: Numbers  # element by its weight in each of the REACHES
    word_counts: Numbers
    masses: Numbers  # each paragraph's weight in a context
    peer_order: Indices  # the paragraphs, sorted so that those with the same path are together
    contexts: Indices  # (first, end) by paragraph by context; PEER_CONTEXT is a range of `peer_order`

    @property
    def peers(self) -> Indices:
        """For each paragraph, a number that it shares with exactly its peers."""
        return self.contexts[0, :, PEER_CONTEXT]


def inputs_of(page: AnalysedPage) -> ModelInputs:
    """Return the model's input for a page that has at least one paragraph."""
    count = len(page.paragraphs)
    rows, prose = text_features(page)
    structure = Structure(page, prose)
    elements = (structure.sizes > 0).nonzero()[0]
    sizes = structure.sizes[elements]
    ranges = np.array([structure.firsts[elements], structure.ends[elements]]).T
    labels, element_labels, element_flags = _labels(page, structure.labels[elements])

    rows += structure.features()
    rows += look_features(page, prose)
    rows.append(_flag_features(element_flags, sizes, ranges, count))
    features = np.vstack(rows, dtype=np.float32).T
    del rows  # twice the size of the features
    return ModelInputs(
        features=features,
        words=_first_and_last_words(page),
        labels=labels,
        element_labels=element_labels,
        element_ranges=ranges,
        element_reaches=_reaches(sizes, ranges[:, 0], page.tree.depths[elements], count),
        word_counts=page.word_counts,
        masses=np.sqrt(np.minimum(page.word_counts, _HEAVIEST_WORDS) + 1, dtype=np.float32),
        peer_order=structure.peer_order,
        contexts=_contexts(structure, count),
    )


def spread(values: Numbers, ranges: Indices, count: int) -> Numbers:
    """Return for each of `count` paragraphs the sum of the rows of `values` whose range holds it."""
    width = values.shape[1]
    flat = values.ravel().astype(np.float64)

    def summed_at(paragraphs: Indices) -> Numbers:
        cells = paragraphs[:, None] * width + np.arange(width)
        return np.bincount(cells.ravel(), flat, (count + 1) * width)

    changes = (summed_at(ranges[:, 0]) - summed_at(ranges[:, 1])).reshape(-1, width)
    sums: Numbers = changes[:-1].cumsum(0).astype(np.float32)
    return sums


def _labels(page: AnalysedPage, codes: Indices) -> tuple[TokenBags, Indices, Numbers]:
    """Return a bag for each distinct one of the elements' label codes, and each element's bag and flags."""
    tags, names = page.tree.tag_names, page.paragraphs.names.words
    distinct, element_labels = np.unique(codes, return_inverse=True)
    name_codes, tag_codes = np.divmod(distinct, len(tags))
    labels = [label(tags[tag], names[name]) for name, tag in zip(name_codes.tolist(), tag_codes.tolist(), strict=True)]
    element_labels[0] = len(labels)  # the root stands for the page
    labels.append((page_tokens(page), 0))
    bags, flag_bits = zip(*labels, strict=True)
    tokens, sizes = np.fromiter(chain.from_iterable(bags), np.intp), np.fromiter(map(len, bags), np.intp)
    return TokenBags(tokens, sizes), element_labels, flag_columns(list(flag_bits))[element_labels]


def _flag_features(flags: Numbers, sizes: Indices, ranges: Indices, count: int) -> Numbers:
    """Return each paragraph's weighted sum of the flags of the elements around it."""
    shares = sizes / count
    telling = flags.any(1) & (shares < _WRAPPER_SHARE)
    weighted = flags[telling] * (_FULL_FLAG_WEIGHT - shares[telling, None])
    features: Numbers = np.minimum(spread(weighted, ranges[telling], count).T, _MOST_FLAG_WEIGHT)
    return features


def _reaches(sizes: Indices, firsts: Indices, depths: Indices, count: int) -> Numbers:
    """Return the elements' weights. However deep the nesting, they add up to no more than on an ordinary page."""
    _, same_range = np.unique(firsts * (count + 1) + sizes, return_inverse=True)
    wrappers, shares = group_sums(same_range), sizes / count
    own = (sizes == 1) * np.minimum(1 / np.sqrt(wrappers), _MOST_WRAPPERS / wrappers)
    around = (sizes > 1) * np.minimum(_MOST_WRAPPERS / wrappers, 1) * (depths < DEEPEST)
    near = around / np.sqrt(sizes)
    far = around * (1 - shares) / 2
    whole_page = around * shares**2 / 3
    whole_page[0] = 1  # the root has the page's tokens
    return np.array([own, near, far, whole_page], np.float32).T


def _first_and_last_words(page: AnalysedPage) -> TokenBags:
    words, counts = page.words, page.word_counts
    total = words.firsts[len(counts)]  # the words of the stated texts follow
    paragraph_of = words.text_of[:total]
    places = np.arange(total) - words.firsts[paragraph_of]
    is_read = (places < _FIRST_WORDS) | (places >= counts[paragraph_of] - _LAST_WORDS)
    return TokenBags(words.hashes[:total][is_read], np.minimum(counts, _FIRST_WORDS + _LAST_WORDS))


def _contexts(structure: Structure, count: int) -> Indices:
    windows = np.clip(np.arange(count)[:, None] + _WINDOWS.T[:, None], 0, count)
    containers = np.array([structure.firsts[structure.containers.T], structure.ends[structure.containers.T]])
    group_sizes = np.bincount(structure.peers)
    group_ends = group_sizes.cumsum()
    peers = np.array([group_ends - group_sizes, group_ends])[:, structure.peers, None]
    return np.concatenate([windows, containers, peers], 2)

"""The training set: each labelled page as examples, with a target and a sample weight for every paragraph."""

from dataclasses import dataclass

import numpy as np

from etl.extract.features.inputs import ModelInputs, inputs_of
from etl.extract.network import PAGE_TYPES
from etl.extract.page import AnalysedPage
from etl.learn.alignment import BODY_SHARE, paragraphs_holding, shares_in_text
from etl.learn.augmentation import Augmenter, page_of
from etl.learn.sites import site_of
from etl.learn.truth import Truth
from etl.records.arrays import Mask, Numbers
from etl.records.layout import Layout
from etl.records.words import count_words

# Sample weights grow with a paragraph's words, but more slowly, and are relative to the size of the page's body.
_SIZE_EXPONENT = 0.75
_BOILERPLATE_SHARE = 0.2  # how much a paragraph outside the body adds to that size

# Where the labels are only snippets.
_WANTED_WEIGHT, _UNWANTED_WEIGHT = 0.1, 0.08  # of a paragraph that holds one
_INFERRED_WEIGHT = 0.4  # of a label that is inferred from them, against one from a whole true text
_FAR = 6  # paragraphs from the wanted snippets; nearer ones may still be body


@dataclass(slots=True)
class Example:
    """One layout of a page, with its labels. The arrays are per paragraph."""

    inputs: ModelInputs
    targets: Numbers  # the share of its words that are body
    weights: Numbers  # what a wrong answer costs; 0 where the truth is silent
    page_type: int | None  # an index of PAGE_TYPES
    true_words: int  # 0 if the truth does not give the whole body, so that there is no F1 to raise


@dataclass(slots=True)
class TrainingPage:
    """The examples made from one labelled page. Each time training draws the page, it sees one of them."""

    site: str
    examples: list[Example]  # one for each reader
    augmented: Example | None  # only an article has one


class TrainingPageBuilder:
    """Augmentation joins an article to the one before it, so the result depends on the order of the pages."""

    def __init__(self) -> None:
        self._augmenter = Augmenter()

    def build(self, truth: Truth, layouts: list[Layout]) -> TrainingPage | None:
        """Return None if a layout has nothing of the true body: the labels are then of some other state of the page."""
        pages = [page for page in map(page_of, layouts) if len(page.paragraphs)]
        examples = [_example(page, truth) for page in pages]
        bodies = [example.targets > BODY_SHARE for example in examples]
        if not bodies or not all(body.any() for body in bodies):
            return None
        augmented = None
        if truth.text is not None and truth.kind.startswith("article"):
            augmented = self._augmenter.augment(pages[0], bodies[0], truth.url, truth.text)
        return TrainingPage(site_of(truth.url), examples, _example(augmented, truth) if augmented else None)


def _example(page: AnalysedPage, truth: Truth) -> Example:
    inputs = inputs_of(page)
    # Narrow types, since the whole set stays in memory.
    inputs.features = np.ascontiguousarray(inputs.features, np.float16)
    inputs.contexts = inputs.contexts.astype(np.int32)
    kind = truth.kind.partition("-")[0]
    page_type = PAGE_TYPES.index(kind) if kind in PAGE_TYPES else None
    if truth.text is None:
        targets, weights = _labels_from_snippets(page, inputs, truth)
        return Example(inputs, targets, weights, page_type, true_words=0)
    targets = shares_in_text(page, truth.text)
    sizes = _sizes(page) * (page.word_counts > 0)
    weights = sizes / _body_size(sizes, targets)
    return Example(inputs, targets, weights, page_type, true_words=count_words(truth.text))


def _labels_from_snippets(page: AnalysedPage, inputs: ModelInputs, truth: Truth) -> tuple[Numbers, Numbers]:
    """Return targets and weights. Snippets label their own paragraphs, and weakly those with them or far from them."""
    targets, weights = np.zeros((2, len(page.paragraphs)))
    wanted = paragraphs_holding(page, truth.wanted)
    sure = [int(holders.argmax()) for holders in wanted if holders.sum() == 1]
    if len(sure) > 1:
        is_body, is_far = _infer_labels(page, inputs, sure)
        sizes = _sizes(page)
        targets[is_body] = 1
        weights = _INFERRED_WEIGHT * sizes * (is_body | is_far) / _body_size(sizes, targets)
    for holders in paragraphs_holding(page, truth.unwanted):
        targets[holders] = 0
        weights[holders] = _UNWANTED_WEIGHT / np.sqrt(holders.sum())
    for holders in wanted:
        longest = (holders * (page.word_counts + 1)).argmax()
        targets[longest] = 1
        weights[longest] = _WANTED_WEIGHT / holders.sum()
    return targets, weights


def _infer_labels(page: AnalysedPage, inputs: ModelInputs, sure: list[int]) -> tuple[Mask, Mask]:
    """Return the peers between the paragraphs that are surely body, and what lies far outside their element."""
    paragraphs, index = page.paragraphs, np.arange(len(page.paragraphs))
    first, last = min(sure), max(sure)
    is_body = np.isin(inputs.peers, inputs.peers[sure]) & (index >= first) & (index <= last)
    holder = page.tree.common_ancestors(paragraphs.starts[[first]], paragraphs.ends[[last]] - 1)
    is_outside = ~paragraphs.within(page.tree.mask(holder))
    return is_body, is_outside & ((index < first - _FAR) | (index > last + _FAR))


def _sizes(page: AnalysedPage) -> Numbers:
    sizes: Numbers = (page.word_counts + 1.0) ** _SIZE_EXPONENT
    return sizes


def _body_size(sizes: Numbers, targets: Numbers) -> float:
    return float(sizes @ (_BOILERPLATE_SHARE + (1 - _BOILERPLATE_SHARE) * targets) + 1)

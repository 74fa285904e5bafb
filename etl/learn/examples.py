"""A labelled page as something to learn from."""

from dataclasses import dataclass

import numpy as np

from etl.extract.features.inputs import ModelInputs, inputs_of
from etl.extract.network import PAGE_TYPES
from etl.extract.page import Page
from etl.learn.alignment import holding, shares_in_text
from etl.learn.truth import Truth
from etl.records.arrays import Numbers
from etl.records.body import WORD


@dataclass(slots=True)
class Example:
    """The arrays are per paragraph."""

    inputs: ModelInputs
    targets: Numbers  # the share of its words that are body
    weights: Numbers  # what a wrong answer costs; 0 where the truth is silent
    page_type: int | None
    true_words: int  # 0 if the truth does not give the whole body, so that there is no F1 to raise


def example_of(page: Page, truth: Truth) -> Example:
    inputs = inputs_of(page)
    inputs.features = np.ascontiguousarray(inputs.features, np.float16)
    inputs.contexts = inputs.contexts.astype(np.int32)
    kind = truth.kind.partition("-")[0]
    page_type = PAGE_TYPES.index(kind) if kind in PAGE_TYPES else None
    if truth.text is None:
        return Example(inputs, *_from_snippets(page, inputs, truth), page_type, 0)
    targets = shares_in_text(page, truth.text)
    sizes = (page.word_counts + 1.0) ** 0.75 * (page.word_counts > 0)
    weights = sizes / (sizes @ (0.2 + 0.8 * targets) + 1)
    return Example(inputs, targets, weights, page_type, len(WORD.findall(truth.text)))


def _from_snippets(page: Page, inputs: ModelInputs, truth: Truth) -> tuple[Numbers, Numbers]:
    """The snippets label their own paragraphs, and less surely those that are plainly with them or far from them."""
    count = len(page.paragraphs)
    targets, weights = np.zeros(count), np.zeros(count)
    wanted = [places for places in holding(page, truth.wanted) if places.any()]
    sure = [int(places.argmax()) for places in wanted if places.sum() == 1]
    if len(sure) > 1:
        index, peers = np.arange(count), inputs.contexts[0, :, -1]
        first, last = min(sure), max(sure)
        with_body = np.isin(peers, peers[sure]) & (index >= first) & (index <= last)
        holder = page.tree.common_ancestors(page.paragraphs.starts[[first]], page.paragraphs.ends[[last]] - 1)
        far = ~page.paragraphs.within(page.tree.mask(holder)) & ((index < first - 6) | (index > last + 6))
        sizes = (page.word_counts + 1.0) ** 0.75
        targets[with_body] = 1
        weights = 0.4 * sizes * (with_body | far) / (sizes @ (0.2 + 0.8 * targets) + 1)
    for places in holding(page, truth.unwanted):
        targets[places], weights[places] = 0, 0.08 / np.sqrt(places.sum())
    for places in wanted:
        longest = (places * (page.word_counts + 1)).argmax()
        targets[longest], weights[longest] = 1, 0.1 / places.sum()
    return targets, weights

"""Examples laid end to end, each with a part of what it says taken away, so that no one clue is leaned on."""

from dataclasses import dataclass

import numpy as np

from etl.extract.features.inputs import ModelInputs, TokenBags
from etl.extract.features.naming import FLAG_COUNT, NAME_FLAG_COUNT
from etl.extract.model import InputEncoder
from etl.learn.examples import Example
from etl.records.arrays import Indices, running_total

NAMELESS_PAGES = 0.12
WORDLESS_PAGES = 0.2
LOST_NAMES = 0.25
LOST_WORDS = 0.3
LOST_FEATURES = 0.15


@dataclass(slots=True)
class Batch:
    examples: list[Example]
    inputs: ModelInputs  # encoded
    bounds: Indices  # each example's first paragraph, and then the total


def batch_of(examples: list[Example], encoding: InputEncoder, random: np.random.Generator) -> Batch:
    pages = [_weakened(example.inputs, encoding, random) for example in examples]
    bounds = running_total(np.array([len(page.masses) for page in pages]))
    placed = list(zip(pages, bounds.tolist(), strict=False))
    label_bounds = running_total(np.array([len(page.labels.sizes) for page in pages]))
    inputs = ModelInputs(
        features=np.concatenate([page.features for page in pages]),
        words=_joined([page.words for page in pages]),
        labels=_joined([page.labels for page in pages]),
        element_labels=np.concatenate([page.element_labels + label_bounds[n] for n, page in enumerate(pages)]),
        element_ranges=np.concatenate([page.element_ranges + start for page, start in placed]),
        element_reaches=np.concatenate([page.element_reaches for page in pages]),
        word_counts=np.concatenate([page.word_counts for page in pages]),
        masses=np.concatenate([page.masses for page in pages]),
        peer_order=np.concatenate([page.peer_order + start for page, start in placed]),
        contexts=np.concatenate([page.contexts + start for page, start in placed], 1),
    )
    return Batch(examples, inputs, bounds)


def _weakened(inputs: ModelInputs, encoding: InputEncoder, random: np.random.Generator) -> ModelInputs:
    """A token that is lost is lost all over its page, as it is on a site that uses another."""
    page = encoding.encode(inputs)
    nameless, wordless = random.random(2) < (NAMELESS_PAGES, WORDLESS_PAGES)
    page.words.tokens *= (random.random(1024) >= max(LOST_WORDS, wordless))[page.words.tokens % 1024]
    spared = (random.random(1024) >= max(LOST_NAMES, nameless))[page.labels.tokens % 1024]
    spared[page.labels.sizes.cumsum() - page.labels.sizes] = True  # the tags
    page.labels.tokens *= spared
    if nameless:
        marks = slice(-FLAG_COUNT, NAME_FLAG_COUNT - FLAG_COUNT)
        page.features[:, marks] = -encoding.means[marks] * encoding.scales[marks]
    page.features *= ((random.random(len(encoding.means)) >= LOST_FEATURES) / (1 - LOST_FEATURES)).astype(np.float32)
    return page


def _joined(bags: list[TokenBags]) -> TokenBags:
    return TokenBags(np.concatenate([bag.tokens for bag in bags]), np.concatenate([bag.sizes for bag in bags]))

"""Mini-batches: examples laid end to end, with dropout on their inputs, so that no one clue is leaned on."""

from dataclasses import dataclass

import numpy as np

from etl.extract.features.inputs import ModelInputs, TokenBags
from etl.extract.features.naming import FLAG_COUNT, NAME_FLAG_COUNT
from etl.extract.model import InputEncoder
from etl.learn.dataset import Example
from etl.records.arrays import Indices, Mask, running_total

# Dropout rates: of pages that lose all their class names or all their words, and of single inputs on the others.
_NAMELESS_PAGES, _WORDLESS_PAGES = 0.12, 0.2
_NAME_DROPOUT, _WORD_DROPOUT, _FEATURE_DROPOUT = 0.25, 0.3, 0.15
_TOKEN_BUCKETS = 1024  # tokens are dropped by bucket, which spares a draw for each of the vocabulary
_NAME_FLAGS = slice(-FLAG_COUNT, NAME_FLAG_COUNT - FLAG_COUNT)  # the features that come from class names


@dataclass(slots=True)
class MiniBatch:
    examples: list[Example]
    inputs: ModelInputs  # encoded
    bounds: Indices  # each example's first paragraph, and then the total


def make_batch(examples: list[Example], encoder: InputEncoder, random: np.random.Generator) -> MiniBatch:
    """Return the examples as one input of the network, in which no context reaches from one page into another."""
    pages = [_encode_with_dropout(example.inputs, encoder, random) for example in examples]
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
    return MiniBatch(examples, inputs, bounds)


def _encode_with_dropout(inputs: ModelInputs, encoder: InputEncoder, random: np.random.Generator) -> ModelInputs:
    page = encoder.encode(inputs)
    is_nameless, is_wordless = random.random(2) < (_NAMELESS_PAGES, _WORDLESS_PAGES)
    page.words.tokens *= _kept_tokens(page.words, 1 if is_wordless else _WORD_DROPOUT, random)
    kept_labels = _kept_tokens(page.labels, 1 if is_nameless else _NAME_DROPOUT, random)
    kept_labels[page.labels.starts] = True  # the tags
    page.labels.tokens *= kept_labels
    if is_nameless:
        page.features[:, _NAME_FLAGS] = -encoder.means[_NAME_FLAGS] * encoder.scales[_NAME_FLAGS]  # 0, standardised
    kept_features = random.random(len(encoder.means)) >= _FEATURE_DROPOUT
    page.features *= (kept_features / (1 - _FEATURE_DROPOUT)).astype(np.float32)
    return page


def _kept_tokens(bags: TokenBags, dropout: float, random: np.random.Generator) -> Mask:
    """A token that is dropped is dropped all over its page, as it is missing on a site that uses another."""
    kept_buckets = random.random(_TOKEN_BUCKETS) >= dropout
    return kept_buckets[bags.tokens % _TOKEN_BUCKETS]


def _joined(bags: list[TokenBags]) -> TokenBags:
    return TokenBags(np.concatenate([bag.tokens for bag in bags]), np.concatenate([bag.sizes for bag in bags]))

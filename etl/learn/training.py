"""Training the parts of a model: its input encoder, a network, and the forest."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from etl.extract.features.inputs import CONTEXTS, REACHES
from etl.extract.model import InputEncoder
from etl.extract.network import LAYERS, PAGE_TYPES, Weights, forward
from etl.forest import Forest
from etl.learn.batches import make_batch
from etl.learn.boosting import BoostingParameters, fit_forest
from etl.learn.dataset import Example, TrainingPage
from etl.learn.gradients import backward, loss_and_gradient
from etl.learn.optimiser import Optimiser
from etl.records.arrays import Numbers

_AUGMENTED_SHARE = 0.2  # of the times that an article is drawn

# The encoder.
_SAMPLED_PARAGRAPHS = 60  # of a page at most, for the features' means and deviations
_LEAST_DEVIATION = 0.15  # standardising would blow up a feature that is nearly constant
_FEWEST_SITES = 5  # a token that fewer sites use gets no embedding
_LARGEST_VOCABULARY = 20_000

# The network.
_WIDTH, _MESSAGE_WIDTH, _WORD_WIDTH, _NAME_WIDTH = 64, 12, 16, 8
_RESIDUAL_GAIN, _OUTPUT_GAIN = 0.5, 0.3  # of the initial weights, which start a residual layer near the identity
_BATCH_SIZE = 8  # pages
_KEEP_PROBABILITY = 0.9  # of an activation, under dropout
_DROPOUT_MASKS = 4096  # drawn once: picking a row costs less than drawing one
_LONG_PAGE = 350  # paragraphs; a longer page costs more than it teaches, and is seen less often

# The forest.
_BOOSTING = BoostingParameters(trees=400, depth=6, candidate_splits=128, subsample=0.15, learning_rate=0.13)
_FOREST_CASES = 100  # paragraphs drawn from a page, about


def fit_encoder(pages: list[TrainingPage]) -> InputEncoder:
    """Return the standardisation of these pages' features, and the vocabularies of their words and names."""
    samples, words, labels = [], defaultdict(list), defaultdict(list)
    for page in pages:
        inputs = page.examples[0].inputs
        stride = 1 + len(inputs.features) // _SAMPLED_PARAGRAPHS
        samples.append(inputs.features[::stride])
        words[page.site].append(inputs.words.tokens)
        labels[page.site].append(inputs.labels.tokens)
    sample = np.concatenate(samples, dtype=np.float32)
    scales = 1 / np.maximum(sample.std(0), _LEAST_DEVIATION)
    return InputEncoder(sample.mean(0), scales, _vocabulary(words), _vocabulary(labels))


def _vocabulary(tokens_by_site: dict[str, list[Numbers]]) -> Numbers:
    """Return the tokens that get an embedding, in falling order of the number of sites that use them."""
    distinct = [np.unique(np.concatenate(tokens)) for tokens in tokens_by_site.values()]
    tokens, site_counts = np.unique(np.concatenate(distinct), return_counts=True)
    size = min((site_counts >= _FEWEST_SITES).sum(), _LARGEST_VOCABULARY)
    commonest = (-site_counts).argsort(kind="stable")[:size]
    return tokens[commonest].astype(np.int32)


def train_network(
    pages: list[TrainingPage], encoder: InputEncoder, epochs: int, seed: int, on_epoch: Callable[[], object]
) -> Weights:
    """Return a network's weights after mini-batch gradient descent. The seed decides all that is random."""
    random = np.random.default_rng(seed)
    weights = initial_weights(encoder, random)
    optimiser = Optimiser(weights)
    is_kept = random.random((_DROPOUT_MASKS, _WIDTH)) < _KEEP_PROBABILITY
    masks = (is_kept / _KEEP_PROBABILITY).astype(np.float32)
    lengths = np.array([len(page.examples[0].targets) for page in pages])
    chances = np.minimum(np.sqrt(_LONG_PAGE / lengths), 1)
    for epoch in range(epochs):
        drawn = (chances + random.random(len(pages)) >= 1).nonzero()[0]
        order = random.permutation(drawn)
        for start in range(0, len(order), _BATCH_SIZE):
            examples = [_draw_example(pages[number], random) for number in order[start : start + _BATCH_SIZE]]
            batch = make_batch(examples, encoder, random)
            mask_rows = random.integers(len(masks), size=(LAYERS + 1, batch.bounds[-1]))
            trace = forward(weights, batch.inputs, dropout=list(masks.take(mask_rows, 0)))
            _, logit_gradient = loss_and_gradient(batch, trace.logits)
            gradients = backward(weights, batch.inputs, trace, logit_gradient, _KEEP_PROBABILITY)
            optimiser.step(gradients, progress=(epoch + start / len(order)) / epochs)
        on_epoch()
    return weights


def initial_weights(encoder: InputEncoder, random: np.random.Generator) -> Weights:
    """Return random matrices, scaled by their fan-in, and embeddings and biases of zero."""

    def matrix(rows: int, columns: int, gain: float = 1) -> Numbers:
        return random.normal(0, gain / rows**0.5, (rows, columns))

    outputs = 1 + len(PAGE_TYPES)
    weights = {
        "words": np.zeros((len(encoder.words) + 1, _WORD_WIDTH)),
        "labels": np.zeros((len(encoder.labels) + 1, _NAME_WIDTH * REACHES)),
        "layer0": matrix(len(encoder.means) + _WORD_WIDTH + _NAME_WIDTH * REACHES, _WIDTH),
        "output": matrix(_WIDTH, outputs, _OUTPUT_GAIN),
        "bias": np.zeros(outputs),
    }
    weights |= {f"bias{layer}": np.zeros(_WIDTH) for layer in range(LAYERS + 1)}
    for layer in range(1, LAYERS + 1):
        weights[f"message{layer}"] = matrix(_WIDTH, _MESSAGE_WIDTH)
        weights[f"layer{layer}"] = matrix(_WIDTH + CONTEXTS * _MESSAGE_WIDTH, _WIDTH, _RESIDUAL_GAIN)
    return {name: values.astype(np.float32) for name, values in weights.items()}


def _draw_example(page: TrainingPage, random: np.random.Generator) -> Example:
    if page.augmented and random.random() < _AUGMENTED_SHARE:
        return page.augmented
    return page.examples[random.integers(len(page.examples))]


def train_forest(pages: list[TrainingPage]) -> Forest:
    """Return a forest fitted to an importance sample of the paragraphs, drawn by what a wrong answer costs."""
    random, cases = np.random.default_rng(0), []
    for page in pages:
        shares = [(example, 1 / len(page.examples)) for example in page.examples]
        if page.augmented:
            shares.append((page.augmented, _AUGMENTED_SHARE))
        for example, share in shares:
            chances = example.weights * share * _FOREST_CASES
            drawn = random.random(len(chances)) < chances
            # What a chance has beyond certainty becomes the case's weight.
            cases.append((example.inputs.features[drawn], example.targets[drawn], np.maximum(chances[drawn], 1)))
    features, targets, weights = map(np.concatenate, zip(*cases, strict=True))
    return fit_forest(np.ascontiguousarray(features.T, np.float32), targets, weights, _BOOSTING)

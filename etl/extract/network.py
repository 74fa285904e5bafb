"""The network that scores paragraphs: a residual network with message passing between them.

Each paragraph starts from its features and the embeddings of its words and of the names around it. Then, layer by
layer, it reads the mean message of its contexts: its neighbours, its containers, and the paragraphs that share its
path. A context is a range, so all of them together cost two running totals, however large the page.
"""

from dataclasses import dataclass, field

import numpy as np

from etl.extract.features.inputs import CONTEXTS, PEER_CONTEXT, REACHES, ModelInputs, TokenBags, spread
from etl.records.arrays import Indices, Numbers

Weights = dict[str, Numbers]
PAGE_TYPES = ("article", "forum", "product", "collection", "listing", "documentation", "service")
LAYERS = 3  # that pass messages, after the input layer
# The columns of the logits: whether the paragraph is body, and its vote for each of the PAGE_TYPES.
BODY_LOGIT, TYPE_LOGITS = 0, slice(1, None)

_PARAGRAPHS_AT_ONCE = 2048  # bounds the memory of a very long page
_DOUBLE_PRECISION_FROM = 5000  # paragraphs; single precision would blur a neighbour's message in so large a total


@dataclass(slots=True)
class ContextRanges:
    """Rows of the running totals in page order and then in peer order, and what turns their difference into a mean."""

    firsts: Indices
    ends: Indices
    scales: Numbers


@dataclass(slots=True)
class ForwardPass:
    """The results of a forward pass, and the steps on the way, which backpropagation needs."""

    contexts: ContextRanges
    layer_inputs: list[Numbers] = field(default_factory=list)
    activations: list[Numbers] = field(default_factory=list)
    state: Numbers = field(init=False)
    logits: Numbers = field(init=False)  # a row for each paragraph


def forward(weights: Weights, inputs: ModelInputs, dropout: list[Numbers] | None = None) -> ForwardPass:
    """Run the network on encoded inputs, whose tokens are rows of the embeddings and whose features are standardised.

    Training gives `dropout`, a factor for each activation, and only then are the steps kept.
    """
    result = ForwardPass(_context_ranges(inputs))
    for layer in range(LAYERS + 1):
        if layer == 0:
            layer_input = _with_embeddings(weights, inputs)
        else:
            layer_input = _with_messages(weights[f"message{layer}"], inputs, result)
        activation = layer_input @ weights[f"layer{layer}"]
        activation += weights[f"bias{layer}"]
        np.maximum(activation, 0, out=activation)  # ReLU
        if dropout:
            activation *= dropout[layer]
            result.layer_inputs.append(layer_input)
            result.activations.append(activation)
        del layer_input  # the largest array, freed before the next is made
        result.state = activation if layer == 0 else result.state + activation
    result.logits = result.state @ weights["output"] + weights["bias"]
    return result


def sigmoid(logits: Numbers) -> Numbers:
    probabilities: Numbers = 0.5 + 0.5 * np.tanh(logits / 2)  # this form cannot overflow
    return probabilities


def softmax(logits: Numbers) -> Numbers:
    probabilities: Numbers = np.exp(logits - np.logaddexp.reduce(logits))
    return probabilities


def bag_scales(bags: TokenBags) -> Numbers:
    """Return the factor for each bag's sum of embeddings, as a column: 1 over the root of its size, or 0 if empty."""
    scales: Numbers = (bags.sizes > 0) / np.sqrt(np.maximum(bags.sizes, 1))
    return scales.astype(np.float32)[:, None]


def _with_embeddings(weights: Weights, inputs: ModelInputs) -> Numbers:
    """Return each paragraph's features, and then the embeddings of its words and of the names around it."""
    labels = _embed(weights["labels"], inputs.labels).take(inputs.element_labels, 0)
    labels *= inputs.element_reaches.repeat(labels.shape[1] // REACHES, 1)
    names = spread(labels, inputs.element_ranges, len(inputs.masses))
    return np.concatenate([inputs.features, _embed(weights["words"], inputs.words), names], 1)


def _with_messages(message_weights: Numbers, inputs: ModelInputs, so_far: ForwardPass) -> Numbers:
    """Return each paragraph's state, and then the mean message of each of its contexts."""
    state, contexts = so_far.state, so_far.contexts
    count, width = state.shape
    totals = _totals(state @ message_weights * inputs.masses[:, None], inputs.peer_order)
    joined = np.empty((count, width + CONTEXTS * message_weights.shape[1]), np.float32)
    joined[:, :width] = state
    for start in range(0, count, _PARAGRAPHS_AT_ONCE):
        rows = slice(start, start + _PARAGRAPHS_AT_ONCE)
        means = totals.take(contexts.ends[rows], 0)
        means -= totals.take(contexts.firsts[rows], 0)
        means *= contexts.scales[rows]
        joined[rows, width:] = means.reshape(len(means), -1)
    return joined


def _embed(embeddings: Numbers, bags: TokenBags) -> Numbers:
    # Row 0, for unknown tokens, is zero. One more of it gives an empty last bag a place to start.
    rows = embeddings.take(np.append(bags.tokens, 0), 0)
    embedded: Numbers = np.add.reduceat(rows, bags.starts) * bag_scales(bags)
    return embedded


def _totals(values: Numbers, peer_order: Indices) -> Numbers:
    """Return the running totals of the rows in page order, continued through the same rows in peer order."""
    precision = np.float32 if len(values) < _DOUBLE_PRECISION_FROM else np.float64
    totals = np.zeros((2 * len(values) + 1, values.shape[1]), precision)
    np.concatenate([values, values.take(peer_order, 0)]).cumsum(0, precision, totals[1:])
    return totals


def _context_ranges(inputs: ModelInputs) -> ContextRanges:
    ranges = inputs.contexts.astype(np.intp)
    ranges[:, :, PEER_CONTEXT] += len(inputs.masses)
    firsts, ends = ranges
    totals = _totals(inputs.masses[:, None], inputs.peer_order)
    masses = totals.take(ends, 0) - totals.take(firsts, 0)
    return ContextRanges(firsts, ends, (1 / (masses + 1)).astype(np.float32))

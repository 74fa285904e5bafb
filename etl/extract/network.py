"""The network that scores paragraphs.

Each paragraph starts from its features, its words and the names of the elements around it. Then, layer by layer, it
reads the mean state of its contexts: its neighbours, its containers, and the paragraphs that share its path. A context
is a range, so all of them together cost two running totals, however large the page.
"""

from dataclasses import dataclass, field

import numpy as np

from etl.extract.features.inputs import CONTEXTS, REACHES, Bags, Inputs, spread
from etl.records.arrays import Indices, Numbers

Weights = dict[str, Numbers]
PAGE_TYPES = ("article", "forum", "product", "collection", "listing", "documentation", "service")
LAYERS = 3
_SLICE = 2048  # paragraphs at a time, to bound the memory of a very long page


@dataclass(slots=True)
class Contexts:
    """Rows of the running totals in page order and then in peer order, and what turns their difference into a mean."""

    firsts: Indices
    ends: Indices
    scales: Numbers


@dataclass(slots=True)
class Pass:
    """The results of a forward pass, and the steps on the way, which training needs."""

    contexts: Contexts
    layer_inputs: list[Numbers] = field(default_factory=list)
    activations: list[Numbers] = field(default_factory=list)
    state: Numbers = field(init=False)
    logits: Numbers = field(init=False)  # paragraph by (is body, then a vote for each page type)


def forward(weights: Weights, inputs: Inputs, dropout: list[Numbers] | None = None) -> Pass:
    """The tokens of `inputs` are rows of the embeddings, and its features are standardised.

    Training gives `dropout`, a factor for each activation, and only then are the steps kept.
    """
    trace = Pass(_contexts(inputs))
    for layer in range(LAYERS + 1):
        layer_input = _with_contexts(weights[f"message{layer}"], inputs, trace) if layer else _embedded(weights, inputs)
        activation = layer_input @ weights[f"layer{layer}"]
        activation += weights[f"bias{layer}"]
        np.maximum(activation, 0, out=activation)
        if dropout:
            activation *= dropout[layer]
            trace.layer_inputs.append(layer_input)
            trace.activations.append(activation)
        del layer_input
        trace.state = trace.state + activation if layer else activation
    trace.logits = trace.state @ weights["output"] + weights["bias"]
    return trace


def _embedded(weights: Weights, inputs: Inputs) -> Numbers:
    labels = _embed(weights["labels"], inputs.labels).take(inputs.element_labels, 0)
    labels *= inputs.element_reaches.repeat(labels.shape[1] // REACHES, 1)
    names = spread(labels, inputs.element_ranges, len(inputs.masses))
    return np.concatenate([inputs.features, _embed(weights["words"], inputs.words), names], 1)


def _with_contexts(message: Numbers, inputs: Inputs, trace: Pass) -> Numbers:
    """Each paragraph's state, and then the mean message of each of its contexts."""
    (count, width), contexts = trace.state.shape, trace.contexts
    totals = _totals(trace.state @ message * inputs.masses[:, None], inputs.peer_order)
    joined = np.empty((count, width + CONTEXTS * message.shape[1]), np.float32)
    joined[:, :width] = trace.state
    for start in range(0, count, _SLICE):
        rows = slice(start, start + _SLICE)
        means = totals.take(contexts.ends[rows], 0)
        means -= totals.take(contexts.firsts[rows], 0)
        means *= contexts.scales[rows]
        joined[rows, width:] = means.reshape(len(means), -1)
    return joined


def sigmoid(logits: Numbers) -> Numbers:
    probabilities: Numbers = 0.5 + 0.5 * np.tanh(logits / 2)
    return probabilities


def bag_scales(bags: Bags) -> Numbers:
    scales: Numbers = ((bags.sizes > 0) / np.sqrt(np.maximum(bags.sizes, 1))).astype(np.float32)[:, None]
    return scales


def _embed(embeddings: Numbers, bags: Bags) -> Numbers:
    rows = embeddings.take(np.append(bags.tokens, 0), 0)  # row 0, for unknown tokens, is zero
    embedded: Numbers = np.add.reduceat(rows, bags.sizes.cumsum() - bags.sizes) * bag_scales(bags)
    return embedded


def _totals(values: Numbers, peer_order: Indices) -> Numbers:
    """Single precision would blur a neighbour's state on a very long page."""
    totals = np.zeros((2 * len(values) + 1, values.shape[1]), np.float32 if len(values) < 5000 else np.float64)
    np.concatenate([values, values.take(peer_order, 0)]).cumsum(0, totals.dtype, totals[1:])
    return totals


def _contexts(inputs: Inputs) -> Contexts:
    firsts, ends = ranges = inputs.contexts.astype(np.intp)
    ranges[:, :, -1] += len(inputs.masses)
    totals = _totals(inputs.masses[:, None], inputs.peer_order)
    return Contexts(firsts, ends, (1 / (totals.take(ends, 0) - totals.take(firsts, 0) + 1)).astype(np.float32))

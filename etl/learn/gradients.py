"""The loss of a batch, and its gradient: `forward`, run backwards."""

import numpy as np
from scipy.sparse import csc_array

from etl.extract.features.inputs import ModelInputs, TokenBags
from etl.extract.network import LAYERS, ForwardPass, Weights, bag_scales, sigmoid
from etl.learn.batches import Batch
from etl.records.arrays import Indices, Numbers, running_total

F1_WEIGHT = 0.5
TYPE_WEIGHT = 0.05


def loss_and_slopes(batch: Batch, logits: Numbers) -> tuple[float, Numbers]:
    """Cross-entropy of the paragraphs and of the page type, less the word F1 that the probabilities would score."""
    loss, slopes = 0.0, np.zeros_like(logits)
    for example, start, end in zip(batch.examples, batch.bounds, batch.bounds[1:], strict=False):
        scores, targets = logits[start:end, 0], example.targets
        probabilities = sigmoid(scores)
        loss += example.weights @ (np.logaddexp(0, scores) - targets * scores)
        slopes[start:end, 0] = example.weights * (probabilities - targets)
        if example.true_words:
            words = example.inputs.word_counts
            both = words @ (probabilities + targets) + 1
            f1 = 2 * words @ (probabilities * targets) / both
            loss += F1_WEIGHT * (1 - f1)
            slopes[start:end, 0] -= F1_WEIGHT * words * (2 * targets - f1) / both * probabilities * (1 - probabilities)
        if example.page_type is not None:
            shares = example.inputs.masses / example.inputs.masses.sum()
            votes = shares @ logits[start:end, 1:]
            errors = np.exp(votes - np.logaddexp.reduce(votes))
            loss -= TYPE_WEIGHT * np.log(errors[example.page_type] + 1e-30)
            errors[example.page_type] -= 1
            slopes[start:end, 1:] = TYPE_WEIGHT * np.outer(shares, errors)
    return loss, slopes


def backward(
    weights: Weights, inputs: ModelInputs, trace: ForwardPass, slopes: Numbers, kept_share: float = 1
) -> Weights:
    """`kept_share` is the share of activations that dropout left."""
    count, width = trace.state.shape
    gradients = {"output": trace.state.T @ slopes, "bias": slopes.sum(0)}
    state = slopes @ weights["output"].T
    scales = trace.contexts.scales.ravel()
    to_totals = _scatter(
        np.stack([trace.contexts.ends, trace.contexts.firsts], -1), np.stack([scales, -scales], -1), 2 * count + 1
    )
    for layer in range(LAYERS, -1, -1):
        before_relu = state * (trace.activations[layer] > 0)
        before_relu /= kept_share
        gradients[f"layer{layer}"] = trace.layer_inputs[layer].T @ before_relu
        gradients[f"bias{layer}"] = before_relu.sum(0)
        if layer:
            matrix = weights[f"layer{layer}"]
            totals = to_totals @ (before_relu @ matrix[width:].T).reshape(len(scales), -1)
            values = -totals[:-1].cumsum(0)  # all rows sum to zero, so this is the sum of those that follow
            messages = values[:count]
            messages[inputs.peer_order] += values[count:]
            messages *= inputs.masses[:, None]
            gradients[f"message{layer}"] = trace.layer_inputs[layer][:, :width].T @ messages
            state += before_relu @ matrix[:width].T + messages @ weights[f"message{layer}"].T

    embedded = before_relu @ weights["layer0"][inputs.features.shape[1] :].T
    words, names = np.split(embedded, [weights["words"].shape[1]], 1)
    totals = running_total(names).astype(np.float32)
    elements = totals.take(inputs.element_ranges[:, 1], 0) - totals.take(inputs.element_ranges[:, 0], 0)
    elements *= inputs.element_reaches.repeat(names.shape[1] // inputs.element_reaches.shape[1], 1)
    labels = (
        _scatter(inputs.element_labels[:, None], np.ones(len(elements), np.float32), len(inputs.labels.sizes))
        @ elements
    )
    gradients["words"] = _unembed(words, inputs.words, len(weights["words"]))
    gradients["labels"] = _unembed(labels, inputs.labels, len(weights["labels"]))
    return gradients


def _scatter(rows: Indices, factors: Numbers, height: int) -> csc_array:
    """The matrix that adds each row of what it multiplies to the rows named along the last axis of `rows`."""
    columns = np.arange(0, rows.size + 1, rows.shape[-1])
    return csc_array((factors.ravel(), rows.ravel(), columns), (height, len(columns) - 1))


def _unembed(slopes: Numbers, bags: TokenBags, rows: int) -> Numbers:
    known = (bags.tokens > 0).astype(np.float32)
    members = csc_array((known, bags.tokens, running_total(bags.sizes)), (rows, len(bags.sizes)))
    gradient: Numbers = members @ (slopes * bag_scales(bags))
    return gradient

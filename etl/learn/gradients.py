"""The loss of a mini-batch, and its gradient by backpropagation through `network.forward`."""

import numpy as np
from scipy.sparse import csc_array

from etl.extract.features.inputs import REACHES, ModelInputs, TokenBags
from etl.extract.network import BODY_LOGIT, LAYERS, TYPE_LOGITS, ForwardPass, Weights, bag_scales, sigmoid, softmax
from etl.learn.batches import MiniBatch
from etl.learn.dataset import Example
from etl.records.arrays import Indices, Numbers, running_total

# Of the other losses, beside the paragraphs' cross-entropy.
_F1_WEIGHT = 0.5
_TYPE_WEIGHT = 0.05
_EPSILON = 1e-30  # keeps a logarithm finite


def loss_and_gradient(batch: MiniBatch, logits: Numbers) -> tuple[float, Numbers]:
    """Return the sum of the examples' losses, and its gradient with respect to the logits."""
    total, gradient = 0.0, np.zeros_like(logits)
    for example, start, end in zip(batch.examples, batch.bounds, batch.bounds[1:], strict=False):
        body, types = (slice(start, end), BODY_LOGIT), (slice(start, end), TYPE_LOGITS)
        loss, gradient[body] = _cross_entropy(example, logits[body])
        total += loss
        if example.true_words:
            loss, f1_gradient = _soft_f1_loss(example, logits[body])
            gradient[body] += f1_gradient
            total += loss
        if example.page_type is not None:
            loss, gradient[types] = _page_type_loss(example.inputs.masses, example.page_type, logits[types])
            total += loss
    return total, gradient


def _cross_entropy(example: Example, logits: Numbers) -> tuple[float, Numbers]:
    loss = example.weights @ (np.logaddexp(0, logits) - example.targets * logits)
    return float(loss), example.weights * (sigmoid(logits) - example.targets)


def _soft_f1_loss(example: Example, logits: Numbers) -> tuple[float, Numbers]:
    """The loss is what the probabilities lack of a word F1 of 1."""
    words, targets, probabilities = example.inputs.word_counts, example.targets, sigmoid(logits)
    both_sizes = words @ (probabilities + targets) + 1
    f1 = 2 * words @ (probabilities * targets) / both_sizes
    by_probability = -_F1_WEIGHT * words * (2 * targets - f1) / both_sizes
    return _F1_WEIGHT * (1 - f1), by_probability * probabilities * (1 - probabilities)


def _page_type_loss(masses: Numbers, page_type: int, logits: Numbers) -> tuple[float, Numbers]:
    """The loss is the cross-entropy of the paragraphs' mean vote."""
    shares = masses / masses.sum()
    probabilities = softmax(shares @ logits)
    loss = -_TYPE_WEIGHT * np.log(probabilities[page_type] + _EPSILON)
    errors = probabilities.copy()
    errors[page_type] -= 1
    return loss, _TYPE_WEIGHT * np.outer(shares, errors)


def backward(
    weights: Weights, inputs: ModelInputs, trace: ForwardPass, logit_gradient: Numbers, keep_probability: float = 1
) -> Weights:
    """Return the gradient of each of the weights. `keep_probability` is that of the forward pass's dropout.

    A variable `d_x` is the gradient of the loss with respect to the forward pass's x.
    """
    count, width = trace.state.shape
    gradients = {"output": trace.state.T @ logit_gradient, "bias": logit_gradient.sum(0)}
    d_state = logit_gradient @ weights["output"].T
    # A context's mean is the scaled difference of two rows of the running totals.
    scales = trace.contexts.scales.ravel()
    rows = np.stack([trace.contexts.ends, trace.contexts.firsts], -1)
    means_to_totals = _scatter(rows, np.stack([scales, -scales], -1), 2 * count + 1)

    for layer in reversed(range(LAYERS + 1)):
        layer_input, matrix = trace.layer_inputs[layer], weights[f"layer{layer}"]
        d_linear = d_state * (trace.activations[layer] > 0)  # through dropout and the ReLU
        d_linear /= keep_probability
        gradients[f"layer{layer}"] = layer_input.T @ d_linear
        gradients[f"bias{layer}"] = d_linear.sum(0)
        if layer == 0:
            d_embedded = d_linear @ matrix[inputs.features.shape[1] :].T
            gradients |= _embedding_gradients(weights, inputs, d_embedded)
        else:
            d_means = (d_linear @ matrix[width:].T).reshape(len(scales), -1)
            d_messages = _message_gradient(inputs, means_to_totals @ d_means)
            gradients[f"message{layer}"] = layer_input[:, :width].T @ d_messages
            d_state += d_linear @ matrix[:width].T + d_messages @ weights[f"message{layer}"].T
    return gradients


def _message_gradient(inputs: ModelInputs, d_totals: Numbers) -> Numbers:
    """Return the gradient of each paragraph's message, which is in the totals in page order and in peer order."""
    count = len(inputs.masses)
    d_values = -d_totals[:-1].cumsum(0)  # all rows sum to zero, so this is the sum of those that follow
    d_messages: Numbers = d_values[:count]
    d_messages[inputs.peer_order] += d_values[count:]
    d_messages *= inputs.masses[:, None]
    return d_messages


def _embedding_gradients(weights: Weights, inputs: ModelInputs, d_embedded: Numbers) -> Weights:
    d_words, d_names = np.split(d_embedded, [weights["words"].shape[1]], 1)
    totals = running_total(d_names).astype(np.float32)
    firsts, ends = inputs.element_ranges.T
    d_elements = totals.take(ends, 0) - totals.take(firsts, 0)
    d_elements *= inputs.element_reaches.repeat(d_names.shape[1] // REACHES, 1)
    ones = np.ones(len(d_elements), np.float32)
    d_labels = _scatter(inputs.element_labels[:, None], ones, len(inputs.labels.sizes)) @ d_elements
    return {
        "words": _table_gradient(d_words, inputs.words, len(weights["words"])),
        "labels": _table_gradient(d_labels, inputs.labels, len(weights["labels"])),
    }


def _scatter(rows: Indices, factors: Numbers, height: int) -> csc_array:
    """Return the matrix that adds each row of what it multiplies to the rows named along the last axis of `rows`."""
    columns = np.arange(0, rows.size + 1, rows.shape[-1])
    return csc_array((factors.ravel(), rows.ravel(), columns), (height, len(columns) - 1))


def _table_gradient(d_bags: Numbers, bags: TokenBags, rows: int) -> Numbers:
    """Return the gradient of a table of embeddings. Row 0, for unknown tokens, gets none and so stays zero."""
    known = (bags.tokens > 0).astype(np.float32)
    members = csc_array((known, bags.tokens, running_total(bags.sizes)), (rows, len(bags.sizes)))
    gradient: Numbers = members @ (d_bags * bag_scales(bags))
    return gradient

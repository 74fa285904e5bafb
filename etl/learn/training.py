"""Training one network, or the forest."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from etl.extract.features.inputs import CONTEXTS, REACHES
from etl.extract.model import InputEncoder
from etl.extract.network import LAYERS, PAGE_TYPES, Weights, forward
from etl.forest import Forest
from etl.learn.batches import batch_of
from etl.learn.boosting import Growth, grow_forest
from etl.learn.examples import Example
from etl.learn.gradients import backward, loss_and_slopes
from etl.learn.lessons import Lesson
from etl.learn.optimiser import Optimiser
from etl.records.arrays import Numbers

WIDTH, MESSAGE_WIDTH, WORD_WIDTH, NAME_WIDTH = 64, 12, 16, 8
BATCH_PAGES = 8
KEPT_SHARE = 0.9
VARIANT_SHARE = 0.2
LONG_PAGE = 350  # paragraphs; a longer page costs more than it teaches, and is seen less often
FEWEST_SITES = 5  # a token that fewer sites use gets no embedding
MOST_TOKENS = 20_000
GROWTH = Growth(trees=400, levels=6, questions=128, share=0.15, rate=0.13)
_FOREST_CASES = 100  # paragraphs drawn from a page, about


def fit_encoding(lessons: list[Lesson]) -> InputEncoder:
    pages = [lesson.versions[0].inputs for lesson in lessons]
    sample = np.concatenate([page.features[:: 1 + len(page.features) // 60] for page in pages], dtype=np.float32)
    by_site = defaultdict(list)
    for lesson, page in zip(lessons, pages, strict=True):
        by_site[lesson.site].append(page)
    return InputEncoder(
        means=sample.mean(0),
        scales=1 / np.maximum(sample.std(0), 0.15),
        words=_widespread([[page.words.tokens for page in site] for site in by_site.values()]),
        labels=_widespread([[page.labels.tokens for page in site] for site in by_site.values()]),
    )


def train_network(
    lessons: list[Lesson], encoding: InputEncoder, epochs: int, seed: int, advance: Callable[[], object] = lambda: None
) -> Weights:
    random = np.random.default_rng(seed)
    weights = initial_weights(encoding, random)
    optimiser = Optimiser(weights)
    noise = ((random.random((4096, WIDTH)) < KEPT_SHARE) / KEPT_SHARE).astype(np.float32)
    frequencies = np.minimum(np.sqrt([LONG_PAGE / len(lesson.versions[0].targets) for lesson in lessons]), 1)
    for epoch in range(epochs):
        repeats = (frequencies + random.random(len(lessons))).astype(int)
        order = random.permutation(np.arange(len(lessons)).repeat(repeats))
        for start in range(0, len(order), BATCH_PAGES):
            chosen = [_version(lessons[number], random) for number in order[start : start + BATCH_PAGES]]
            batch = batch_of(chosen, encoding, random)
            dropout = list(noise.take(random.integers(len(noise), size=(LAYERS + 1, batch.bounds[-1])), 0))
            trace = forward(weights, batch.inputs, dropout)
            slopes = loss_and_slopes(batch, trace.logits)[1]
            done = (epoch + start / len(order)) / epochs
            optimiser.step(backward(weights, batch.inputs, trace, slopes, KEPT_SHARE), min(0.1 + 30 * done, 1 - done))
        advance()
    return weights


def train_forest(lessons: list[Lesson]) -> Forest:
    """On a sample of the paragraphs, drawn by what a wrong answer costs."""
    random, cases = np.random.default_rng(0), []
    for lesson in lessons:
        shares = [(version, 1 / len(lesson.versions)) for version in lesson.versions]
        for example, share in shares + ([(lesson.variant, VARIANT_SHARE)] if lesson.variant else []):
            weights = example.weights * share * _FOREST_CASES
            drawn = random.random(len(weights)) < weights
            cases.append((example.inputs.features[drawn], example.targets[drawn], np.maximum(weights[drawn], 1)))
    features, targets, weights = map(np.concatenate, zip(*cases, strict=True))
    return grow_forest(np.ascontiguousarray(features.T, np.float32), targets, weights, GROWTH)


def initial_weights(encoding: InputEncoder, random: np.random.Generator) -> Weights:
    def matrix(rows: int, columns: int, gain: float) -> Numbers:
        return random.normal(0, gain / rows**0.5, (rows, columns))

    weights = {
        "words": np.zeros((len(encoding.words) + 1, WORD_WIDTH)),
        "labels": np.zeros((len(encoding.labels) + 1, NAME_WIDTH * REACHES)),
        "layer0": matrix(len(encoding.means) + WORD_WIDTH + NAME_WIDTH * REACHES, WIDTH, 1),
        "output": matrix(WIDTH, 1 + len(PAGE_TYPES), 0.3),
        "bias": np.zeros(1 + len(PAGE_TYPES)),
    }
    weights |= {f"bias{layer}": np.zeros(WIDTH) for layer in range(LAYERS + 1)}
    for layer in range(1, LAYERS + 1):
        weights[f"message{layer}"] = matrix(WIDTH, MESSAGE_WIDTH, 1)
        weights[f"layer{layer}"] = matrix(WIDTH + CONTEXTS * MESSAGE_WIDTH, WIDTH, 0.5)
    return {name: values.astype(np.float32) for name, values in weights.items()}


def _widespread(sites: list[list[Numbers]]) -> Numbers:
    tokens, uses = np.unique(np.concatenate([np.unique(np.concatenate(site)) for site in sites]), return_counts=True)
    commonest = (-uses).argsort(kind="stable")[: min((uses >= FEWEST_SITES).sum(), MOST_TOKENS)]
    return tokens[commonest].astype(np.int32)


def _version(lesson: Lesson, random: np.random.Generator) -> Example:
    if lesson.variant and random.random() < VARIANT_SHARE:
        return lesson.variant
    return lesson.versions[random.integers(len(lesson.versions))]

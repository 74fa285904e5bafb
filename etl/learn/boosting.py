"""Growing a forest by gradient boosting."""

from dataclasses import dataclass

import numpy as np

from etl.extract.network import sigmoid
from etl.forest import Forest
from etl.records.arrays import Numbers

_PRIOR_CASES = 10  # a leaf with few cases stays near 0


@dataclass(frozen=True, slots=True)
class Growth:
    trees: int
    levels: int
    questions: int  # drawn at random for each tree; with few pages that generalises better than the best of all
    share: float  # of the cases that each tree sees
    rate: float


def grow_forest(features: Numbers, targets: Numbers, weights: Numbers, growth: Growth, seed: int = 0) -> Forest:
    """`features` has a row for each feature and a column for each case; `targets` are from 0 to 1."""
    random, weights = np.random.default_rng(seed), weights / weights.mean()
    by_case, log_odds, trees = np.ascontiguousarray(features.T), np.zeros(len(targets)), []
    chances = weights / weights.sum()
    for _ in range(growth.trees):
        seen = (random.random(len(targets)) < growth.share).nonzero()[0]
        belief = sigmoid(log_odds[seen])
        slopes = np.column_stack([targets[seen] - belief, belief * (1 - belief)]) * weights[seen, None]
        asked = random.integers(len(features), size=growth.questions)
        examples = random.choice(len(targets), growth.questions, p=chances)
        # The offset keeps a threshold clear of the values themselves, whose last bit differs between machines.
        limits = (features[asked, examples].astype(float) + 0.0005).round(4).astype(np.float32)
        chosen, leaves = _tree((by_case[seen].take(asked, 1) > limits).T.astype(np.float32), slopes, growth)
        tree = Forest(asked[chosen, None], limits[chosen, None], leaves[None])
        log_odds += tree.log_odds(features)
        trees.append((asked[chosen], limits[chosen], leaves))
    asked, limits, leaves = map(np.array, zip(*trees, strict=True))
    return Forest(asked.T, limits.T, leaves)


def _tree(answers: Numbers, slopes: Numbers, growth: Growth) -> tuple[list[int], Numbers]:
    """The best question for each level, and the leaves. `slopes` are each case's gradient and curvature."""
    cases, reached, chosen = np.arange(len(slopes)), np.zeros(len(slopes), np.intp), []
    for level in range(growth.levels):
        by_leaf = np.zeros((len(slopes), 1 << level, 2), np.float32)
        by_leaf[cases, reached] = slopes
        yes = (answers @ by_leaf.reshape(len(slopes), 2 << level)).reshape(len(answers), -1, 2)
        gains = sum(side[..., 0] ** 2 / (side[..., 1] + _PRIOR_CASES) for side in (yes, by_leaf.sum(axis=0) - yes))
        chosen.append(int(np.sum(gains, axis=1).argmax()))
        reached = 2 * reached + answers[chosen[-1]].astype(np.intp)
    gradient, curvature = (np.bincount(reached, column, 1 << growth.levels) for column in slopes.T)
    return chosen, (growth.rate * gradient / (curvature + _PRIOR_CASES)).round(4).astype(np.float32)

"""Boosted oblivious trees. All nodes on a level of a tree ask the same question, so a forest is three small arrays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from etl.records.layout import Floats

_ANSWERS_AT_ONCE = 2**19  # so that they stay in the cache


@dataclass(frozen=True, slots=True)
class Forest:
    features: NDArray[np.intp]  # per level and tree: which feature is asked about
    thresholds: Floats  # per level and tree
    leaves: Floats  # per tree, by the answers as bits with the first level highest

    def log_odds(self, features: Floats) -> Floats:
        """Return each case's sum of the leaves that it reaches. `features` has a column for each case."""
        first_leaves = np.arange(0, self.leaves.size, self.leaves.shape[1])[:, None]
        scores = np.empty(features.shape[1], np.float32)
        step = _ANSWERS_AT_ONCE // self.features.size + 1
        for first in range(0, len(scores), step):
            cases = slice(first, first + step)
            answers = (features[self.features, cases] > self.thresholds[..., None]).view(np.uint8)
            reached = answers[0]
            for answer in answers[1:]:
                reached = reached + reached + answer  # shifts the answer in as the lowest bit
            scores[cases] = self.leaves.take(first_leaves + reached).sum(axis=0)
        return scores

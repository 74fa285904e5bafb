"""Boosted oblivious trees. All nodes on a level of a tree ask the same question, so a forest is three small arrays."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from etl.records.layout import Floats
from etl.segment.blocks import Indices

MODELS = Path(__file__).parents[1] / "models"
_ROWS_AT_ONCE = 2048


@dataclass(frozen=True, slots=True)
class Forest:
    features: Indices  # per level and tree: which feature is asked about
    thresholds: Floats  # per level and tree
    leaves: Floats  # per tree, by the answers as bits with the first level highest

    def log_odds(self, features: Floats) -> Floats:
        """`features` has a row for each feature and a column for each case."""
        starts = np.arange(0, self.leaves.size, self.leaves.shape[1])[:, None]
        scores = np.empty(features.shape[1], np.float32)
        for first in range(0, len(scores), _ROWS_AT_ONCE):
            part = slice(first, first + _ROWS_AT_ONCE)
            answers = (features[self.features, part] > self.thresholds[..., None]).view(np.uint8)
            reached = answers[0]
            for answer in answers[1:]:
                reached = reached + reached + answer
            scores[part] = self.leaves.take(starts + reached).sum(axis=0)
        return scores


@cache
def load_forest(name: str) -> Forest:
    stored = json.loads((MODELS / f"{name}.json").read_bytes())
    return Forest(
        np.array(stored["features"]), np.array(stored["thresholds"], np.float32), np.array(stored["leaves"], np.float32)
    )

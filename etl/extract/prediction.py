"""What the model says of a page, and what follows from it: the best body, and an estimate of its F1."""

from dataclasses import dataclass

import numpy as np

from etl.extract.network import PAGE_TYPES, sigmoid
from etl.extract.tree import Mask, Numbers

# On these pages short lines and lists of links are content more often than the model thinks.
_LOOSE_TYPES, _LENIENCE = ("documentation", "listing", "service"), 0.6
UNCALIBRATED = np.array([0.0, 1.0, 0.0, 0.0, 0.0])  # the confidence is then the expected F1


@dataclass(slots=True)
class Prediction:
    probabilities: Numbers  # that each paragraph is body
    type_votes: Numbers  # log-odds of the page types
    words: Numbers  # in each paragraph

    @property
    def page_type(self) -> str:
        return PAGE_TYPES[int(self.type_votes.argmax())]

    def best_choice(self) -> Mask:
        """The likeliest paragraphs, as many as give the highest expected F1."""
        chances = self.probabilities ** (_LENIENCE if self.page_type in _LOOSE_TYPES else 1)
        order = (-chances).argsort(kind="stable")
        words = self.words[order] + 0.01
        hits = (chances[order] * words).cumsum()
        kept = np.zeros(len(order), np.bool_)
        kept[order[: (hits / (words.cumsum() + hits[-1])).argmax() + 1]] = True
        return kept

    def signs_of_quality(self, kept: Mask) -> Numbers:
        """What the confidence is computed from."""
        likely, words = self.probabilities * self.words, int(self.words @ kept)
        expected = np.clip(2 * (likely @ kept) / (words + likely.sum() + 1e-9), 0.005, 0.995)
        types = np.exp(self.type_votes - np.logaddexp.reduce(self.type_votes))
        size = np.log1p(min(words, 2000)) - 6
        return np.array([1, np.log(expected / (1 - expected)), size, words / (self.words.sum() + 1), types[0]])

    def confidence(self, kept: Mask, calibration: Numbers) -> float:
        return round(float(sigmoid(self.signs_of_quality(kept) @ calibration)), 4) if kept.any() else 0.0

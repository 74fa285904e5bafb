"""What the model says of a page, and what follows from it: the best body, and an estimate of its F1."""

from dataclasses import dataclass

import numpy as np

from etl.extract.network import PAGE_TYPES, sigmoid
from etl.extract.tree import Mask, Numbers

UNCALIBRATED = np.array([0.0, 0.7, 0.0, 0.0, 0.0])

# Outside articles the model doubts too much: always on these types of page, and on others when it is lost.
_LOOSE_TYPES = ("documentation", "listing", "service")
_LOST = 0.5  # expected F1
_LENIENCE = 0.55  # the power that probabilities are then raised to


@dataclass(slots=True)
class Prediction:
    probabilities: Numbers  # that each paragraph is body
    type_votes: Numbers  # log-odds of the page types
    words: Numbers  # in each paragraph

    @property
    def page_type(self) -> str:
        return PAGE_TYPES[int(self.type_votes.argmax())]

    def narrow_to_article(self, story: Mask) -> None:
        self.probabilities *= story
        self.type_votes[PAGE_TYPES.index("article")] = self.type_votes.max() + 1e-3

    def best_choice(self) -> Mask:
        kept = self._likeliest(self.probabilities)
        is_lost = self.page_type != "article" and self._expected_f1(self.probabilities, kept) < _LOST
        return self._likeliest(self.probabilities**_LENIENCE) if is_lost or self.page_type in _LOOSE_TYPES else kept

    def signs_of_quality(self, kept: Mask) -> Numbers:
        """What the confidence is computed from. Faint doubts about many paragraphs say little, so odds are squared."""
        squared, words = self.probabilities**2, int(self.words @ kept)
        expected = np.clip(self._expected_f1(squared / (squared + (1 - self.probabilities) ** 2), kept), 1e-3, 1 - 1e-5)
        types = np.exp(self.type_votes - np.logaddexp.reduce(self.type_votes))
        size = np.log1p(min(words, 2000)) - 6
        return np.array([1, np.log(expected / (1 - expected)), size, words / (self.words.sum() + 1), types[0]])

    def confidence(self, kept: Mask, calibration: Numbers) -> float:
        return round(float(sigmoid(self.signs_of_quality(kept) @ calibration)), 4) if kept.any() else 0.0

    def _likeliest(self, chances: Numbers) -> Mask:
        """The likeliest paragraphs, as many as give the highest expected F1."""
        order = (-chances).argsort(kind="stable")
        words = self.words[order] + 0.01
        hits = (chances[order] * words).cumsum()
        kept = np.zeros(len(order), np.bool_)
        kept[order[: (hits / (words.cumsum() + hits[-1])).argmax() + 1]] = True
        return kept

    def _expected_f1(self, chances: Numbers, kept: Mask) -> float:
        likely = chances * self.words
        return float(2 * (likely @ kept) / (self.words @ kept + likely.sum() + 1e-9))

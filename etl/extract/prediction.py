"""What the model says of a page, and what follows from it: the best body, and an estimate of its F1."""

from dataclasses import dataclass

import numpy as np

from etl.extract.network import PAGE_TYPES, sigmoid
from etl.records.arrays import Mask, Numbers

UNCALIBRATED = np.array([0.0, 0.7, 0.0, 0.0, 0.0])
WRITTEN_TYPES = ("article", "documentation")  # one author's text, not a template filled with items
_NEARLY = 0.1  # probability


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
        """A page has some body. So where even its likeliest text is in doubt, all chances are raised alike."""
        words = self.words * self._likeliest(self.probabilities)
        sureness = (self.probabilities @ words + 1e-9) / (words.sum() + 1e-9)
        return self._likeliest(np.minimum(self.probabilities / sureness, 1))

    def signs_of_quality(self, kept: Mask) -> Numbers:
        """What the confidence is computed from. Faint doubts about many paragraphs say little, so odds are squared."""
        squared = self.probabilities**2
        expected = np.clip(self._expected_f1(squared / (squared + (1 - self.probabilities) ** 2), kept), 1e-3, 1 - 1e-4)
        # A body that is right seldom has holes, or text beside it that was nearly taken.
        passed, words = kept.cumsum(), self.words @ kept + 1
        holes = min(self.words @ (~kept & (passed > 0) & (passed < passed[-1])) / words, 1)
        nearly = self.words @ (~kept & (self.probabilities > _NEARLY)) / words
        types = dict(zip(PAGE_TYPES, np.exp(self.type_votes - np.logaddexp.reduce(self.type_votes)), strict=True))
        written, shop = sum(types[name] for name in WRITTEN_TYPES), types["product"] + types["collection"]
        return np.array([1, np.log(expected / (1 - expected)), np.log(holes + nearly + 0.003), written, shop])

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

"""F1 of extracted texts against labels, pooled as each benchmark pools it."""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from statistics import mean

from etl.learn.truth import Truth
from etl.records.body import WORD


@dataclass(frozen=True, slots=True)
class Counts:
    """Of words, shingles or snippets."""

    right: int
    extra: int
    missed: int

    @property
    def rates(self) -> tuple[float, float]:
        """Precision and recall. An empty text is right where nothing was wanted."""
        if not (self.right or self.extra or self.missed):
            return 1.0, 1.0
        return self.right / max(self.right + self.extra, 1), self.right / max(self.right + self.missed, 1)

    @property
    def f1(self) -> float:
        return _harmonic(*self.rates)


def count(truth: Truth, text: str, metric: str | None = None) -> Counts:
    """By the truth's own metric, unless another is named."""
    if (metric := metric or truth.metric) == "snippets":
        text = " ".join(text.split())
        right, extra = (sum(" ".join(s.split()) in text for s in side) for side in (truth.wanted, truth.unwanted))
        return Counts(right, extra, len(truth.wanted) - right)
    found, wanted = map(_BAGS[metric], (text, truth.text or ""))
    right = (found & wanted).total()
    return Counts(right, found.total() - right, wanted.total() - right)


def pooled(pages: list[Counts], metric: str) -> float:
    if metric == "snippets":
        return Counts(sum(p.right for p in pages), sum(p.extra for p in pages), sum(p.missed for p in pages)).f1
    if metric == "shingles":
        return _harmonic(*map(mean, zip(*(page.rates for page in pages), strict=True)))
    return mean(page.f1 for page in pages)


def score(truths: list[Truth], texts: dict[str, str]) -> tuple[dict[str, float], dict[str, float]]:
    """F1 by kind of page and over `all`, and each page's own. A page that `texts` lacks counts as empty."""
    metric = truths[0].metric
    counts = [count(truth, texts.get(truth.url, "")) for truth in truths]
    table = {
        kind: pooled([page for page, truth in zip(counts, truths, strict=True) if kind in ("all", truth.kind)], metric)
        for kind in sorted({"all", *(truth.kind for truth in truths)})
    }
    if metric == "words":  # a bag of words cannot see scrambled order
        table["(shingles)"] = mean(count(truth, texts.get(truth.url, ""), "shingles").f1 for truth in truths)
    each = {truth.url: page.f1 for truth, page in zip(truths, counts, strict=True)}
    return {kind: round(f1, 4) for kind, f1 in table.items()}, each


def _harmonic(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def _words(text: str) -> Counter[Hashable]:
    return Counter(WORD.findall(text.lower()))


def _shingles(text: str) -> Counter[Hashable]:
    words = WORD.findall(text)
    return Counter(tuple(words[start : start + 4]) for start in range(max(len(words) - 3, bool(words))))


_BAGS: dict[str, Callable[[str], Counter[Hashable]]] = {"words": _words, "shingles": _shingles}

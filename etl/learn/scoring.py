"""F1 of extracted texts against labels, pooled as each benchmark pools it."""

import re
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from statistics import mean

from etl.learn.truth import Truth

# The benchmarks' own tokens, which part a word at a combining mark. With pagecut's words, a score could not be
# compared with the published ones.
_CJK = "\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"[{_CJK}]|[^\W{_CJK}]+")
_SHINGLE_SIZE = 4  # tokens


@dataclass(frozen=True, slots=True)
class MatchCounts:
    """The true positives, false positives and false negatives among words, shingles or snippets."""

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
        return _harmonic_mean(*self.rates)


def count(truth: Truth, text: str, metric: str | None = None) -> MatchCounts:
    """Compare an extracted text with the truth, by the truth's own metric unless another is named."""
    metric = metric or truth.metric
    if metric == "snippets":
        right, extra = _snippets_in(text, truth.wanted), _snippets_in(text, truth.unwanted)
        return MatchCounts(right, extra, len(truth.wanted) - right)
    found, wanted = map(_BAGS[metric], (text, truth.text or ""))
    right = (found & wanted).total()
    return MatchCounts(right, found.total() - right, wanted.total() - right)


def pooled(pages: list[MatchCounts], metric: str) -> float:
    """Return one F1: micro-averaged for snippets, of mean precision and recall for shingles, and else the mean F1."""
    if metric == "snippets":
        return MatchCounts(sum(p.right for p in pages), sum(p.extra for p in pages), sum(p.missed for p in pages)).f1
    if metric == "shingles":
        precisions, recalls = zip(*(page.rates for page in pages), strict=True)
        return _harmonic_mean(mean(precisions), mean(recalls))
    return mean(page.f1 for page in pages)


def score(truths: list[Truth], texts: dict[str, str]) -> tuple[dict[str, float], dict[str, float]]:
    """Return the F1 by kind of page and over `all`, and each page's own. A page that `texts` lacks counts as empty."""
    metric = truths[0].metric
    counts = [count(truth, texts.get(truth.url, "")) for truth in truths]
    table = {}
    for kind in sorted({"all", *(truth.kind for truth in truths)}):
        of_kind = [page for page, truth in zip(counts, truths, strict=True) if kind in ("all", truth.kind)]
        table[kind] = pooled(of_kind, metric)
    if metric == "words":  # a bag of words cannot see scrambled order
        table["(shingles)"] = mean(count(truth, texts.get(truth.url, ""), "shingles").f1 for truth in truths)
    each = {truth.url: page.f1 for truth, page in zip(truths, counts, strict=True)}
    return {kind: round(f1, 4) for kind, f1 in table.items()}, each


def _harmonic_mean(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def _snippets_in(text: str, snippets: list[str]) -> int:
    text = " ".join(text.split())
    return sum(" ".join(snippet.split()) in text for snippet in snippets)


def _words(text: str) -> Counter[Hashable]:
    return Counter(_TOKEN.findall(text.lower()))


def _shingles(text: str) -> Counter[Hashable]:
    """A text that is shorter than a shingle is one."""
    tokens = _TOKEN.findall(text)
    starts = range(max(len(tokens) - _SHINGLE_SIZE + 1, bool(tokens)))
    return Counter(tuple(tokens[start : start + _SHINGLE_SIZE]) for start in starts)


_BAGS: dict[str, Callable[[str], Counter[Hashable]]] = {"words": _words, "shingles": _shingles}

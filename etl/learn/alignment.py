"""From a page's true text to a label for each of its paragraphs."""

from collections import defaultdict

import numpy as np

from etl.extract.page import Page
from etl.records.arrays import Mask, Numbers, running_total
from etl.records.body import WORD

_RUNS = (12, 4)  # words; long runs are matched first, so that a common phrase cannot claim their words
_CANDIDATES = 30


def shares_in_text(page: Page, text: str) -> Numbers:
    """The share of each paragraph's words that the true text uses. Each true word is found in one place at most."""
    paragraphs = [WORD.findall(paragraph.lower()) for paragraph in page.paragraphs.texts]
    counts = np.array([len(words) for words in paragraphs])
    bounds = running_total(counts)
    tiling = _Tiling([word for words in paragraphs for word in words], WORD.findall(text.lower()))
    hidden = page.paragraphs.hidden.repeat(counts).tolist()
    for length in _RUNS:
        tiling.match_runs(length, hidden)
    tiling.match_whole(paragraphs, bounds.tolist(), {tuple(WORD.findall(line)) for line in text.lower().splitlines()})
    used = running_total(np.array(tiling.used, np.bool_))
    shares: Numbers = np.diff(used[bounds]) / np.maximum(counts, 1)
    return shares


class _Tiling:
    def __init__(self, page: list[str], truth: list[str]) -> None:
        self._page, self._truth = page, truth
        self.used = [False] * len(page)
        self._places = [-1] * len(truth)  # where on the page each true word was found

    def match_runs(self, length: int, hidden: list[bool]) -> None:
        starts = defaultdict(list)
        for start, run in enumerate(zip(*(self._page[n:] for n in range(length)), strict=False)):
            if not self.used[start]:
                starts[run].append(start)
        position = last = 0
        while position < len(self._truth):
            if self._places[position] >= 0:
                last = self._places[position]
            elif found := starts.get(tuple(self._truth[position : position + length])):
                near = sorted(found, key=lambda start: _distance(last, start))[:_CANDIDATES]
                start = max(near, key=lambda start: self._extent(position, start) * (1 - 0.3 * hidden[start]))
                if (extent := self._extent(position, start)) >= length:
                    self._claim(position, start, extent)
                    continue
            position += 1

    def match_whole(self, paragraphs: list[list[str]], bounds: list[int], lines: set[tuple[str, ...]]) -> None:
        """Short paragraphs, such as headings and cells: those in their place, or on a true line of their own."""
        starts: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for words, start in zip(paragraphs, bounds, strict=False):
            if 0 < len(words) < _RUNS[-1]:
                starts[tuple(words)].append(start)
        last = next((place for place in self._places if place >= 0), 0)
        for position in range(len(self._truth)):
            for length in range(_RUNS[-1] - 1, 0, -1):
                run = tuple(self._truth[position : position + length])
                if self._places[position] >= 0 or run not in starts:
                    continue
                free = [start for start in starts[run] if self._extent(position, start) >= len(run)]
                start = min(free, key=lambda start: _distance(last, start), default=-1)
                if start >= 0 and (run in lines or abs(start - last) < 60):
                    self._claim(position, start, len(run))
            last = self._places[position] if self._places[position] >= 0 else last

    def _extent(self, position: int, start: int) -> int:
        extent, most = 0, min(len(self._truth) - position, len(self._page) - start)
        while (
            extent < most
            and self._truth[position + extent] == self._page[start + extent]
            and self._places[position + extent] < 0
            and not self.used[start + extent]
        ):
            extent += 1
        return extent

    def _claim(self, position: int, start: int, extent: int) -> None:
        self._places[position : position + extent] = range(start, start + extent)
        self.used[start : start + extent] = [True] * extent


def _distance(last: int, start: int) -> int:
    """Text mostly runs forwards."""
    return start - last if start >= last else 3 * (last - start)


def holding(page: Page, snippets: list[str]) -> list[Mask]:
    """For each snippet that is on the page, the paragraphs where it is."""
    texts = [" ".join(text.split()) for text in page.paragraphs.texts]
    whole, bounds = " ".join(texts), running_total(np.array([len(text) + 1 for text in texts]))
    found = []
    for snippet in filter(None, (" ".join(snippet.split()) for snippet in snippets)):
        places, at = np.zeros(len(texts), np.bool_), whole.find(snippet)
        while at >= 0:
            places[bounds.searchsorted(at, "right") - 1 : bounds.searchsorted(at + len(snippet))] = True
            at = whole.find(snippet, at + len(snippet))
        found += [places] if places.any() else []
    return found

"""A body cut into passages for a search index: at its headings, and then between paragraphs."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, count
from typing import Any
from zlib import crc32

from more_itertools import map_reduce

from etl.export.units import Unit, pieces_of, units_of
from etl.keys import key_of
from etl.records.body import join_paragraphs

USUAL_WORDS = 300
# A passage that does not end its section has between these shares of the words that were asked for.
_SHORTEST, _LONGEST = 0.75, 1.2
_LARGEST_UNIT = 1.5  # a larger code block, table, list or paragraph is split


@dataclass(frozen=True, slots=True)
class SearchPassage:
    chunk_id: str
    position: int
    anchor: str | None
    headings: list[str]  # from the title down
    text: str
    markdown: str
    word_count: int


def passages_of_body(
    url_key: str, text: str, markdown: str, stored_headings: Sequence[Mapping[str, Any]], words: int
) -> Iterator[SearchPassage]:
    """A passage's id depends only on its page's URL and its own text."""
    copies: Counter[str] = Counter()
    positions = count()
    for section, headings, anchor in _sections(units_of(text, markdown), stored_headings):
        small = [piece for unit in section for piece in _within_limit(unit, words)]
        for units in _cut(small, words):
            plain = join_paragraphs(unit.text for unit in units if unit.text)
            chunk_id = key_of(f"{url_key} {copies[plain]} {plain}").hex
            marked = join_paragraphs(unit.markdown for unit in units)
            yield SearchPassage(
                chunk_id, next(positions), anchor, headings, plain, marked, sum(unit.words for unit in units)
            )
            copies[plain] += 1


def _sections(
    units: Iterator[Unit], stored_headings: Sequence[Mapping[str, Any]]
) -> Iterator[tuple[list[Unit], list[str], str | None]]:
    """Each with the headings above it and its anchor. A heading without text of its own joins the next section."""
    stored = map_reduce(reversed(stored_headings), lambda heading: _letters(heading["text"]))
    path: list[tuple[int, str, str | None]] = []
    section: list[Unit] = []

    def finished() -> tuple[list[Unit], list[str], str | None]:
        anchors = (anchor for _, _, anchor in reversed(path) if anchor)
        return section, [heading for _, heading, _ in path], next(anchors, None)

    for unit in units:
        if unit.level:
            if any(not each.level for each in section):
                yield finished()
                section = []
            alike = stored.get(_letters(unit.heading))
            own: Mapping[str, Any] = alike.pop() if alike else {"text": unit.heading, "anchor": None}
            path = [*(above for above in path if above[0] < unit.level), (unit.level, own["text"], own["anchor"])]
        section.append(unit)
    if any(unit.text for unit in section):
        yield finished()


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text)


def _within_limit(unit: Unit, words: int) -> list[Unit]:
    return pieces_of(unit, words) if unit.words > _LARGEST_UNIT * words and not unit.level else [unit]


def _cut(units: list[Unit], words: int) -> Iterator[list[Unit]]:
    """Among the places that give a good length, a hash of the text picks. So an edit seldom moves the later cuts."""
    totals = [0, *accumulate(unit.words for unit in units)]
    start = 0
    while totals[-1] - totals[start] > _LONGEST * words:
        ends: list[int] = []
        for end in range(start + 1, len(units)):
            if ends and totals[end] - totals[start] > _LONGEST * words:
                break
            if not units[end - 1].level:
                ends.append(end)
        if not ends:
            break
        good = [end for end in ends if totals[end] - totals[start] >= _SHORTEST * words] or ends[-1:]
        end = min(good, key=lambda end: crc32(units[end].text.encode()))
        yield units[start:end]
        start = end
    yield units[start:]

"""The edges of a body: the only places where a paragraph that a site repeats is taken for its furniture.

An edge reaches inwards until the first thing that is content by its form, however often a site repeats it.
"""

import re
from collections.abc import Container, Iterable
from dataclasses import dataclass
from itertools import takewhile

from etl.clean.markdown import has_quote_table_or_code, is_only_links, opening_heading, own_paragraphs
from etl.clean.stamps import is_stamp
from etl.records.body import split_paragraphs

_DEEPEST = 30  # paragraphs from either end
_SHORTEST = 8  # characters; "Yes" and "1." recur in honest text

_NOTE_LABELS = (
    "warning|caution|danger|attention|important|note|tip|stability|deprecated|experimental|availability"
    "|warnung|achtung|vorsicht|hinweis|avertissement|remarque|advertencia|atención|nota|attenzione"
    "|внимание|примечание|警告|注意"
)
_BARE_LABEL = re.compile(rf"\W*(?:{_NOTE_LABELS})\W*", re.IGNORECASE)
_NOTE = re.compile(
    rf"\W*(?:(?:{_NOTE_LABELS})\s*[:：!.–—\n-]|(?:new|added|changed|removed|deprecated) (?:in|since)\W+v(?:ersion|\d))",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Edges:
    """A body's paragraphs, and those of each edge by their positions, from the outside inwards."""

    paragraphs: list[str]
    top: dict[int, str]
    bottom: dict[int, str]

    def candidates(self) -> set[str]:
        return {part for part in (*self.top.values(), *self.bottom.values()) if len(part) >= _SHORTEST}

    def furniture(self, boilerplate: Container[str]) -> list[str]:
        """The boilerplate that lies outside the page's own text, and nowhere inside it."""
        outer = {*_outer_run(self.top, boilerplate), *_outer_run(self.bottom, boilerplate)}
        if not outer:
            return []
        inner = {part for position, part in enumerate(self.paragraphs) if position not in outer}
        return [part for part in self.paragraphs if part not in inner]


def edges_of(text: str, markdown: str) -> Edges:
    plain, marked = split_paragraphs(text), own_paragraphs(markdown)

    def edge(positions: range) -> dict[int, str]:
        loose = takewhile(lambda position: not _is_content(plain, marked, position), positions[:_DEEPEST])
        return {position: plain[position] for position in loose}

    below_headline = 1 if opening_heading(marked[0]) else 0
    return Edges(plain, top=edge(range(below_headline, len(plain))), bottom=edge(range(len(plain))[::-1]))


def _outer_run(edge: dict[int, str], boilerplate: Container[str]) -> Iterable[int]:
    """A dateline or a counter differs from page to page, and yet the text has not begun with it."""
    for position, part in edge.items():
        if part in boilerplate:
            yield position
        elif len(part) >= _SHORTEST and not is_stamp(part):
            return


def _is_content(plain: list[str], marked: list[str], position: int) -> bool:
    if opening_heading(marked[position]) or has_quote_table_or_code(marked[position]):
        return True
    if _NOTE.match(plain[position]) or _introduces(plain[position]):
        return True
    if position == 0 or (position == 1 and is_only_links(marked[position])):  # a menu below the headline
        return False
    return bool(opening_heading(marked[position - 1])) or _introduces(plain[position - 1])


def _introduces(paragraph: str) -> bool:
    return paragraph.endswith((":", "：")) or bool(_BARE_LABEL.fullmatch(paragraph))

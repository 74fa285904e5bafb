"""The kept paragraphs as text and as Markdown.

`split_paragraphs` finds the same number of paragraphs in both, and each of one says what that of the other says.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from etl.extract.inline import InlineWriter, backticks
from etl.extract.paragraphs import Paragraphs, collapse
from etl.extract.tree import HEADING_TAGS
from etl.records import class_names
from etl.records.arrays import Mask
from etl.records.body import PARAGRAPH_SEPARATOR
from etl.records.document import Link

# These three bound the output of a page with absurd markup.
_DEEPEST_NESTING = 8  # levels of lists and quotes
_WIDEST_SPAN = 20  # columns
_MOST_DIGITS = 8  # in a span or in the start of a list

_LANGUAGE_PREFIXES = "|".join(class_names.CODE_LANGUAGE_PREFIXES.split())
_CODE_LANGUAGE = re.compile(rf"\b(?:{_LANGUAGE_PREFIXES})-([\w+#-]+)", re.ASCII)
_LANGUAGE_LEVELS = 4  # highlighters name the language on <code>, on <pre> or on a wrapper
_ESCAPE_OR_PIPE = re.compile(r"\\.|\|")


@dataclass(slots=True)
class Body:
    text: str
    markdown: str
    links: list[Link]


class _Place(NamedTuple):
    """A kept paragraph, and its nearest ancestor of each kind, or 0."""

    paragraph: int
    table: int
    row: int
    heading: int
    item_or_quote: int


def write_body(paragraphs: Paragraphs, kept: Mask) -> Body:
    """Return the text, the Markdown and the links of the kept paragraphs."""
    writer = _Writer(paragraphs)
    parts = list(writer.parts(kept))
    text = "".join(separator + text for separator, text, _ in parts)
    markdown = "".join(separator + markdown for separator, _, markdown in parts)
    return Body(text.lstrip("\n"), markdown.lstrip("\n"), writer.inline.links)


class _Writer:
    def __init__(self, paragraphs: Paragraphs) -> None:
        self.inline = InlineWriter(paragraphs)
        self._paragraphs, self._tree, self._layout = paragraphs, paragraphs.tree, paragraphs.layout
        self._item_or_quote_of = self._tree.nearest(self._tree.tagged("li blockquote"))
        self._indents: dict[int, str] = {}  # of the list items that have been opened
        self._next_numbers: dict[int, int] = {}  # by ordered list

    def parts(self, kept: Mask) -> Iterator[tuple[str, str, str]]:
        """Yield the separator before each paragraph or table, its text and its Markdown."""
        paragraphs = self._paragraphs
        open_list = 0
        for table, places in groupby(self._places(kept), attrgetter("table")):
            if table:
                yield PARAGRAPH_SEPARATOR, *self._table([place.row for place in places])
                open_list = 0
                continue
            for paragraph, _, _, heading, item_or_quote in places:
                text = paragraphs.texts[paragraph]
                if paragraphs.is_code[paragraph]:
                    yield PARAGRAPH_SEPARATOR, text, self._code(paragraph)
                    open_list = 0
                    continue
                markdown = self.inline.write(int(paragraphs.starts[paragraph]), int(paragraphs.ends[paragraph]), text)
                if heading:
                    markdown = self._heading(heading, markdown)
                first_prefix, later_prefix, in_list = self._prefixes(item_or_quote)
                is_next_item = first_prefix != later_prefix and in_list == open_list
                open_list = in_list
                markdown = first_prefix + markdown.replace("\n", "  \n" + later_prefix)
                yield "\n" if is_next_item else PARAGRAPH_SEPARATOR, text, markdown

    def _places(self, kept: Mask) -> Iterator[_Place]:
        tree, holders = self._tree, self._paragraphs.holders[kept]
        rows = tree.nearest(self._paragraphs.reading.rows)[holders]
        tables = tree.nearest(tree.tagged("table"))[rows]
        headings = tree.nearest(tree.tagged(HEADING_TAGS))[holders]
        columns = (kept.nonzero()[0], tables, rows, headings, self._item_or_quote_of[holders])
        return map(_Place, *(column.tolist() for column in columns))

    def _heading(self, element: int, markdown: str) -> str:
        level = int(self._layout.tags[element].removeprefix("h"))
        line = markdown.replace("\n", " ")
        if line.endswith("#"):  # it would be taken for the heading's closing mark
            line = line[:-1] + "\\#"
        return f"{'#' * level} {line}"

    def _prefixes(self, item_or_quote: int) -> tuple[str, str, int]:
        """Return what goes before a paragraph's first line and before its later ones, and its outermost list."""
        nesting: list[int] = []
        while item_or_quote and len(nesting) < _DEEPEST_NESTING:
            nesting.append(item_or_quote)
            item_or_quote = int(self._item_or_quote_of[self._tree.parents[item_or_quote]])
        first, later, outermost_list = "", "", 0
        for element in reversed(nesting):
            if self._layout.tags[element] == "blockquote":
                first += "> "
                later += "> "
                continue
            list_element = int(self._tree.parents[element])
            outermost_list = outermost_list or list_element
            if element in self._indents:
                first += self._indents[element]
            else:
                marker = self._next_marker(list_element)
                first += marker
                self._indents[element] = " " * len(marker)
            later += self._indents[element]
        return first, later, outermost_list

    def _next_marker(self, list_element: int) -> str:
        if self._layout.tags[list_element] != "ol":
            return "- "
        number = self._next_numbers.get(list_element, self._whole_number(list_element, "start"))
        self._next_numbers[list_element] = number + 1
        return f"{number}. "

    def _code(self, paragraph: int) -> str:
        text, element = self._paragraphs.texts[paragraph], int(self._paragraphs.holders[paragraph])
        classes = ""
        for _ in range(_LANGUAGE_LEVELS):
            classes += " " + self._layout.attributes[element].get("class", "")
            element = int(self._tree.parents[element])
        language = named[1] if (named := _CODE_LANGUAGE.search(classes)) else ""
        fence = backticks(text, 3)
        return f"{fence}{language}\n{text}\n{fence}"

    def _table(self, rows: list[int]) -> tuple[str, str]:
        """Return the rows as lines with tabs, and as a pipe table in which empty cells follow one that spans."""
        lines, grid = [], []
        covered_until: dict[int, int] = {}  # by column: the last row that a cell from above covers
        for number, row in enumerate(rows):
            texts: list[str] = []
            cells: list[str] = []
            for cell in self._tree.children(row):
                while covered_until.get(len(cells), -1) >= number:
                    cells.append("")
                column = len(cells)
                width = min(max(self._whole_number(cell, "colspan"), 1), _WIDEST_SPAN)
                height = self._whole_number(cell, "rowspan")
                if height > 1 and column < _WIDEST_SPAN:
                    covered_until |= dict.fromkeys(range(column, column + width), number + height - 1)
                text, markdown = self._cell(cell)
                texts.append(text)
                cells += [markdown] + [""] * (width - 1)
            lines.append("\t".join(texts).rstrip("\t"))
            grid.append(cells)
        return "\n".join(lines), _pipe_table(grid)

    def _cell(self, cell: int) -> tuple[str, str]:
        """Return a cell's text and its Markdown, each on one line."""
        start, end = int(self._layout.first_texts[cell]), int(self._layout.text_ends[cell])
        text = collapse("".join(self._paragraphs.pieces[start:end])).replace("\n", " ")
        markdown = self.inline.write(start, end, text).replace("\n", " ")
        if "|" in markdown:  # code and formulas have theirs unescaped
            markdown = _ESCAPE_OR_PIPE.sub(lambda found: "\\|" if found[0] == "|" else found[0], markdown)
        return text, markdown

    def _whole_number(self, element: int, attribute: str) -> int:
        """Return the attribute's value, or 1 if it is missing or no usable number."""
        value = self._layout.attributes[element].get(attribute, "").strip()
        return int(value) if value.isdecimal() and len(value) <= _MOST_DIGITS else 1


def _pipe_table(grid: list[list[str]]) -> str:
    """The first row is the header, which must be as wide as the widest row."""
    width = max(map(len, grid))
    header = grid[0] + [""] * (width - len(grid[0]))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * width, *grid[1:]))

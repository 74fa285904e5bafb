"""The kept paragraphs as text and as Markdown.

Split at blank lines, the two have the same number of parts, and each part of one says what that of the other says.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from etl.extract.inline import InlineWriter, backticks
from etl.extract.paragraphs import Paragraphs
from etl.extract.tables import cells_of, table_of_rows
from etl.extract.whitespace import collapse
from etl.records import class_names
from etl.records.arrays import Mask
from etl.records.body import PARAGRAPH_SEPARATOR
from etl.records.document import Link

_DEEPEST = 8  # levels of lists and quotes
_WIDEST_SPAN = 20  # columns
_LANGUAGE = re.compile(rf"\b(?:{'|'.join(class_names.CODE_LANGUAGE_PREFIXES.split())})-([\w+#-]+)", re.ASCII)
_BARE_PIPE = re.compile(r"\\.|\|")


@dataclass(slots=True)
class Body:
    text: str
    markdown: str
    links: list[Link]


def write_body(paragraphs: Paragraphs, kept: Mask) -> Body:
    writer = _Writer(paragraphs)
    parts = list(writer.parts(kept))
    text = "".join(gap + text for gap, text, _ in parts).lstrip("\n")
    return Body(text, "".join(gap + markdown for gap, _, markdown in parts).lstrip("\n"), writer.inline.links)


class _Writer:
    def __init__(self, paragraphs: Paragraphs) -> None:
        self.inline = InlineWriter(paragraphs)
        self._paragraphs, self._tree, self._layout = paragraphs, paragraphs.tree, paragraphs.layout
        self._nests = self._tree.nearest(self._tree.tagged("li blockquote"))
        self._indents: dict[int, str] = {}  # of the list items that have been opened
        self._numbers: dict[int, int] = {}  # the next in each ordered list

    def parts(self, kept: Mask) -> Iterator[tuple[str, str, str]]:
        """The gap before each part, its text and its Markdown."""
        paragraphs, tree = self._paragraphs, self._tree
        holders = paragraphs.holders[kept]
        rows = tree.nearest(paragraphs.reading.rows)[holders]
        columns = (
            table_of_rows(tree, rows),
            rows,
            kept.nonzero()[0],
            tree.nearest(tree.tagged("h1 h2 h3 h4 h5 h6"))[holders],
            self._nests[holders],
        )
        open_list = 0
        for table, group in groupby(zip(*(c.tolist() for c in columns), strict=True), lambda entry: entry[0]):
            if table:
                yield PARAGRAPH_SEPARATOR, *self._table([entry[1] for entry in group])
                open_list = 0
                continue
            for _, _, index, heading, nest in group:
                text = paragraphs.texts[index]
                if paragraphs.is_code[index]:
                    yield PARAGRAPH_SEPARATOR, text, self._code(index)
                    open_list = 0
                    continue
                markdown = self.inline.write(int(paragraphs.starts[index]), int(paragraphs.ends[index]), text)
                if heading:
                    line = markdown.replace("\n", " ")
                    line = line[:-1] + "\\#" if line.endswith("#") else line
                    markdown = f"{'#' * int(self._layout.tags[heading][1])} {line}"
                first, rest, in_list = self._prefixes(nest)
                gap = "\n" if first != rest and in_list == open_list else PARAGRAPH_SEPARATOR
                open_list = in_list
                yield gap, text, first + markdown.replace("\n", "  \n" + rest)

    def _prefixes(self, nest: int) -> tuple[str, str, int]:
        """What goes before the first line and before the others, and the outermost list."""
        chain: list[int] = []
        while nest and len(chain) < _DEEPEST:
            chain.append(nest)
            nest = int(self._nests[self._tree.parents[nest]])
        first, rest, outermost = "", "", 0
        for element in reversed(chain):
            if self._layout.tags[element] == "blockquote":
                first, rest = first + "> ", rest + "> "
                continue
            holder = int(self._tree.parents[element])
            outermost = outermost or holder
            if element in self._indents:
                first += self._indents[element]
            else:
                marker = self._marker(holder)
                first += marker
                self._indents[element] = " " * len(marker)
            rest += self._indents[element]
        return first, rest, outermost

    def _marker(self, holder: int) -> str:
        if self._layout.tags[holder] != "ol":
            return "- "
        number = self._numbers.get(holder, self._whole_number(holder, "start"))
        self._numbers[holder] = number + 1
        return f"{number}. "

    def _code(self, index: int) -> str:
        text, element = self._paragraphs.texts[index], int(self._paragraphs.holders[index])
        classes = ""
        for _ in range(4):  # highlighters name the language on <code>, on <pre> or on a wrapper
            classes += " " + self._layout.attributes[element].get("class", "")
            element = int(self._tree.parents[element])
        language, fence = _LANGUAGE.search(classes), backticks(text, 3)
        return f"{fence}{language[1] if language else ''}\n{text}\n{fence}"

    def _table(self, rows: list[int]) -> tuple[str, str]:
        lines, grid = [], []
        spanned: dict[int, int] = {}  # column: the last row that a cell from above covers
        for number, row in enumerate(rows):
            texts: list[str] = []
            cells: list[str] = []
            for cell in cells_of(self._tree, row):
                while spanned.get(len(cells), -1) >= number:
                    cells.append("")
                start, end = int(self._layout.first_texts[cell]), int(self._layout.text_ends[cell])
                text = collapse("".join(self._paragraphs.pieces[start:end])).replace("\n", " ")
                markdown = self.inline.write(start, end, text).replace("\n", " ")
                width = min(max(self._whole_number(cell, "colspan"), 1), _WIDEST_SPAN)
                if (height := self._whole_number(cell, "rowspan")) > 1 and len(cells) < _WIDEST_SPAN:
                    spanned.update(dict.fromkeys(range(len(cells), len(cells) + width), number + height - 1))
                texts.append(text)
                if "|" in markdown:
                    markdown = _BARE_PIPE.sub(lambda found: "\\|" if found[0] == "|" else found[0], markdown)
                cells += [markdown] + [""] * (width - 1)
            lines.append("\t".join(texts).rstrip("\t"))
            grid.append(cells)
        width = max(map(len, grid))
        grid[:1] = [grid[0] + [""] * (width - len(grid[0])), ["---"] * width]
        return "\n".join(lines), "\n".join(f"| {' | '.join(cells)} |" for cells in grid)

    def _whole_number(self, element: int, attribute: str) -> int:
        value = self._layout.attributes[element].get(attribute, "").strip()
        return int(value) if value.isdecimal() and len(value) < 9 else 1

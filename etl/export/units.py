"""What a passage is made of: a body's headings, paragraphs, lists, tables and code, each in text and Markdown."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from more_itertools import constrained_batches

from etl.records.body import (
    ATTACHMENT_SEPARATOR,
    fence_after,
    join_paragraphs,
    split_lead,
    split_paragraphs,
)
from etl.records.words import count_words

_HEADING = re.compile(rf"(?:\A|{ATTACHMENT_SEPARATOR})(#{{1,6}}) (.*)")
_CODE = re.compile(r"((`{3,})[^`\n]*)\n(.*)\n\2", re.DOTALL)
_TABLE_RULE = re.compile(r"\|(?: :?---:? \|)+")
_ITEM = re.compile(r"(?:-|\d+\.) ")
_SENTENCE = re.compile(r"(?<=[.!?]\s)|(?<=[。！？\n])")
_WORD_OR_SIGN = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\s\u3040-\u30ff\u3400-\u9fff]+|\s+")
_MARKUP = re.compile(r"[\\`*_<>\[\]&~|$]|^[-+#=]|(?:(?<=^\d)|(?<=^\d\d)|(?<=^\d{3})|(?<=^\d{4}))[.)]", re.MULTILINE)


@dataclass
class Unit:
    text: str
    markdown: str
    level: int = 0  # of a heading
    heading: str = ""

    @cached_property
    def words(self) -> int:
        return count_words(self.text)


def units_of(text: str, markdown: str) -> Iterator[Unit]:
    """Code with blank lines is one unit, and so is a list item with several paragraphs."""
    lead, markdown = split_lead(markdown)
    if lead:
        title = re.sub(r"\\(\W|_)", r"\1", lead[2:].partition("\n")[0])
        yield Unit("", lead.removesuffix(ATTACHMENT_SEPARATOR), 1, title)
    numbered, number, open_fence = [], 0, ""
    for plain, marked in zip(split_paragraphs(text), split_paragraphs(markdown), strict=True):
        number += not open_fence and not marked.startswith(" ")
        open_fence = fence_after(marked, open_fence)
        numbered.append((number, plain, marked))
    for _, together in groupby(numbered, key=lambda each: each[0]):
        _, plains, markeds = zip(*together, strict=True)
        unit = Unit(join_paragraphs(plains), join_paragraphs(markeds))
        if "```" not in unit.markdown and (heading := _HEADING.search(unit.markdown)):
            unit.level, unit.heading = len(heading[1]), unit.text
        yield unit


def pieces_of(unit: Unit, words: int) -> list[Unit]:
    """Each piece of code has the fence, and each piece of a table its head. Prose is cut at sentences, and unmarked."""
    own, *attached = unit.markdown.split(ATTACHMENT_SEPARATOR + "![", 1)
    texts, lines = unit.text.split("\n"), own.split("\n")
    if code := _CODE.fullmatch(own):
        parts = ["\n".join(some) for some in _batches(code[3].split("\n"), words)]
        pieces = [Unit(part, f"{code[1]}\n{part}\n{code[2]}") for part in parts]
    elif len(lines) == len(texts) + 1 and len(lines) > 2 and _TABLE_RULE.fullmatch(lines[1]):
        rows = _batches_in_step(texts[1:], lines[2:], words)
        pieces = [Unit("\n".join([texts[0], *plain]), "\n".join([*lines[:2], *marked])) for plain, marked in rows]
    elif len(lines) == len(texts) and _ITEM.match(own) and len(items := _items(texts, lines)) > 1:
        lists = _batches_in_step([plain for plain, _ in items], [marked for _, marked in items], words)
        pieces = [Unit("\n".join(plain), "\n".join(marked)) for plain, marked in lists]
    else:
        parts = ["".join(some).strip() for some in _batches(list(_sentences(unit.text, words)), words)]
        pieces = [Unit(part, _as_markdown(part)) for part in parts if part]
    pieces[-1].markdown += "".join(f"{ATTACHMENT_SEPARATOR}![{pictures}" for pictures in attached)
    return pieces


def _items(texts: list[str], lines: list[str]) -> list[tuple[str, str]]:
    starts = [number for number, line in enumerate(lines) if _ITEM.match(line)]
    bounds = zip(starts, [*starts[1:], len(lines)], strict=True)
    return [("\n".join(texts[start:end]), "\n".join(lines[start:end])) for start, end in bounds]


def _sentences(text: str, words: int) -> Iterator[str]:
    for sentence in _SENTENCE.split(text):
        yield from _WORD_OR_SIGN.findall(sentence) if count_words(sentence) > words else [sentence]


def _as_markdown(text: str) -> str:
    """A cut may fall inside a link or a code span, whose rest would then be read as markup."""
    return _MARKUP.sub(r"\\\g<0>", re.sub(r"\n[ \t]+", "\n", text))


def _batches(parts: Sequence[str], words: int) -> Iterator[Sequence[str]]:
    return constrained_batches(parts, words, get_len=count_words, strict=False)


def _batches_in_step(
    texts: Sequence[str], lines: Sequence[str], words: int
) -> Iterator[tuple[Sequence[str], Sequence[str]]]:
    start = 0
    for some in _batches(texts, words):
        yield some, lines[start : start + len(some)]
        start += len(some)

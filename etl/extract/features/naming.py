"""The names of a page's elements as tokens, and as marks for the kinds of name that pages share."""

from functools import lru_cache
from urllib.parse import urlsplit
from zlib import crc32

import numpy as np

from etl.extract.metadata.stated import types_of
from etl.extract.page import Page
from etl.extract.words import HASH_BITS
from etl.records import class_names
from etl.records.arrays import Numbers

_STEM_LISTS = [stems.split() for stems in class_names.BODY_MODEL_STEMS.values()]
_MARKED_TAGS = (
    "article",
    "main",
    "nav",
    "aside",
    "footer",
    "header",
    "form",
    "li",
    "figure",
    "td",
    "blockquote",
    "p",
    "details",
    "noscript",
    "table",
)
NAME_MARKS = len(class_names.BODY_MODEL_STEMS)
MARK_COUNT = NAME_MARKS + len(_MARKED_TAGS)
_MARK_BITS = np.arange(MARK_COUNT)


def _token(word: str) -> int:
    return crc32(word.encode(errors="replace")) >> (32 - HASH_BITS)


@lru_cache(maxsize=50_000)
def _word_marks(word: str) -> int:
    return sum(1 << bit for bit, stems in enumerate(_STEM_LISTS) if any(stem in word for stem in stems))


@lru_cache(maxsize=50_000)
def label(tag: str, words: tuple[str, ...]) -> tuple[tuple[int, ...], int]:
    """An element's tokens, that of its tag first; and its marks, as bits."""
    marks = 1 << len(class_names.BODY_MODEL_STEMS) + _MARKED_TAGS.index(tag) if tag in _MARKED_TAGS else 0
    for word in words:
        marks |= _word_marks(word)
    groups = [f"={name}" for bit, name in enumerate(class_names.BODY_MODEL_STEMS) if marks >> bit & 1]
    return tuple(map(_token, [f"<{tag}", *words, *groups])), marks


def mark_columns(marks: list[int]) -> Numbers:
    columns: Numbers = (np.array(marks)[:, None] >> _MARK_BITS & 1).astype(np.float32)
    return columns


def page_tokens(page: Page) -> tuple[int, ...]:
    """What the address and the head say about the kind of page."""
    said = page.stated
    try:
        address = urlsplit(page.layout.url)
    except ValueError:
        address = urlsplit("")
    folders = [part for part in address.path[:300].split("/") if part]
    last = folders[-1] if folders else ""
    words = [f"/{word}" for word in class_names.split_name(" ".join([address.netloc.partition(".")[0], *folders[:-1]]))]
    words += [f"/{word}" for word in class_names.split_name(last)] if last.count("-") < 2 else []
    words += [f"depth {min(len(folders), 4)}", f"dashes {min(last.count('-'), 5)}"]
    words += [f"digits {min(sum(map(str.isdigit, address.path[:300])) // 2, 4)}"]
    words += [f"@{kind}" for thing in said.things[:30] for kind in types_of(thing)]
    words += [f"og {kind.lower()}" for kind in said.meta("og:type")]
    words += [f"by {word}" for maker in said.meta("generator") for word in class_names.split_name(maker[:100])[:1]]
    words += [name for name in ("article:published_time", "author", "product:price:amount") if name in said.metas]
    return tuple(map(_token, dict.fromkeys(["<page", *words])))

"""The names of a page's elements as tokens, and as marks for the kinds of name that pages share."""

from functools import lru_cache
from urllib.parse import urlsplit
from zlib import crc32

import numpy as np

from etl.extract.metadata.statements import types_of
from etl.extract.names import words_of
from etl.extract.page import Page
from etl.extract.words import HASH_BITS
from etl.records.arrays import Numbers

# A name that has one of these in a word gets the group's token too, so "kommentarliste" is known unseen.
_STEMS = {
    "comment": "comment komment coment disqus reply replies respond pinglun",
    "related": "relat recommend similar popular trending teaser outbrain taboola upsell crosssell recent latest more",
    "share": "share sharing social follow",
    "navigation": "nav menu breadcrumb crumb pagina pager",
    "side": "sidebar aside widget rail",
    "foot": "foot copyright contentinfo colophon",
    "head": "header masthead banner topbar",
    "notice": "cookie consent gdpr modal popup dialog overlay privacy disclaim legal",
    "advert": "advert sponsor promo adsby werbung anzeige",
    "sign up": "newsletter subscri signup login regist",
    "credit": "author byline meta date time autor",
    "caption": "caption credit",
    "text": "article content entry post body story text main artikel prose",
    "unseen": "hidden hide invisible",
    "thread": "forum thread topic message answer question",
}
_STEM_LISTS = [stems.split() for stems in _STEMS.values()]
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
NAME_MARKS = len(_STEMS)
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
    marks = 1 << len(_STEMS) + _MARKED_TAGS.index(tag) if tag in _MARKED_TAGS else 0
    for word in words:
        marks |= _word_marks(word)
    groups = [f"={name}" for bit, name in enumerate(_STEMS) if marks >> bit & 1]
    return tuple(map(_token, [f"<{tag}", *words, *groups])), marks


def mark_columns(marks: list[int]) -> Numbers:
    columns: Numbers = (np.array(marks)[:, None] >> _MARK_BITS & 1).astype(np.float32)
    return columns


def page_tokens(page: Page) -> tuple[int, ...]:
    """What the address and the head say about the kind of page."""
    said = page.statements
    try:
        address = urlsplit(page.layout.url)
    except ValueError:
        address = urlsplit("")
    folders = [part for part in address.path[:300].split("/") if part]
    last = folders[-1] if folders else ""
    words = [f"/{word}" for word in words_of(" ".join([address.netloc.partition(".")[0], *folders[:-1]]))]
    words += [f"/{word}" for word in words_of(last)] if last.count("-") < 2 else []
    words += [f"depth {min(len(folders), 4)}", f"dashes {min(last.count('-'), 5)}"]
    words += [f"digits {min(sum(map(str.isdigit, address.path[:300])) // 2, 4)}"]
    words += [f"@{kind}" for thing in said.things[:30] for kind in types_of(thing)]
    words += [f"og {kind.lower()}" for kind in said.meta("og:type")]
    words += [f"by {word}" for maker in said.meta("generator") for word in words_of(maker[:100])[:1]]
    words += [name for name in ("article:published_time", "author", "product:price:amount") if name in said.metas]
    return tuple(map(_token, dict.fromkeys(["<page", *words])))

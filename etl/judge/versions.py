"""Two versions of a page, compared."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from etl.clean.minhash import Hashes, digest, shingles
from etl.records.body import split_paragraphs
from etl.records.history import PastBlock, PastPage
from etl.records.words import WORD, count_words

_ASCII_RUN = re.compile(r"(?<![!-~])[!-.:-~]*+[0-9/][!-~]*+")  # only one with a digit or a slash can have a mark
# What varies in an error page from one request to the next: a path, a time, a date, an address or an id.
_OF_A_REQUEST = re.compile(r"(?:^|\W)/\w|\d:\d\d|\d+[-.]\d+[-.]\d|(?=[a-f]{0,5}\d)[0-9a-f]{6}|^#\d", re.IGNORECASE)
_FIGURE = re.compile(r"[0-9/]")
_TITLE_PARTS = re.compile(r"\s[-–—·•»|]\s")
_LEAST_TITLE_CHARACTERS = 5
_FURNITURE_ROLES = frozenset({"navigation", "header", "footer", "sidebar", "related", "advert", "comments", "share"})
_KEYED_CHARACTERS = 4000

_MOST_OWN_WORDS_WHEN_EMPTIED = 3  # elsewhere than in the body's place
_SLIGHT_WORDS = 200
_CONFIDENCE_FALL = 0.2
_LEAST_FRAME_WORDS = 3
_FRAME_LOST, _FRAME_KEPT = 0.3, 0.5  # shares of its words
_MOST_UNFRAMED_WORDS, _MOST_WORDS_UNDER_OWN_TITLE = 200, 40
_OWN_TEXT_SHARE = 0.5  # a stand-in does not quote the page that it replaces
_ENDING_CHARACTERS = 60
_MOST_BARE_WORDS, _MOST_BARE_FRAME_WORDS = 100, 40


class Version:
    """A stored page. Its blocks are read only if they are needed."""

    def __init__(self, page: PastPage, read_blocks: Callable[[int], Sequence[PastBlock]]) -> None:
        self.page = page
        self._read_blocks = read_blocks

    @cached_property
    def body_key(self) -> int:
        """The same for notices that differ only in the request, or in the article that they name."""
        text = self.page.text[:_KEYED_CHARACTERS]
        for part in _TITLE_PARTS.split(self.page.title or ""):
            if _LEAST_TITLE_CHARACTERS <= len(part) < len(text) / 2:
                text = text.replace(part, "")
        return digest(f"body {self.page.host} {_without(_OF_A_REQUEST, text)}")

    @cached_property
    def title_key(self) -> int:
        return digest(f"title {self.page.host} {self.page.title or ''}")

    @cached_property
    def exact_key(self) -> int:
        return digest(f"exact {self.page.host} {self.page.title} {self.page.text}")

    @cached_property
    def blocks(self) -> Sequence[PastBlock]:
        return self._read_blocks(self.page.page_id)

    @cached_property
    def all_text(self) -> str:
        return "\n".join(block.text for block in self.blocks)

    @cached_property
    def frame_words(self) -> set[str]:
        """Those of the site's own parts, around the body."""
        frame = (block.text for block in self.blocks if not block.body_text and block.role not in ("title", "byline"))
        return _words(" ".join(frame)) - _words(self.page.title or "")

    @cached_property
    def _shingles(self) -> Hashes:
        return shingles(self.page.text)

    def share_in(self, text: str) -> float:
        """How much of its body another text holds."""
        return float(np.isin(self._shingles, shingles(text)).mean())


def is_emptied(earlier: Version, new: Version) -> bool:
    """Whether the new body is only what stood around the earlier one: the same words, or others in the same places."""
    is_slight = new.page.word_count < max(_SLIGHT_WORDS, earlier.page.word_count / 2)
    if not is_slight and earlier.page.confidence - new.page.confidence < _CONFIDENCE_FALL:
        return False  # on a front page, long teasers may honestly move from the side to the middle
    all_text, body = _without(_FIGURE, earlier.all_text), _without(_FIGURE, earlier.page.text)
    in_furniture = _body_in_places_of_furniture(earlier, new)

    def is_furniture(paragraph: str) -> bool:
        steady = _without(_FIGURE, paragraph)
        return (steady in all_text and steady not in body) or paragraph in in_furniture

    lines = (line for paragraph in split_paragraphs(new.page.text) for line in paragraph.splitlines())
    own_lines = [line for line in lines if not is_furniture(line)]
    in_place_of_body = _body_within(new, _body_places(earlier))
    if any(line in in_place_of_body for line in own_lines):  # however short, it is the author's notice
        return False
    own_words = sum(map(count_words, own_lines))
    return own_words <= _MOST_OWN_WORDS_WHEN_EMPTIED and 2 * own_words < new.page.word_count


def is_broken_off(earlier: Version, new: Version) -> bool:
    """Whether the new page is only the start of the earlier one. An author who cuts a story leaves the footer."""
    if new.page.word_count >= earlier.page.word_count or new.share_in(earlier.page.text) < _OWN_TEXT_SHARE:
        return False
    ending = new.all_text.rstrip("\ufffd")[-_ENDING_CHARACTERS:]  # the cut may go through a character
    _, found, lost = earlier.all_text.rpartition(ending)
    last_line = earlier.page.text.rpartition("\n")[2][-_ENDING_CHARACTERS:]
    if not found or last_line not in found + lost or last_line in new.all_text:
        return False
    ends_in_mid_sentence = ending[-1].isalnum() and not lost.startswith("\n")
    is_redesigned = bool(new.frame_words) and _frame_share(new, earlier) < _FRAME_KEPT
    return ends_in_mid_sentence or not (is_redesigned or earlier.blocks[-1].body_text)


def is_bare(earlier: Version, new: Version) -> bool:
    """Whether a few words have taken the place of the whole page, the site's frame included."""
    if len(earlier.frame_words) < _LEAST_FRAME_WORDS or not _is_few_words(earlier, new):
        return False
    return _frame_share(earlier, new) < _FRAME_LOST and new.share_in(earlier.page.text) < _OWN_TEXT_SHARE


def _is_few_words(earlier: Version, new: Version) -> bool:
    """Under its own title a page may honestly be rewritten on the night of a redesign, and so it takes fewer."""
    words, frame_words = new.page.word_count, len(new.frame_words)
    is_unframed_and_shorter = frame_words < _LEAST_FRAME_WORDS and words < earlier.page.word_count
    if earlier.page.title and earlier.page.title in (new.page.title or ""):
        return is_unframed_and_shorter and words <= _MOST_WORDS_UNDER_OWN_TITLE
    if is_unframed_and_shorter:
        return words <= _MOST_UNFRAMED_WORDS
    return frame_words <= _MOST_BARE_FRAME_WORDS and words <= _MOST_BARE_WORDS


def _body_in_places_of_furniture(earlier: Version, new: Version) -> str:
    """Adverts and teasers change from night to night, but stay where they are."""
    if _frame_share(earlier, new) < _FRAME_KEPT:  # after a redesign, places mean nothing
        return ""
    of_body = _body_places(earlier)
    furniture = (
        f"{block.xpath}/" for block in earlier.blocks if not block.body_text and block.role in _FURNITURE_ROLES
    )
    places = tuple(place for place in furniture if not any(xpath.startswith(place) for xpath in of_body))
    return _body_within(new, places)


def _body_places(version: Version) -> tuple[str, ...]:
    return tuple(f"{block.xpath}/" for block in version.blocks if block.body_text)


def _body_within(version: Version, places: tuple[str, ...]) -> str:
    return "\n".join(block.body_text for block in version.blocks if f"{block.xpath}/".startswith(places))


def _frame_share(earlier: Version, new: Version) -> float:
    return len(earlier.frame_words & _words(new.all_text)) / max(1, len(earlier.frame_words))


def _words(text: str) -> set[str]:
    return set(WORD.findall(text.lower()))


def _without(mark: re.Pattern[str], text: str) -> str:
    """Without the runs of ASCII that have the mark."""
    return " ".join(_ASCII_RUN.sub(lambda run: "" if mark.search(run[0]) else run[0], text).split())

"""Tells a copy from another edition: a report, version or variant that has most of its words in common."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlsplit

from etl.clean.markdown import opening_heading, own_paragraphs
from etl.clean.minhash import Text, has_own_passage, jaccard
from etl.clean.stamps import is_stamp
from etl.records.body import join_paragraphs, split_paragraphs
from etl.records.words import WORD
from etl.web.urls import host_of, without_tracking, without_www

_STAMPED_PARAGRAPHS = 3  # at either end of a body
_CORRECTED_FIGURES = 2  # a reprint under another headline may change this many
_CONTEXT = 20  # characters in which the words beside a figure are looked for

# 4.2, 5GB, v2, Q1 and X200 are figures. The digits of a token like "a8f3e" are not.
_FIGURE = re.compile(r"(?=[\dvA-Z])(?<![A-Za-z\d])(?:v|[A-Z]{1,4})?(\d++(?: ?[.,:，]\d+)*+)(?![a-z]+\d)")
_SEPARATOR = re.compile(r"\D+")
_LETTERS = re.compile(r"[^\W\d_]+")
_VERSION_FOLDER = re.compile(r"(?<=/)(?:[a-z_-]*\d+(?:\.(?:\d+|x))*|latest|stable|current|dev|devel)(?=/.)")


@dataclass
class Edition(Text):
    """A body, and the names that it goes by."""

    url: str
    title: str | None
    opening: str  # the start of its Markdown

    @cached_property
    def site(self) -> str:
        return without_www(host_of(self.url))

    @cached_property
    def heading(self) -> str | None:
        """Some sites give all their pages one title."""
        return opening_heading(own_paragraphs(self.opening)[0])

    @cached_property
    def name(self) -> str:
        """Its title and heading, whatever their case and spacing; empty if it has neither."""
        return f"{_folded(self.title)}\n{_folded(self.heading)}".strip()

    @cached_property
    def unstamped(self) -> str:
        """The body without its datelines and counters."""
        parts = split_paragraphs(self.body)
        inner = range(_STAMPED_PARAGRAPHS, len(parts) - _STAMPED_PARAGRAPHS)
        return join_paragraphs(part for position, part in enumerate(parts) if position in inner or not is_stamp(part))

    def figures(self) -> list[str]:
        return sorted(map(_plain, _FIGURE.findall(self.unstamped)))

    @cached_property
    def figures_by_place(self) -> dict[tuple[str, str], Counter[str]]:
        """A place is the words before and after a figure."""
        found: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for figure in _FIGURE.finditer(self.unstamped):
            found[_words_around(figure)][_plain(figure[1])] += 1
        return found

    @cached_property
    def terms(self) -> set[str]:
        """The words and figures below the headline."""
        parts = [part for part in split_paragraphs(self.body) if part not in (self.title, self.heading)]
        return _terms(join_paragraphs(parts))


def copy_similarity(one: Edition, other: Edition, threshold: float) -> float | None:
    """Return the Jaccard index of their shingles if one is a copy of the other; None if they are different pages."""
    index = jaccard(one, other)
    if index < threshold:
        return None
    differ = _differ_on_one_site if one.site == other.site else _differ_across_sites
    return None if differ(one, other) else index


def _differ_on_one_site(one: Edition, other: Edition) -> bool:
    if _are_other_names(one.title, other.title) or _are_other_names(one.heading, other.heading):
        return True
    if one.body == other.body or one.url == without_tracking(other.url) or other.url == without_tracking(one.url):
        return False
    if _are_versions(one.url, other.url) or _changed_figures(one, other):
        return True
    return has_own_passage(one, other) and has_own_passage(other, one)


def _differ_across_sites(one: Edition, other: Edition) -> bool:
    """A reprint gets a headline of its own, so titles alone say nothing. But a mirror has all of a site's editions."""
    if one.body == other.body:
        return False
    if one.name and one.name == other.name:
        return _are_versions(one.url, other.url) or _changed_figures(one, other) > 0
    if _has_own_subject(one, other) and _has_own_subject(other, one):
        return True
    return _changed_figures(one, other) > _CORRECTED_FIGURES


def _are_other_names(one: str | None, other: str | None) -> bool:
    return bool(one and other) and _folded(one) != _folded(other)


def _are_versions(url: str, other_url: str) -> bool:
    """As /14/install and /15/install are."""
    paths = {urlsplit(each).path for each in (url, other_url)}
    return len(paths) == 2 and len({_VERSION_FOLDER.sub("*", path) for path in paths}) == 1


def _changed_figures(one: Edition, other: Edition) -> int:
    """How many figures of one stand in place of the other's. One that was only added or cut does not count."""
    ours, theirs = one.figures_by_place, other.figures_by_place
    return sum(_replacements(ours[place], theirs[place]) for place in ours.keys() & theirs)


def _replacements(ours: Counter[str], theirs: Counter[str]) -> int:
    return min((ours - theirs).total(), (theirs - ours).total())


def _has_own_subject(edition: Edition, other: Edition) -> bool:
    """Whether its name has a term that its body has too, and the other page nowhere."""
    own_terms = _terms(edition.name) - _terms(other.name)
    return bool(own_terms and (own_terms & edition.terms) - other.terms)


def _plain(figure: str) -> str:
    """The same for 1,000 and 1.000."""
    return _SEPARATOR.sub(".", figure)


def _words_around(figure: re.Match[str]) -> tuple[str, str]:
    start, end = figure.span()
    before = _LETTERS.findall(figure.string, max(0, start - _CONTEXT), start)
    after = _LETTERS.findall(figure.string, end, end + _CONTEXT)
    return "".join(before[-1:]).lower(), "".join(after[:1]).lower()


def _terms(text: str) -> set[str]:
    return {*WORD.findall(text.lower()), *_FIGURE.findall(text)}


def _folded(name: str | None) -> str:
    return " ".join((name or "").casefold().split())

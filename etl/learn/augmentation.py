"""Data augmentation: hard pages made from ordinary articles, by editing their layouts.

Labelled sets have few short, hidden, misnamed or doubled articles. In every edit, `body` marks the true paragraphs.
"""

from dataclasses import replace
from zlib import crc32

import numpy as np

from etl.extract.page import AnalysedPage
from etl.extract.tree import LayoutTree
from etl.learn.alignment import BODY_SHARE, shares_in_text
from etl.learn.layout_edits import with_sibling, without_elements
from etl.records import class_names
from etl.records.arrays import Mask
from etl.records.layout import HIDDEN, Layout

# The chance of each edit. They are drawn independently, so an article may get several, or none.
_SHORTEN, _STRIP_TEMPLATE, _HIDE, _MISNAME, _APPEND_STORY = 0.65, 0.3, 0.08, 0.1, 0.15
# The chance that the element which is hidden, or misnamed, holds the headline too.
_HIDE_HEADLINE, _MISNAME_HEADLINE = 0.5, 0.7

_PROSE_WORDS = 12  # a longer paragraph is running text
_STOP_CHANCE = 0.4  # that a shortened story ends, after each paragraph of prose
_STRIPPED_SHARE = 0.2, 0.8  # the least and the most of a template's elements
_TEMPLATE_TAGS = "div section aside nav header footer form ul li table"
_LEAST_STORY_DEPTH = 2  # <html> and <body> can have no sibling


class Augmenter:
    """Makes an augmented copy of each article. It remembers the last one, to append its story to the next."""

    def __init__(self) -> None:
        self._last_article: tuple[AnalysedPage, Mask] | None = None

    def augment(self, page: AnalysedPage, body: Mask, url: str, true_text: str) -> AnalysedPage | None:
        """Return the page after random edits, seeded by its URL, or None if they leave nothing of its true text."""
        random = np.random.default_rng(crc32(url.encode(errors="replace")))
        previous, self._last_article = self._last_article, (page, body)
        edits = ((_shorten, _SHORTEN), (_strip_template, _STRIP_TEMPLATE), (_hide, _HIDE), (_misname, _MISNAME))
        for edit, chance in edits:
            if random.random() < chance:
                page = page_of(edit(page, body, random))
                body = shares_in_text(page, true_text) > BODY_SHARE
                if not body.any():
                    return None
        if previous and random.random() < _APPEND_STORY:
            page = page_of(_append_story(page, body, *previous))
        return page


def page_of(layout: Layout) -> AnalysedPage:
    return AnalysedPage(LayoutTree(layout))


def _shorten(page: AnalysedPage, body: Mask, random: np.random.Generator) -> Layout:
    """Leave only the first few paragraphs of the body, so that comments and notices outweigh it."""
    tree, paragraphs = page.tree, page.paragraphs
    prose = (body & (page.word_counts > _PROSE_WORDS)).nonzero()[0]
    if len(prose) < 2:
        return page.layout
    last_kept = prose[min(random.geometric(_STOP_CHANCE), len(prose)) - 1]
    index = np.arange(len(body))
    is_cut = (index > last_kept) & (index <= body.nonzero()[0][-1])
    holds_only_cut_text = tree.sum_texts(~paragraphs.per_node(is_cut, False)) == 0
    starts_after_kept = page.layout.first_texts >= paragraphs.ends[last_kept]
    ends_within_body = page.layout.text_ends < paragraphs.ends[body][-1] + tree.has_text
    return without_elements(tree, starts_after_kept & ends_within_body & holds_only_cut_text)


def _strip_template(page: AnalysedPage, body: Mask, random: np.random.Generator) -> Layout:
    """Take away much of the template and all stated metadata, as on a small page written by hand."""
    tree = page.tree
    holds_story = tree.sum_texts(page.paragraphs.per_node(_with_headline(page, body), False)) > 0
    is_drawn = random.random(tree.size) < random.uniform(*_STRIPPED_SHARE)
    layout = without_elements(tree, tree.tagged(_TEMPLATE_TAGS) & ~holds_story & is_drawn)
    return replace(layout, head=replace(layout.head, metas=[], json_ld=[]))


def _hide(page: AnalysedPage, body: Mask, random: np.random.Generator) -> Layout:
    """Hide the article, as if a script that the archive lacks would have shown it."""
    holder = _holder(page, _with_headline(page, body) if random.random() < _HIDE_HEADLINE else body)
    is_hidden = page.tree.within(page.tree.mask([holder]))
    return replace(page.layout, flags=page.layout.flags | HIDDEN * is_hidden)


def _misname(page: AnalysedPage, body: Mask, random: np.random.Generator) -> Layout:
    """Give the article's element a class that usually marks boilerplate."""
    holder = _holder(page, _with_headline(page, body) if random.random() < _MISNAME_HEADLINE else body)
    tags, attributes = page.layout.tags.copy(), page.layout.attributes.copy()
    tags[holder] = str(random.choice(["aside", "div"]))
    attributes[holder] = {"class": str(random.choice(class_names.MISLEADING_CLASSES))}
    return replace(page.layout, tags=tags, attributes=attributes)


def _append_story(page: AnalysedPage, body: Mask, other: AnalysedPage, other_body: Mask) -> Layout:
    """Put another page's story after this one's, in an element of the same name, as endless scrolling does."""
    story = _holder(page, _with_headline(page, body))
    other_story = _holder(other, _with_headline(other, other_body))
    depth = min(page.tree.depths[story], other.tree.depths[other_story])
    if page.headline is None or other.headline is None or depth < _LEAST_STORY_DEPTH:
        return page.layout
    layout = with_sibling(page.tree, story, other.layout, other_story)
    added = page.layout.ends[story]
    layout.tags[added] = layout.tags[story]
    layout.attributes[added] = layout.attributes[story]
    return layout


def _with_headline(page: AnalysedPage, body: Mask) -> Mask:
    story: Mask = body | (np.arange(len(body)) == page.headline)
    return story


def _holder(page: AnalysedPage, chosen: Mask) -> int:
    """Return the innermost element that holds all the chosen paragraphs."""
    first_node, last_node = page.paragraphs.starts[chosen][:1], page.paragraphs.ends[chosen][-1:] - 1
    return int(page.tree.common_ancestors(first_node, last_node)[0])

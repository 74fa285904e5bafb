"""Paragraphs that are left out of the body whatever the model says: what is no part of an article, and repeats."""

import re

import numpy as np

from etl.extract.page import HEADING_RANKS, PROSE_WORDS, AnalysedPage
from etl.extract.prediction import WRITTEN_TYPES
from etl.extract.roles import comment_sections
from etl.records import class_names
from etl.records.arrays import Indices, Mask, factorize, group_sums

_LEGAL_NOTICE = re.compile(
    r"\W{0,2}(?:(?:免责|免責|版权|版權|特别|特別|郑重|法律)[声聲]明|[声聲]明[:：]|版[权權]所有|免責事項|haftungsausschluss|"
    r"all rights reserved|copyright ©|© ?(?:\d{4}|copyright))",
    re.IGNORECASE,
)
_OPENING_WORDS = 10  # the first kept paragraph after the headline with this many words opens the body

_SHORTEST_REPEAT = 5  # words in a row; a price or a label may well recur
# In an article, manual or thread, refrains, warnings and quotes come twice by design. There a repeat is a long copy.
_SHORTEST_COPY = 100  # words in a row
_LEAST_COPIED_SHARE = 0.1  # of the body


def apart_from_article(page: AnalysedPage, kept: Mask) -> dict[str, Mask]:
    """Return, by reason, the paragraphs that an article's markup rules out.

    An element that holds the headline or the body's opening is never ruled out as a whole.
    """
    tree, paragraphs, headline = page.tree, page.paragraphs, page.headline
    if headline is None:
        return {}
    index = np.arange(len(kept))
    found = {}
    if kept.sum() > 1:
        found["the headline, given as the title"] = index == headline
    prose = (kept & (index > headline) & (page.word_counts >= _OPENING_WORDS)).nonzero()[0]
    if not len(prose):
        return found
    opening = prose[0]
    holds_headline = tree.containing(tree.mask([paragraphs.holders[headline]]))
    holds_opening = tree.containing(tree.mask([paragraphs.holders[opening]]))
    apart = ~holds_headline & ~holds_opening

    found["readers' comments"] = paragraphs.within(comment_sections(paragraphs) & apart)
    found["a legal notice"] = _legal_notices(page, kept) & (index > opening)
    other_stories = _built_like_the_story(page, headline, holds_headline & holds_opening) & apart
    found["another story"] = paragraphs.within(other_stories) & (index > headline)
    return found


def _legal_notices(page: AnalysedPage, kept: Mask) -> Mask:
    """Return the kept paragraphs that open with a disclaimer or a copyright."""
    legal = np.zeros(len(kept), np.bool_)
    legal[kept] = [bool(_LEGAL_NOTICE.match(page.paragraphs.texts[n])) for n in kept.nonzero()[0].tolist()]
    return legal


def _built_like_the_story(page: AnalysedPage, headline: int, holds_story: Mask) -> Mask:
    """Return the elements with the tag, depth and name of the story's container, and a headline of the same rank."""
    tree, paragraphs, names = page.tree, page.paragraphs, page.paragraphs.names
    containers = tree.tagged("article") | names.having(class_names.STORY)
    story = tree.nearest(containers & holds_story)[paragraphs.holders[headline]]
    rank = page.heading_ranks[headline]
    if not story or rank < HEADING_RANKS["h2"]:
        return tree.mask(())
    same_place = (tree.tag_codes == tree.tag_codes[story]) & (tree.depths == tree.depths[story])
    same_name = (names.codes == names.codes[story]) | tree.tagged("article")
    has_headline = tree.containing(tree.mask(paragraphs.holders[page.heading_ranks == rank]))
    alike: Mask = containers & same_place & same_name & has_headline
    return alike


def repeats(page: AnalysedPage, kept: Mask, page_type: str) -> Mask:
    """Return the kept paragraphs that say again, in another container, what earlier ones said.

    The template repeats them and the author did not: copies for other screen sizes, and carousels.
    """
    paragraphs, body = page.paragraphs, kept.nonzero()[0]
    _, text_codes = factorize([paragraphs.texts[n] for n in body.tolist()])
    originals = np.unique(text_codes, return_index=True)[1][text_codes]
    containers = page.tree.parents[paragraphs.block_holders[body]]
    is_written = page_type in (*WRITTEN_TYPES, "forum")
    is_repeat = containers != containers[originals]
    if not is_written:
        is_repeat &= ~paragraphs.is_data[body]

    found = np.zeros(len(kept), np.bool_)
    if is_repeat.any():
        words, run_numbers = page.word_counts[body], (~is_repeat).cumsum()
        words_in_run = group_sums(run_numbers, words * is_repeat)
        is_repeat &= words_in_run >= (_SHORTEST_COPY if is_written else _SHORTEST_REPEAT)
        if not is_written or words @ is_repeat >= _LEAST_COPIED_SHARE * words.sum():
            found[body[is_repeat]] = True
        stays = ~found[body]
        found[body[stays]] = _hidden_copies(page, body[stays], text_codes[stays])
    return found


def _hidden_copies(page: AnalysedPage, body: Indices, text_codes: Indices) -> Mask:
    """Return which of the body's paragraphs are hidden prose that is also shown. Tabs may repeat one another."""
    paragraphs = page.paragraphs
    hidden = paragraphs.hidden[body]
    in_tab = paragraphs.within(page.tree.mask(tab.panel for tabs in page.structure.tab_sets for tab in tabs))
    is_prose = (page.word_counts > PROSE_WORDS) & ~paragraphs.is_data & ~in_tab
    copies: Mask = hidden & is_prose[body] & np.isin(text_codes, text_codes[~hidden])
    return copies

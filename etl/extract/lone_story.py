"""A short story on a portal's page, which the many teasers around it make look like a listing."""

import numpy as np

from etl.extract.page import LIKE_THE_TITLE, PROSE_WORDS, AnalysedPage
from etl.records.arrays import Mask

_HEADLINE_WORDS = 5  # a listing is headed by a section's name, a story by a sentence
_STORY_WORDS = 50  # less is a listing's introduction
_PROSE_LINK_SHARE = 0.35  # prose has less of its text in links
_TEASER_LINK_SHARE = 0.5  # a teaser's title has more
_BEFORE_OPENING = 11  # paragraphs: dates, credits and share buttons
_WITHIN_STORY = 3  # paragraphs from one of prose to the next


def story_under_headline(page: AnalysedPage) -> Mask | None:
    """Return the prose that follows the headline, up to the first link that stands alone, as a teaser's title does."""
    headline, words, shown = page.headline, page.word_counts, ~page.paragraphs.hidden
    if headline is None or words[headline] < _HEADLINE_WORDS or page.title_similarity[headline] < LIKE_THE_TITLE:
        return None
    index = np.arange(len(words))
    is_prose = shown & (words >= PROSE_WORDS) & (page.link_shares < _PROSE_LINK_SHARE)
    prose = (is_prose & (index > headline)).nonzero()[0]
    if not len(prose) or prose[0] - headline > _BEFORE_OPENING:
        return None
    teasers_before = (shown & (page.link_shares > _TEASER_LINK_SHARE)).cumsum()[prose]
    ends_story = (np.diff(prose) > _WITHIN_STORY) | (np.diff(teasers_before) > 0)
    last = prose[ends_story.argmax()] if ends_story.any() else prose[-1]
    story: Mask = shown & (index >= prose[0]) & (index <= last)
    return story if words @ story >= _STORY_WORDS else None

"""A short story on a portal's page, which the many teasers around it make look like a listing."""

import numpy as np

from etl.extract.page import Page
from etl.records.arrays import Mask

_HEADLINE_WORDS = 5  # a listing is headed by a section's name, a story by a sentence
_TITLE_LIKENESS = 0.55
_PROSE_WORDS = 12
_STORY_WORDS = 50
_BEFORE_OPENING = 11  # paragraphs: dates, credits and share buttons
_WITHIN_STORY = 3  # paragraphs without prose in a row


def story_under_headline(page: Page) -> Mask | None:
    """The prose that follows the headline, up to the first link that stands alone, as a teaser's title does."""
    headline, words, shown = page.headline, page.word_counts, ~page.paragraphs.hidden
    if headline is None or words[headline] < _HEADLINE_WORDS or page.title_likeness[headline] < _TITLE_LIKENESS:
        return None
    index = np.arange(len(words))
    prose = (shown & (index > headline) & (words >= _PROSE_WORDS) & (page.link_shares < 0.35)).nonzero()[0]
    if not len(prose) or prose[0] - headline > _BEFORE_OPENING:
        return None
    links_before = (shown & (page.link_shares > 0.5)).cumsum()[prose]
    ends = (np.diff(prose) > _WITHIN_STORY) | (np.diff(links_before) > 0)
    last = prose[ends.argmax()] if ends.any() else prose[-1]
    story: Mask = shown & (index >= prose[0]) & (index <= last)
    return story if words @ story >= _STORY_WORDS else None

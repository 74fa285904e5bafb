"""What lies outside the body for a reason that the markup states outright.

The model learned from large pages, where such parts are easy to see. On a small page they can outweigh the article.
"""

import re

import numpy as np

from etl.extract.page import Page
from etl.records import class_names
from etl.records.arrays import Mask

_LEGAL_NOTICE = re.compile(
    r"\W{0,2}(?:(?:免责|免責|版权|版權|特别|特別|郑重|法律)[声聲]明|[声聲]明[:：]|版[权權]所有|免責事項|haftungsausschluss|"
    r"all rights reserved|copyright ©|© ?(?:\d{4}|copyright))",
    re.IGNORECASE,
)
_OPENING_WORDS = 10  # the first kept paragraph after the headline with this many words opens the body


def outside_the_body(page: Page, kept: Mask, *, is_article: bool) -> dict[str, Mask]:
    """Paragraphs, by reason. An element that holds the headline or the body's opening is never among them."""
    tree, paragraphs, names, headline = page.tree, page.paragraphs, page.paragraphs.names, page.headline
    if headline is None:
        return {}
    index = np.arange(len(kept))
    found = {"the headline, given as the title": index == headline} if is_article and kept.sum() > 1 else {}
    prose = (kept & (index > headline) & (page.word_counts >= _OPENING_WORDS)).nonzero()[0]
    if not len(prose):
        return found
    holds_headline, holds_opening = (
        tree.sum_below(tree.mask([paragraphs.holders[n]])) > 0 for n in (headline, prose[0])
    )
    apart = ~holds_headline & ~holds_opening
    found["a consent notice"] = paragraphs.within(
        names.having(class_names.CONSENT) & apart & ~tree.tagged("section p li")
    )
    legal = np.zeros(len(kept), np.bool_)
    legal[kept] = [bool(_LEGAL_NOTICE.match(paragraphs.texts[n])) for n in kept.nonzero()[0].tolist()]
    if legal.any():
        footers = (tree.tagged("footer") | names.having(class_names.FOOTER)) & apart
        found["the footer"] = paragraphs.within(footers & (tree.sum_below(tree.mask(paragraphs.holders[legal])) > 0))
    if not is_article:
        return found

    found["a dialog"] = paragraphs.within((tree.tagged("dialog") | names.having(class_names.DIALOG)) & apart)
    found["readers' comments"] = paragraphs.within(
        names.having(class_names.COMMENTS) & apart & tree.tagged("div section ol ul")
    )
    found["a byline"] = paragraphs.within(names.having(class_names.BYLINE) & ~holds_headline) & (page.word_counts < 20)
    found["a legal notice"] = legal & (index > prose[0])

    # A second story is built like the first, and has a headline of the same rank.
    stories = tree.tagged("article") | names.having(class_names.STORY)
    story = tree.nearest(stories & holds_headline & holds_opening)[paragraphs.holders[headline]]
    if story and page.heading_ranks[headline] >= 0.5:
        alike = stories & (tree.tag_codes == tree.tag_codes[story]) & (tree.depths == tree.depths[story])
        headed = tree.sum_below(tree.mask(paragraphs.holders[page.heading_ranks == page.heading_ranks[headline]])) > 0
        same_name = (names.kinds == names.kinds[story]) | tree.tagged("article")
        found["another story"] = paragraphs.within(alike & same_name & headed & apart) & (index > headline)
    return found

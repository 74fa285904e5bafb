"""The entries of a list of other pages. Their authors, dates and tags are not those of the page itself."""

import numpy as np

from etl.extract.page import AnalysedPage
from etl.extract.tree import HEADING_TAGS
from etl.records.arrays import Mask

_LEAST_LINK_SHARE = 0.9  # of a heading that leads to another page


def within_teasers(page: AnalysedPage) -> Mask:
    """Return the elements in a row of siblings that each have one linked heading."""
    tree, paragraphs = page.tree, page.paragraphs
    linked = ((page.heading_ranks > 0) & (page.link_shares >= _LEAST_LINK_SHARE)).nonzero()[0]
    if len(linked) < 2:
        return tree.mask(())
    leading_away = [holder for holder in paragraphs.holders[linked].tolist() if _leads_away(page, holder)]
    entries = tree.outermost(tree.sum_below(tree.mask(leading_away)) == 1)
    entries &= tree.sum_below(tree.tagged(HEADING_TAGS)) == 1
    if page.headline is not None:
        entries &= ~tree.containing(tree.mask([paragraphs.holders[page.headline]]))
    siblings = np.bincount(tree.parents[entries], minlength=tree.size)
    return tree.within(entries & (siblings[tree.parents] > 1))


def _leads_away(page: AnalysedPage, holder: int) -> bool:
    """Manuals link each heading to itself."""
    attributes = page.layout.attributes[holder : page.layout.ends[holder]]
    return not any("#" in given.get("href", "") for given in attributes)

"""What each paragraph outside the body is there for, by the nearest ancestor whose tag or name tells."""

import numpy as np

from etl.extract.paragraphs import Paragraphs
from etl.records.arrays import Indices, Mask, running_total

# Role: its tags, and the words in its names. Where one element fits several, the last wins.
_SIGNS = {
    "sidebar": ("aside", "sidebar aside complementary rail"),
    "header": ("header", "header masthead topbar banner"),
    "footer": ("footer", "footer contentinfo foot copyright colophon"),
    "form": ("form button label", "form newsletter subscribe signup login search"),
    "caption": ("figcaption", "caption credit"),
    "byline": ("time address", "byline author dateline date meta"),
    "navigation": ("nav menu", "nav navbar navigation menu breadcrumb breadcrumbs pagination pager toc tags"),
    "share": ("", "share sharing social sharedaddy"),
    "related": ("", "related recommended recommend recommendations popular trending teaser outbrain taboola"),
    "advert": ("", "ad ads advert advertisement advertising adsbygoogle sponsor sponsored promo"),
    "notice": ("dialog", "cookie cookies consent gdpr modal popup dialog"),
}
ROLES = ("other", *_SIGNS, "comments", "title", "body")
COMMENT_WORDS = "comment comments commentlist disqus kommentar kommentare commentaire commentaires comentarios replies"
_WIDEST = 0.5  # an element that holds more of the body than this is a wrapper, whatever it is called


def paragraph_roles(paragraphs: Paragraphs, kept: Mask, headline: int | None) -> Indices:
    """Places in ROLES."""
    tree = paragraphs.tree
    apart = _apart_from_body(paragraphs, kept)
    signs = np.zeros(tree.size, np.intp)
    for role, (tags, words) in _SIGNS.items():
        signs[(tree.tagged(tags) | paragraphs.names.having(words)) & apart] = ROLES.index(role)
    roles = signs[tree.nearest(signs > 0)[paragraphs.holders]]
    unlinked = running_total(paragraphs.node_lengths * (paragraphs.node_links == 0))
    roles[(roles == 0) & (unlinked[paragraphs.ends] - unlinked[paragraphs.starts] < 4)] = ROLES.index("navigation")
    roles[paragraphs.within(paragraphs.names.having(COMMENT_WORDS) & apart)] = ROLES.index("comments")
    roles[kept] = ROLES.index("body")
    if headline is not None:
        roles[headline] = ROLES.index("title")
    return roles


def reader_comments(paragraphs: Paragraphs, kept: Mask) -> Mask:
    """What readers wrote below the body, without the form that they wrote it in and the links to reply."""
    tree, names = paragraphs.tree, paragraphs.names
    apart = _apart_from_body(paragraphs, kept)
    furniture = tree.tagged("form button nav") | names.having("respond form policy sidebar recent")
    unlinked = (paragraphs.node_links == 0) & (paragraphs.node_lengths > 1)
    comments = paragraphs.within(names.having(COMMENT_WORDS) & apart) & ~paragraphs.within(furniture & apart)
    return comments & paragraphs.touching(unlinked) & ~paragraphs.hidden & (kept.cumsum() > 0)


def _apart_from_body(paragraphs: Paragraphs, kept: Mask) -> Mask:
    in_body = paragraphs.node_lengths * np.append(kept, False)[paragraphs.of_nodes]
    held = paragraphs.tree.sum_texts(in_body)
    apart: Mask = held <= _WIDEST * held[0]
    return apart

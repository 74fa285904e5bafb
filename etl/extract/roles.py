"""What each paragraph outside the body is there for, by the nearest ancestor whose tag or name tells."""

import numpy as np

from etl.extract.paragraphs import Paragraphs
from etl.records import class_names
from etl.records.arrays import Indices, Mask, running_total

# Role: its tags. Where one element fits several, the last wins.
_SIGNS = {
    "sidebar": "aside",
    "header": "header",
    "footer": "footer",
    "form": "form button label",
    "caption": "figcaption",
    "byline": "time address",
    "navigation": "nav menu",
    "share": "",
    "related": "",
    "advert": "",
    "notice": "dialog",
}
ROLES = ("other", *_SIGNS, "comments", "title", "body")
_WIDEST = 0.5  # an element that holds more of the body than this is a wrapper, whatever it is called


def paragraph_roles(paragraphs: Paragraphs, kept: Mask, headline: int | None) -> Indices:
    """Places in ROLES."""
    tree = paragraphs.tree
    apart = _apart_from_body(paragraphs, kept)
    signs = np.zeros(tree.size, np.intp)
    for role, tags in _SIGNS.items():
        signs[(tree.tagged(tags) | paragraphs.names.having(class_names.BY_ROLE[role])) & apart] = ROLES.index(role)
    roles = signs[tree.nearest(signs > 0)[paragraphs.holders]]
    unlinked = running_total(paragraphs.node_lengths * (paragraphs.node_links == 0))
    roles[(roles == 0) & (unlinked[paragraphs.ends] - unlinked[paragraphs.starts] < 4)] = ROLES.index("navigation")
    roles[paragraphs.within(paragraphs.names.having(class_names.COMMENTS) & apart)] = ROLES.index("comments")
    roles[kept] = ROLES.index("body")
    if headline is not None:
        roles[headline] = ROLES.index("title")
    return roles


def reader_comments(paragraphs: Paragraphs, kept: Mask) -> Mask:
    """What readers wrote below the body, without the form that they wrote it in and the links to reply."""
    tree, names = paragraphs.tree, paragraphs.names
    apart = _apart_from_body(paragraphs, kept)
    furniture = tree.tagged("form button nav") | names.having(class_names.AROUND_COMMENTS)
    unlinked = (paragraphs.node_links == 0) & (paragraphs.node_lengths > 1)
    comments = paragraphs.within(names.having(class_names.COMMENTS) & apart) & ~paragraphs.within(furniture & apart)
    return comments & paragraphs.touching(unlinked) & ~paragraphs.hidden & (kept.cumsum() > 0)


def _apart_from_body(paragraphs: Paragraphs, kept: Mask) -> Mask:
    in_body = paragraphs.node_lengths * np.append(kept, False)[paragraphs.of_nodes]
    held = paragraphs.tree.sum_texts(in_body)
    apart: Mask = held <= _WIDEST * held[0]
    return apart

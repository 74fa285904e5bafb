"""Layouts with elements cut out or put in."""

from dataclasses import replace

import numpy as np

from etl.extract.tree import LayoutTree
from etl.records.arrays import Mask, running_total
from etl.records.layout import PARAGRAPH_BREAK, Layout


def without(tree: LayoutTree, elements: Mask) -> Layout:
    """The layout less these block elements and all that is in them."""
    layout, stays = tree.layout, ~tree.within(elements)
    text_stays = stays[tree.text_parents]
    numbers, text_numbers = running_total(stays), running_total(text_stays)
    left = stays.nonzero()[0].tolist()
    return replace(
        layout,
        tags=[layout.tags[element] for element in left],
        attributes=[layout.attributes[element] for element in left],
        parents=np.append(-1, numbers[tree.parents[left[1:]]]),
        ends=numbers[layout.ends[left]],
        flags=layout.flags[left],
        first_texts=text_numbers[layout.first_texts[left]],
        text_ends=text_numbers[layout.text_ends[left]],
        texts=[layout.texts[node] for node in text_stays.nonzero()[0].tolist()],
        text_parents=numbers[tree.text_parents[text_stays]],
        text_breaks=layout.text_breaks[text_stays],
        geometry=None,
    )


def with_sibling(tree: LayoutTree, element: int, donor: Layout, graft: int) -> Layout:
    """The layout with a copy of the donor's element `graft` straight after its own `element`."""
    layout = tree.layout
    at, text_at = int(layout.ends[element]), int(layout.text_ends[element])
    new, new_texts = slice(graft, donor.ends[graft]), slice(donor.first_texts[graft], donor.text_ends[graft])
    added, added_texts = new.stop - graft, new_texts.stop - new_texts.start
    shift, text_shift = at - graft, text_at - new_texts.start
    index = np.arange(tree.size)
    later = index >= at
    grows = later | ((index < element) & (layout.ends >= at))
    new_parents = np.append(layout.parents[element], donor.parents[new][1:] + shift)
    new_breaks = np.append(PARAGRAPH_BREAK, donor.text_breaks[new_texts][1:])
    return replace(
        layout,
        tags=[*layout.tags[:at], *donor.tags[new], *layout.tags[at:]],
        attributes=[*layout.attributes[:at], *donor.attributes[new], *layout.attributes[at:]],
        parents=np.insert(layout.parents + added * (layout.parents >= at), at, new_parents),
        ends=np.insert(layout.ends + added * grows, at, donor.ends[new] + shift),
        flags=np.insert(layout.flags, at, donor.flags[new]),
        first_texts=np.insert(layout.first_texts + added_texts * later, at, donor.first_texts[new] + text_shift),
        text_ends=np.insert(layout.text_ends + added_texts * grows, at, donor.text_ends[new] + text_shift),
        texts=[*layout.texts[:text_at], *donor.texts[new_texts], *layout.texts[text_at:]],
        text_parents=np.insert(
            layout.text_parents + added * later[tree.text_parents], text_at, donor.text_parents[new_texts] + shift
        ),
        text_breaks=np.insert(layout.text_breaks, text_at, new_breaks),
        geometry=None,
    )

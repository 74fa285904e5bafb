"""Copies of a layout with elements removed or inserted, and all the rest renumbered. The copies have no geometry."""

from dataclasses import replace

import numpy as np

from etl.extract.tree import LayoutTree
from etl.records.arrays import Mask, running_total
from etl.records.layout import PARAGRAPH_BREAK, Layout


def without_elements(tree: LayoutTree, elements: Mask) -> Layout:
    """Return the layout without these block elements and all that is in them."""
    layout, stays = tree.layout, ~tree.within(elements)
    text_stays = stays[tree.text_parents]
    numbers, text_numbers = running_total(stays), running_total(text_stays)  # the new ones, by the old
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


def with_sibling(tree: LayoutTree, element: int, source: Layout, copied: int) -> Layout:
    """Return the layout with the element `copied` of `source`, and all that is in it, straight after `element`."""
    layout = tree.layout
    new = slice(copied, source.ends[copied])
    new_texts = slice(source.first_texts[copied], source.text_ends[copied])
    added, added_texts = new.stop - new.start, new_texts.stop - new_texts.start
    # Where the copy goes, and how far that moves its numbers.
    at, text_at = int(layout.ends[element]), int(layout.text_ends[element])
    shift, text_shift = at - new.start, text_at - new_texts.start

    index = np.arange(tree.size)
    later = index >= at
    is_ancestor = (index < element) & (layout.ends >= at)
    grows = later | is_ancestor
    new_parents = np.append(layout.parents[element], source.parents[new][1:] + shift)
    new_breaks = np.append(PARAGRAPH_BREAK, source.text_breaks[new_texts][1:])
    return replace(
        layout,
        tags=[*layout.tags[:at], *source.tags[new], *layout.tags[at:]],
        attributes=[*layout.attributes[:at], *source.attributes[new], *layout.attributes[at:]],
        parents=np.insert(layout.parents + added * (layout.parents >= at), at, new_parents),
        ends=np.insert(layout.ends + added * grows, at, source.ends[new] + shift),
        flags=np.insert(layout.flags, at, source.flags[new]),
        first_texts=np.insert(layout.first_texts + added_texts * later, at, source.first_texts[new] + text_shift),
        text_ends=np.insert(layout.text_ends + added_texts * grows, at, source.text_ends[new] + text_shift),
        texts=[*layout.texts[:text_at], *source.texts[new_texts], *layout.texts[text_at:]],
        text_parents=np.insert(
            layout.text_parents + added * later[tree.text_parents], text_at, source.text_parents[new_texts] + shift
        ),
        text_breaks=np.insert(layout.text_breaks, text_at, new_breaks),
        geometry=None,
    )

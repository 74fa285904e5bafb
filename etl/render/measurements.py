"""A tree and the browser's measurements of it to a layout."""

import numpy as np

from etl.records.ancestry import within
from etl.records.layout import (
    BLOCK,
    BOLD,
    FLOATED,
    HIDDEN,
    ITALIC,
    NO_BREAK,
    PINNED,
    PREFORMATTED,
    Geometry,
    Ints,
    Layout,
)
from etl.render.assembly import assemble, edges_of
from etl.render.tree import MarkupTree, Mask, Numbers, pass_down

# Bits that measure.js adds to the flags.
_INLINE_BOX = 4096  # inline-block and its like
_UNSTYLED = 8192  # not displayed, or not built

_LONGEST_DROP_CAP = 2  # a quotation mark and a letter
_FIRST_UNSPACED_SCRIPT = "\u0e00"  # Thai; Chinese and Japanese come later
_WORD_GAP = 0.15  # em


def measured_layout(tree: MarkupTree, measurements: str) -> Layout:
    numbers = np.fromstring(measurements, np.int32, sep=",")
    rows = numbers[2 : 2 + 8 * len(tree.tags)].reshape(-1, 8)
    kept = tree.worded
    text_boxes = numbers[2 + rows.size :].reshape(-1, 4).astype(np.float32)
    shown = text_boxes[:, 2] > text_boxes[:, 0]
    text_boxes[~shown] = np.nan

    styled = rows[:, 0]
    unstyled = styled & _UNSTYLED != 0
    hidden = _hidden(tree, rows, kept[shown])
    blocks = _blocks(tree, styled, hidden)
    flags = styled & ~(BLOCK | HIDDEN | _INLINE_BOX | _UNSTYLED) | blocks * BLOCK | hidden * HIDDEN
    flags[unstyled] |= pass_down(tree.flags, tree.ends, BOLD | ITALIC)[unstyled] & (BOLD | ITALIC)
    flags[within(tree.flags & PREFORMATTED, tree.ends)] |= PREFORMATTED
    flags = pass_down(flags.astype(np.int32), tree.ends, PINNED)

    boxes = rows[:, 1:5].astype(np.float32)
    boxes[hidden | unstyled | ~boxes.any(axis=1)] = np.nan
    layout = assemble(tree, flags, "browser")
    layout.geometry = Geometry(
        width=float(max(numbers[0], 1)),
        height=float(max(numbers[1], text_boxes[shown, 3].max(initial=0))),
        boxes=boxes,
        text_boxes=text_boxes,
        font_sizes=(rows[:, 5] / 10).astype(np.float32),
        colors=rows[:, 6].copy(),
        backgrounds=rows[:, 7].copy(),
    )
    seams = np.cumsum(edges_of(tree, ~blocks & (styled & (BLOCK | _INLINE_BOX) != 0)))[kept]
    _part_words(layout, layout.geometry, np.flatnonzero(np.diff(seams)) + 1)
    return layout


def _count_under(tree: MarkupTree, texts: Numbers) -> Numbers:
    return np.searchsorted(texts, tree.text_ends) - np.searchsorted(texts, tree.first_texts)


def _hidden(tree: MarkupTree, rows: Ints, shown: Numbers) -> Mask:
    """An element is hidden when nothing in it shows: a child can show in a parent that does not."""
    painted = rows[:, 0] & HIDDEN == 0
    evident = (_count_under(tree, shown) > 0) | painted & (rows[:, 3:5] - rows[:, 1:3] > 1).all(axis=1)
    evident[0] = True
    before = np.concatenate([[0], np.cumsum(evident)])
    # What has neither area nor words, such as a <br>, goes with its parent.
    return within((before[tree.ends] == before[:-1]) & (~painted | (_count_under(tree, tree.worded) > 0)), tree.ends)


def _blocks(tree: MarkupTree, styled: Ints, hidden: Mask) -> Mask:
    """Tags that are blocks stay blocks, so that no words are glued. Styles add those that truly break the line."""
    by_tag = tree.flags & BLOCK != 0
    by_style = ~by_tag & (styled & BLOCK != 0)
    in_inline_box = within(~by_tag & (styled & _INLINE_BOX != 0), tree.ends)
    aside = by_style & (styled & (FLOATED | PINNED) != 0)
    blocks: Mask = by_tag | by_style & ~in_inline_box & ~(aside & (hidden | (_count_under(tree, tree.worded) == 0)))
    for element in np.flatnonzero(blocks & aside).tolist():
        blocks[element] = not _is_drop_cap(tree, element)
    return blocks


def _is_drop_cap(tree: MarkupTree, element: int) -> bool:
    first, end = tree.first_texts[element], tree.text_ends[element]
    if end - first > 3 or end == len(tree.texts) or tree.tags[tree.text_parents[end]] == "a":
        return False
    letters = "".join(tree.texts[first:end]).strip()
    return len(letters) <= _LONGEST_DROP_CAP and not letters.isdigit() and not tree.texts[end].isspace()


def _part_words(layout: Layout, geometry: Geometry, seams: Numbers) -> None:
    """Put a space where boxes, and no whitespace, keep two words of a line apart: buttons side by side, say."""
    left, right = geometry.text_boxes[seams - 1], geometry.text_boxes[seams]
    gaps = right[:, 0] - left[:, 2]
    apart = (gaps > _WORD_GAP * geometry.font_sizes[layout.text_parents[seams]]) | (right[:, 1] >= left[:, 3] - 2)
    for text in seams[apart & (layout.text_breaks[seams] == NO_BREAK)].tolist():
        last, first = layout.texts[text - 1][-1], layout.texts[text][0]
        if last.isalnum() and first.isalnum() and max(last, first) < _FIRST_UNSPACED_SCRIPT:
            layout.texts[text] = " " + layout.texts[text]

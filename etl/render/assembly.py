"""A tree and its flags to a layout: blank text nodes go, and the breaks between the others are found."""

from typing import Literal

import numpy as np

from etl.records.layout import BLOCK, PARAGRAPH_BREAK, PREFORMATTED, Ints, Layout
from etl.render.head import read_head
from etl.render.tree import MarkupTree, Mask, Numbers


def edges_of(tree: MarkupTree, marked: Mask | Ints) -> Numbers:
    """For each gap before a text node, and the gap after the last, how many marked elements start or end in it."""
    chosen = np.flatnonzero(marked)
    return np.bincount(
        np.concatenate([tree.first_texts[chosen], tree.text_ends[chosen]]), minlength=len(tree.texts) + 1
    )


def assemble(tree: MarkupTree, flags: Ints, reader: Literal["browser", "markup"]) -> Layout:
    kept = tree.worded
    line_breaks = tree.first_texts[[element for element, tag in enumerate(tree.tags) if tag == "br"]]
    gaps = PARAGRAPH_BREAK * edges_of(tree, flags & BLOCK) + np.bincount(line_breaks, minlength=len(tree.texts) + 1)
    breaks = np.minimum(np.diff(np.cumsum(gaps)[kept], prepend=-PARAGRAPH_BREAK), PARAGRAPH_BREAK)
    text_parents = tree.text_parents[kept]
    source = tree.texts
    texts = [source[text] for text in kept.tolist()]

    # Blanks lead the next text, from the last break on. At the start of a line they count only where preformatted.
    last_gap = np.maximum.accumulate(np.where(gaps, np.arange(len(gaps)), 0))
    first_blanks = np.maximum(last_gap[kept], np.concatenate([[0], kept[:-1] + 1]))
    significant = (breaks == 0) | (flags[tree.text_parents[kept - 1]] & PREFORMATTED != 0)
    led = np.flatnonzero((first_blanks < kept) & significant)
    for position, first, last in zip(led.tolist(), first_blanks[led].tolist(), kept[led].tolist(), strict=True):
        texts[position] = "".join(source[first : last + 1])
    after_blanks = (breaks[1:] == PARAGRAPH_BREAK) & (first_blanks[1:] > kept[:-1] + 1)
    is_preformatted = flags[text_parents] & PREFORMATTED != 0
    for position in (np.flatnonzero(after_blanks & is_preformatted[:-1] & is_preformatted[1:]) + 1).tolist():
        texts[position] = _blank_lines(source[kept[position - 1] : first_blanks[position]]) + texts[position]

    return Layout(
        url=tree.url,
        reader=reader,
        head=read_head(tree.document),
        tags=tree.tags,
        attributes=tree.attributes,
        parents=tree.parents,
        ends=tree.ends,
        flags=flags,
        first_texts=np.searchsorted(kept, tree.first_texts).astype(np.int32),
        text_ends=np.searchsorted(kept, tree.text_ends).astype(np.int32),
        texts=texts,
        text_parents=text_parents,
        text_breaks=breaks.astype(np.int32),
    )


def _blank_lines(texts: list[str]) -> str:
    """Return the empty lines in the blanks after a text. Highlighters make a block even of an empty line."""
    line, *blanks = texts
    newlines = "".join(blanks).count("\n")
    return "\n" * (newlines if line.endswith("\n") else newlines - 1)

"""The text nodes as a person reads them: a formula once, no ruby readings, no labels of controls."""

from dataclasses import dataclass

import numpy as np

from etl.extract.names import Names
from etl.extract.tables import data_rows
from etl.extract.tree import LayoutTree
from etl.records import class_names
from etl.records.arrays import Mask, Numbers
from etl.records.layout import (
    FLOATED,
    HIDDEN,
    LINE_BREAK,
    NO_BREAK,
    PARAGRAPH_BREAK,
    PREFORMATTED,
    paragraph_numbers,
    starts_paragraph,
)

_UNREAD = "rt rp select option textarea datalist iframe noembed video audio canvas title desc"
_PERMALINK_SIGNS = frozenset("¶#§🔗")


@dataclass(slots=True)
class Reading:
    """All but `rows` are per text node."""

    texts: list[str]  # empty where the node is not read
    breaks: Numbers
    hidden: Mask
    preformatted: Mask
    altered: Mask  # the text differs from the layout's
    formulas: dict[int, bool]  # the nodes that stand for a TeX formula, and whether it is displayed on its own line
    rows: Mask  # per element: the rows of data tables, each of which is one paragraph


def read(tree: LayoutTree, names: Names, unwanted: Mask) -> Reading:
    layout = tree.layout
    flags = layout.flags[tree.text_parents]
    lengths = np.fromiter(map(len, layout.texts), np.intp, len(layout.texts))
    reading = Reading(
        texts=layout.texts.copy(),
        breaks=layout.text_breaks.copy(),
        hidden=flags & HIDDEN > 0,
        preformatted=tree.texts_within(tree.tagged("pre listing xmp plaintext code")) & (flags & PREFORMATTED > 0),
        altered=np.zeros(len(flags), np.bool_),
        formulas={},
        rows=data_rows(tree, lengths),
    )
    _read_formulas(tree, names, reading)
    _join_drop_caps(tree, reading, lengths)
    for whole in (reading.rows, tree.outermost(tree.tagged("pre") & tree.has_text)):
        if whole.any():
            inner = tree.texts_within(whole) & starts_paragraph(reading.breaks)
            inner[layout.first_texts[whole]] = False
            reading.breaks[inner] = LINE_BREAK
    unread = tree.texts_within(tree.tagged(_UNREAD)) | _hidden_among_visible(reading, _for_screen_readers(tree, names))
    for node in ((lengths <= 3) & tree.texts_within(tree.tagged("a"))).nonzero()[0].tolist():
        if reading.texts[node].strip() in _PERMALINK_SIGNS:
            unread[node] |= node + 1 == len(flags) or reading.breaks[node + 1] or reading.breaks[node]
    unread[list(layout.ocr_confidences)] = False
    unread |= tree.texts_within(unwanted)
    for node in unread.nonzero()[0].tolist():
        reading.texts[node] = " " if reading.texts[node][:1].isspace() else ""
        reading.formulas.pop(node, None)
    reading.altered |= unread
    return reading


def _for_screen_readers(tree: LayoutTree, names: Names) -> Mask:
    """Text nodes that these usual class names would hide, on a page that came without its stylesheets."""
    if (geometry := tree.layout.geometry) and geometry.stylesheets:
        return np.zeros(len(tree.text_parents), np.bool_)
    named = names.having(class_names.SCREEN_READER_ONLY)
    for first, second in class_names.SCREEN_READER_ONLY_PAIRS:
        named |= names.having(first) & names.having(second)
    return tree.texts_within(named & ~names.having(class_names.NEGATION))


def _hidden_among_visible(reading: Reading, unseen: Mask) -> Mask:
    """Tooltips and the like. A paragraph that is hidden as a whole is left for the selector to judge."""
    hidden = reading.hidden | unseen
    if not hidden.any():
        return hidden
    paragraph = paragraph_numbers(reading.breaks)
    among_visible: Mask = hidden & (np.bincount(paragraph, ~hidden) > 0)[paragraph]
    return among_visible


def _join_drop_caps(tree: LayoutTree, reading: Reading, lengths: Numbers) -> None:
    """A floated first letter is a block to the browser, but part of its word to a reader."""
    floated = (tree.layout.flags & FLOATED > 0) & tree.tagged("span b strong em")
    for node in (floated[tree.text_parents] & (lengths <= 2))[:-1].nonzero()[0].tolist():
        is_sibling = tree.parents[tree.text_parents[node]] == tree.text_parents[node + 1]
        if is_sibling and reading.texts[node][-1].isupper():
            reading.breaks[node + 1] = NO_BREAK


def _read_formulas(tree: LayoutTree, names: Names, reading: Reading) -> None:
    """Typesetters write a formula up to three times: as glyphs, as MathML and as TeX. The last is the one to keep."""
    layout, maths = tree.layout, tree.tagged("math") & tree.has_text
    if not maths.any():
        return
    typeset = (names.having(class_names.FORMULA) | tree.tagged("mjx-container")) & (tree.sum_below(maths) == 1)
    wrappers = tree.outermost(typeset & tree.tagged("span mjx-container"))
    wrapper_of = tree.nearest(wrappers)
    for math in tree.outermost(maths).nonzero()[0].tolist():
        whole = int(wrapper_of[math]) or math
        first, end = int(layout.first_texts[whole]), int(layout.text_ends[whole])
        notes = [e for e in range(math, tree.ends[math]) if layout.tags[e].startswith("annotation")]
        tex = next((tree.text_of(e) for e in notes if "tex" in layout.attributes[e].get("encoding", "").lower()), "")
        tex = tex or " ".join(layout.attributes[math].get("alttext", "").split())
        glyphs = layout.texts[
            layout.first_texts[math] : layout.first_texts[notes[0]] if notes else layout.text_ends[math]
        ]
        displayed = layout.attributes[math].get("display") == "block"
        space = " " if layout.texts[first][0].isspace() else ""
        if not displayed and first and layout.first_texts[tree.parents[whole]] < first and reading.breaks[first]:
            reading.breaks[first], space = NO_BREAK, " " * layout.texts[first - 1][-1].isascii()
        if (
            not displayed
            and end < layout.text_ends[tree.parents[whole]]
            and tree.text_parents[end] == tree.parents[whole]
        ):
            reading.breaks[end] = min(reading.breaks[end] % PARAGRAPH_BREAK, LINE_BREAK)
        reading.texts[first:end] = [space + (tex or "".join(map(str.strip, glyphs)))] + [""] * (end - first - 1)
        reading.breaks[first + 1 : end] = NO_BREAK
        reading.hidden[first:end] = layout.flags[whole] & HIDDEN > 0
        reading.altered[first:end] = True
        if tex:
            reading.formulas[first] = displayed

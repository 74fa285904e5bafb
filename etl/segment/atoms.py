"""The visible leaves of a rendered page, which together cover it and share no content."""

from dataclasses import dataclass

import numpy as np

from etl.records.arrays import Indices
from etl.records.layout import HIDDEN, Floats, Geometry, Layout
from etl.segment.blocks import enclose

_KINDS = {
    tag: kind
    for kind, tags in {
        "image": "img svg",
        "animation": "audio canvas embed iframe marquee object video",
        "list": "dir menu ol ul",
        "control": "button input meter progress select textarea",
        "separator": "hr",
    }.items()
    for tag in tags.split()
}
_LIST_PARTS = frozenset({"li", "a", "b", "br", "code", "em", "font", "i", "small", "span", "strong"})


@dataclass(frozen=True, slots=True)
class Atoms:
    kinds: list[str]
    boxes: Floats
    of_texts: Indices  # the atom of each text node; -1 for hidden text


def find_atoms(layout: Layout, geometry: Geometry) -> Atoms:
    shown = (layout.flags & HIDDEN == 0) & (geometry.boxes[:, 2:] > geometry.boxes[:, :2]).all(axis=1)
    of_texts = np.full(len(layout.texts), -1, np.intp)
    elements: list[int] = []
    covered_to = 0
    for element in np.flatnonzero(shown).tolist():
        kind = _KINDS.get(layout.tags[element])
        if kind is None or element < covered_to:
            continue
        end = int(layout.ends[element])
        # An atom is of one kind throughout, so a list that holds more than lines of text is not one.
        if kind == "list" and not all(layout.tags[part] in _LIST_PARTS for part in range(element + 1, end)):
            continue
        of_texts[layout.first_texts[element] : layout.text_ends[element]] = len(elements)
        elements.append(element)
        covered_to = end

    visible = ~np.isnan(geometry.text_boxes[:, 0])
    loose = np.flatnonzero(visible & (of_texts < 0))
    of_texts[loose] = len(elements) + np.arange(len(loose))
    of_texts[~visible] = -1
    kinds = [_KINDS[layout.tags[element]] for element in elements] + ["text"] * len(loose)
    # A list's own box spans its container; its text shows where it really is.
    boxes = enclose(geometry.text_boxes[visible], of_texts[visible], len(kinds))
    for atom, element in enumerate(elements):
        if kinds[atom] != "list" or np.isnan(boxes[atom, 0]):
            boxes[atom] = geometry.boxes[element]
    return Atoms(kinds, boxes, of_texts)

"""What the tree says of each seam: the kinds, names and sizes of the branches that meet there."""

import re
from functools import lru_cache
from zlib import crc32

import numpy as np

from etl.records import class_names
from etl.records.ancestry import sum_above, within
from etl.records.arrays import Indices
from etl.records.layout import BOLD, Floats, Layout
from etl.segment.learned.seams import KIND, Seams

_ONE_HOT = np.eye(len(KIND), dtype=np.float32)[:, : KIND["link"]]
_NAME_BITS = {word: 2 << place for place, words in enumerate(class_names.SEGMENT_MODEL_STEMS) for word in words.split()}
_NAME_WORD = re.compile("|".join(_NAME_BITS))
_NAME_LENGTH = 64  # what follows is mostly utility classes


def tree_features(layout: Layout, seams: Seams) -> Floats:
    """A column for each seam."""
    count, kinds = len(seams), seams.kinds
    before = np.arange(count)
    branches = np.stack([seams.closing, seams.opening, seams.around])
    bare = branches < 0
    # Five spans of paragraphs: the two branches, what is around them, and the paragraph on each side.
    firsts = np.vstack([np.where(bare, [before, before + 1, before], seams.firsts[branches]), before, before + 1])
    ends = np.vstack([np.where(bare, firsts[:3] + 1, seams.ends[branches]), before + 1, before + 2])
    ends = np.maximum(ends, firsts)

    lengths = np.fromiter(map(len, map(str.strip, layout.texts)), np.intp, len(layout.texts))[seams.texts]
    holders = layout.text_parents[seams.texts]
    linked, headed = within(kinds == KIND["link"], layout.ends), within(kinds == KIND["heading"], layout.ends)
    amounts = [
        lengths,
        lengths * linked[holders],
        lengths * (layout.flags[holders] & BOLD > 0),
        lengths * headed[holders],
    ]
    sums = np.zeros((4, count + 2), np.float32)
    np.cumsum(np.add.reduceat(amounts, seams.starts, axis=1), axis=1, out=sums[:, 1:])
    in_spans = sums[:, ends] - sums[:, firsts]
    headings = np.append(0, np.cumsum(headed[seams.leaves]))
    images, rules = (np.append(0, np.cumsum(kinds == KIND[name])) for name in ("image", "rule"))
    siblings = np.bincount(seams.around)[seams.around]
    names = _names(layout, branches)
    branch_kinds = np.where(bare, 0, kinds[branches])

    counts = np.vstack(
        [
            in_spans[0],
            (ends - firsts)[:3],
            (headings[ends] - headings[firsts])[:3],
            np.where(bare, 0, images[layout.ends[branches]] - images[branches]),
            np.maximum(rules[seams.leaves[1:]] - rules[seams.leaves[:-1]], 0),
            np.bincount(seams.ends[seams.holders], minlength=count + 2)[1:-1],
            np.bincount(seams.firsts[seams.holders], minlength=count + 1)[1:],
            sum_above(kinds >= 0, layout.ends)[seams.around],
            siblings,
            np.full(count, count),
            before,
            count - before,
        ]
    )
    return np.vstack(
        [
            np.log1p(counts, dtype=np.float32),
            *(in_spans[1:] / np.maximum(in_spans[0], 1)),
            in_spans[0, :3] / max(sums[0, -1], 1),
            (ends - firsts)[:3] / (count + 1),
            *_ONE_HOT[branch_kinds].transpose(0, 2, 1),
            *(names[..., None] >> np.arange(len(class_names.SEGMENT_MODEL_STEMS) + 1) & 1).transpose(0, 2, 1),
            branch_kinds[0] == branch_kinds[1],
            (names[0] >> 16 == names[1] >> 16) & (names[0] >> 16 != 0),
            (names[0] >> 16 != names[1] >> 16),
            kinds[seams.leaves[:-1]] == kinds[seams.leaves[1:]],
            headed[seams.leaves[firsts[0]]],
            firsts[0] == firsts[2],
            ends[1] == ends[2],
            *(within(kinds == KIND[name], layout.ends)[seams.around] for name in ("item", "cell", "form", "section")),
        ],
        dtype=np.float32,
    )


def _names(layout: Layout, elements: Indices) -> Indices:
    """Low bits: whether each has an id, and the groups of its names' words. From bit 16: a hash of its first class."""
    named = np.zeros(len(layout.tags) + 1, np.intp)
    named[elements] = 1
    named[-1] = 0
    distinct = np.flatnonzero(named)
    named[distinct] = [
        _class_bits(given.get("class", "")[:_NAME_LENGTH]) | (_word_bits(given["id"]) | 1 if "id" in given else 0)
        for given in map(layout.attributes.__getitem__, distinct.tolist())
    ]
    return named[elements]


@lru_cache(maxsize=4096)
def _class_bits(classes: str) -> int:
    first = classes.lstrip().partition(" ")[0].rstrip("0123456789")
    return _word_bits(classes) | crc32(first.encode(errors="replace")) << 16


def _word_bits(names: str) -> int:
    return sum(set(map(_NAME_BITS.__getitem__, _NAME_WORD.findall(names[:_NAME_LENGTH].lower()))))

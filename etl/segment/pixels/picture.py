"""A layout's picture as grey pixels, and what is drawn on it: lines of text, and figures."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from etl.records.arrays import Mask
from etl.records.layout import Floats
from etl.segment.adjacency import adjacent_pairs, connected_components, distances
from etl.segment.blocks import block_count, enclose, number_blocks

Pixels = NDArray[np.uint8]

# Ink is found by contrast with the next pixel, so it makes no difference whether the ground is light, dark or tinted.
_INK_CONTRAST = 28
_RULE_CONTRAST = 6
_RULE_LENGTH = 40
_LETTER_GAP = 6
_BAND_HEIGHT = 4096
_LINE_HEIGHT = 32


@dataclass(frozen=True, slots=True)
class Marks:
    lines: Floats  # what may be text, as boxes
    figures: Floats  # all other ink


def decode(strips: list[bytes]) -> Pixels:
    return np.concatenate([np.asarray(Image.open(io.BytesIO(strip)).convert("L")) for strip in strips])


def crop(pixels: Pixels, box: Floats, margin: int = 0) -> Pixels:
    left, top, right, bottom = (max(int(side), 0) for side in box + np.array([-margin, -margin, margin, margin]))
    return pixels[top:bottom, left:right]


def _ground(patch: Pixels) -> tuple[int, bool]:
    """The background's shade, and whether it is plain: the median around the edge or, inside a frame, of the whole."""
    for sample in np.concatenate([patch[0], patch[-1], patch[:, 0], patch[:, -1]]), patch.ravel():
        shade = int(np.partition(sample, len(sample) // 2)[len(sample) // 2])
        if (np.abs(patch.astype(np.int16) - shade) < 14).mean() > (0.35 if sample.size < patch.size else 0.5):
            return shade, True
    return shade, False


def find_marks(pixels: Pixels) -> Marks:
    blots = []
    for top, bottom in _bands(pixels):
        band = pixels[top:bottom].astype(np.int16)
        across, down = (
            np.abs(np.diff(band, axis=1, prepend=band[:, :1])),
            np.abs(np.diff(band, axis=0, prepend=band[:1])),
        )
        # Borders, underlines and the edges of backgrounds would tie everything near them together.
        level = _long_runs(down >= _RULE_CONTRAST, _RULE_LENGTH)
        upright = _long_runs(across.T >= _RULE_CONTRAST, _RULE_LENGTH).T
        ink = ((across >= _INK_CONTRAST) & ~upright) | ((down >= _INK_CONTRAST) & ~level)
        blots.append(_components(~_long_runs(~ink, _LETTER_GAP)) + np.array([0, top, 0, top], np.float32))
    boxes = np.concatenate(blots)
    boxes = boxes[(boxes[:, 2:] - boxes[:, :2]).min(axis=1) >= 2]
    # Punctuation and short bold words are mostly ink, so small blots are judged only once they are joined into lines.
    words = np.array([box[3] - box[1] <= 24 or _is_on_plain_ground(pixels, box) for box in boxes], bool)
    parted = [part for box in boxes[words] for part in _part_lines(pixels, box)]
    joined = _join_words(np.array(parted, np.float32).reshape(-1, 4))
    joined = joined[(joined[:, 2:] - joined[:, :2] >= 6).all(axis=1)]
    legible = np.array([_is_on_plain_ground(pixels, box) for box in joined], bool)
    widths, heights = (joined[:, 2:] - joined[:, :2]).T
    legible |= (heights >= 10) & (heights <= 24) & (widths >= 5 * heights)  # shaped like text, on a photo
    return Marks(joined[legible], np.concatenate([boxes[~words], joined[~legible]]))


def _bands(pixels: Pixels) -> Iterator[tuple[int, int]]:
    """Cut a tall picture at its quietest rows, so that memory is bounded and no line of text is split."""
    top = 0
    while len(pixels) - top > _BAND_HEIGHT:
        start = top + _BAND_HEIGHT // 2
        rows = pixels[start : top + _BAND_HEIGHT]
        bottom = start + int((rows[:, 1:] != rows[:, :-1]).sum(axis=1).argmin())
        yield top, bottom
        top = bottom
    yield top, len(pixels)


def _long_runs(mask: Mask, length: int) -> Mask:
    """Keep the horizontal runs of at least `length`. Shifts that double take a few passes where a filter takes many."""
    shifts = [min(1 << power, length - (1 << power)) for power in range((length - 1).bit_length())]
    runs = mask.copy(order="K")
    for shift in shifts:
        runs[:, :-shift] &= runs[:, shift:].copy(order="K")
        runs[:, -shift:] = False
    for shift in shifts:
        runs[:, shift:] |= runs[:, :-shift].copy(order="K")
    return runs


def _components(mask: Mask) -> Floats:
    found = ndimage.find_objects(ndimage.label(mask)[0])
    return np.array([(x.start, y.start, x.stop, y.stop) for y, x in found], np.float32).reshape(-1, 4)


def _is_on_plain_ground(pixels: Pixels, box: Floats) -> bool:
    return _ground(crop(pixels, box, 1))[1]


def _part_lines(pixels: Pixels, box: Floats) -> list[Floats]:
    """Tightly set lines touch. They are parted at the rows that cross next to no strokes."""
    left, top, right, bottom = box
    if bottom - top < 20 or right - left < 40:
        return [box]
    strokes = (np.abs(np.diff(crop(pixels, box).astype(np.int16), axis=1)) >= _INK_CONTRAST).sum(axis=1)
    dense = np.flatnonzero(_long_runs(strokes[None] > 0.25 * strokes.max(), 4)[0])
    valleys = [start + strokes[start:end].argmin() for start, end in pairwise(dense.tolist()) if end - start > 2]
    cuts = [top, *(top + row for row in valleys if strokes[row] < 0.12 * strokes.max()), bottom]
    return [np.array([left, upper, right, lower], np.float32) for upper, lower in pairwise(cuts)]


def _join_words(words: Floats) -> Floats:
    """Spaces grow with the size of the type, and dots and punctuation stand apart from their letters."""
    pairs = adjacent_pairs(words)
    first, second = words[pairs[:, 0]], words[pairs[:, 1]]
    heights = np.sort([first[:, 3] - first[:, 1], second[:, 3] - second[:, 1]], axis=0)
    shared = np.minimum(first[:, 3], second[:, 3]) - np.maximum(first[:, 1], second[:, 1])
    level = (shared >= 0.7 * heights[0]) & ((heights[1] <= 2 * heights[0]) | (heights[0] <= 8)) & (heights[1] < 80)
    lines = number_blocks(
        connected_components(len(words), pairs[level & (distances(first, second) <= 0.9 * heights[1])])
    )
    return enclose(words, lines, block_count(lines))


def line_image(pixels: Pixels, box: Floats, narrowing: float = 1) -> Image.Image:
    """A line as Tesseract reads it best: dark on white, at full contrast, and larger than screen type."""
    patch = crop(pixels, box, 1)
    ink = patch.astype(np.int16) - _ground(patch)[0]
    ink = np.maximum(ink if ink.sum() > 0 else -ink, 0)
    image = Image.fromarray((255 - ink * (255 / max(ink.max(), _INK_CONTRAST))).astype(np.uint8))
    scale = float(np.clip(_LINE_HEIGHT / image.height, 1, 2.5))
    return image.resize((round(image.width * scale * narrowing), round(image.height * scale)), Image.Resampling.BICUBIC)

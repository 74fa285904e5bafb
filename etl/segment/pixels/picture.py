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
_RULE_LENGTH = 40  # this and all sizes are in pixels
_LETTER_GAP = 6  # a narrower gap in the ink lies within a word
_BAND_HEIGHT = 4096

# A background is plain if so much of a patch is within the tolerance of its shade.
_SHADE_TOLERANCE = 14
_PLAIN_BY_EDGE, _PLAIN_BY_WHOLE = 0.35, 0.5

_SMALLEST_BLOT, _SMALLEST_LINE = 2, 6  # on the shorter side
_TEXT_HEIGHTS = 10, 24  # of a line of ordinary type
_TEXT_ASPECT = 5  # its least width, in heights

# Parting lines that touch. The shares are of the strokes in the densest row.
_LEAST_STACK_WIDTH, _LEAST_STACK_HEIGHT = 40, 20
_DENSE_SHARE, _DENSE_ROWS = 0.25, 4  # the middle of a line
_VALLEY_SHARE = 0.12

# Joining words into lines.
_LEVEL_SHARE = 0.7  # of the lower one's height is beside the other
_WIDEST_SPACE = 0.9  # times the height
_PUNCTUATION_HEIGHT = 8
_TALLEST_WORD = 80

_OCR_LINE_HEIGHT, _MOST_ENLARGEMENT = 32, 2.5


@dataclass(frozen=True, slots=True)
class Marks:
    """The connected components of a picture's ink."""

    lines: Floats  # what may be text, as boxes
    figures: Floats  # all other ink


def decode(strips: list[bytes]) -> Pixels:
    """Return the PNG strips, from the top down, as one grey picture."""
    return np.concatenate([np.asarray(Image.open(io.BytesIO(strip)).convert("L")) for strip in strips])


def crop(pixels: Pixels, box: Floats, margin: int = 0) -> Pixels:
    left, top, right, bottom = (max(int(side), 0) for side in box + np.array([-margin, -margin, margin, margin]))
    return pixels[top:bottom, left:right]


def _background(patch: Pixels) -> tuple[int, bool]:
    """Return the shade, and whether it is plain: the median around the edge or, inside a frame, of the whole."""
    edge = np.concatenate([patch[0], patch[-1], patch[:, 0], patch[:, -1]])
    for sample in (edge, patch.ravel()):
        shade = int(np.partition(sample, len(sample) // 2)[len(sample) // 2])
        share = (np.abs(patch.astype(np.int16) - shade) < _SHADE_TOLERANCE).mean()
        if share > (_PLAIN_BY_EDGE if sample.size < patch.size else _PLAIN_BY_WHOLE):
            return shade, True
    return shade, False


def find_marks(pixels: Pixels) -> Marks:
    """Return the boxes of what is drawn on the picture, with words joined into lines."""
    blots = np.concatenate([_blots(pixels, top, bottom) for top, bottom in _bands(pixels)])
    blots = blots[(blots[:, 2:] - blots[:, :2]).min(axis=1) >= _SMALLEST_BLOT]
    lowest, tallest = _TEXT_HEIGHTS
    # Punctuation and short bold words are mostly ink, so small blots are judged only once they are joined into lines.
    is_word = np.array([box[3] - box[1] <= tallest or _is_on_plain_ground(pixels, box) for box in blots], bool)
    words = [part for box in blots[is_word] for part in _part_lines(pixels, box)]
    lines = _join_words(np.array(words, np.float32).reshape(-1, 4))
    lines = lines[(lines[:, 2:] - lines[:, :2] >= _SMALLEST_LINE).all(axis=1)]

    widths, heights = (lines[:, 2:] - lines[:, :2]).T
    is_text = np.array([_is_on_plain_ground(pixels, box) for box in lines], bool)
    is_text |= (heights >= lowest) & (heights <= tallest) & (widths >= _TEXT_ASPECT * heights)  # even on a photo
    return Marks(lines[is_text], np.concatenate([blots[~is_word], lines[~is_text]]))


def _blots(pixels: Pixels, top: int, bottom: int) -> Floats:
    """Return the boxes of the ink in these rows: edge detection, run-length smoothing, and connected components."""
    band = pixels[top:bottom].astype(np.int16)
    across = np.abs(np.diff(band, axis=1, prepend=band[:, :1]))
    down = np.abs(np.diff(band, axis=0, prepend=band[:1]))
    # Borders, underlines and the edges of backgrounds would tie everything near them together.
    level_rules = _long_runs(down >= _RULE_CONTRAST, _RULE_LENGTH)
    upright_rules = _long_runs(across.T >= _RULE_CONTRAST, _RULE_LENGTH).T
    ink = ((across >= _INK_CONTRAST) & ~upright_rules) | ((down >= _INK_CONTRAST) & ~level_rules)
    smoothed = ~_long_runs(~ink, _LETTER_GAP)
    return _components(smoothed) + np.array([0, top, 0, top], np.float32)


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
    return _background(crop(pixels, box, 1))[1]


def _part_lines(pixels: Pixels, box: Floats) -> list[Floats]:
    """Tightly set lines touch. They are parted at the rows that cross next to no strokes."""
    left, top, right, bottom = box
    if bottom - top < _LEAST_STACK_HEIGHT or right - left < _LEAST_STACK_WIDTH:
        return [box]
    strokes = (np.abs(np.diff(crop(pixels, box).astype(np.int16), axis=1)) >= _INK_CONTRAST).sum(axis=1)
    dense = np.flatnonzero(_long_runs(strokes[None] > _DENSE_SHARE * strokes.max(), _DENSE_ROWS)[0])
    valleys = [start + strokes[start:end].argmin() for start, end in pairwise(dense.tolist()) if end - start > 2]
    cuts = [top, *(top + row for row in valleys if strokes[row] < _VALLEY_SHARE * strokes.max()), bottom]
    return [np.array([left, upper, right, lower], np.float32) for upper, lower in pairwise(cuts)]


def _join_words(words: Floats) -> Floats:
    """Spaces grow with the size of the type, and dots and punctuation stand apart from their letters."""
    pairs = adjacent_pairs(words)
    first, second = words[pairs[:, 0]], words[pairs[:, 1]]
    lower, taller = np.sort([first[:, 3] - first[:, 1], second[:, 3] - second[:, 1]], axis=0)
    shared = np.minimum(first[:, 3], second[:, 3]) - np.maximum(first[:, 1], second[:, 1])
    are_level = shared >= _LEVEL_SHARE * lower
    are_one_type = ((taller <= 2 * lower) | (lower <= _PUNCTUATION_HEIGHT)) & (taller < _TALLEST_WORD)
    are_close = distances(first, second) <= _WIDEST_SPACE * taller
    lines = number_blocks(connected_components(len(words), pairs[are_level & are_one_type & are_close]))
    return enclose(words, lines, block_count(lines))


def line_image(pixels: Pixels, box: Floats, narrowing: float = 1) -> Image.Image:
    """Return a line as Tesseract reads it best: dark on white, at full contrast, and larger than screen type."""
    patch = crop(pixels, box, 1)
    ink = patch.astype(np.int16) - _background(patch)[0]
    ink = np.maximum(ink if ink.sum() > 0 else -ink, 0)
    image = Image.fromarray((255 - ink * (255 / max(ink.max(), _INK_CONTRAST))).astype(np.uint8))
    scale = float(np.clip(_OCR_LINE_HEIGHT / image.height, 1, _MOST_ENLARGEMENT))
    return image.resize((round(image.width * scale * narrowing), round(image.height * scale)), Image.Resampling.BICUBIC)

"""Text that only pixels hold: read from a page's images and canvases, and put into its layout."""

from dataclasses import dataclass, replace

import numpy as np
from PIL.Image import Image

from etl.records.arrays import Indices, Mask
from etl.records.layout import PARAGRAPH_BREAK, Floats, Geometry, Layout
from etl.segment.blocks import block_count, enclose, number_blocks
from etl.segment.ocr import OcrText, installed_languages, pool, read_lines, require
from etl.segment.pixels.languages import choose_languages
from etl.segment.pixels.picture import Pixels, crop, decode, find_marks, line_image
from etl.segment.pixels.regions import find_regions, reading_order
from etl.settings.segment import SegmentOptions

_LEAST_CONFIDENCE = 0.6
_SURE = 0.9
_USUAL_LANGUAGES = ("eng", "chi_sim", "chi_tra", "jpn")
# Signs and watermarks in photos are few and short. Lines of running text are long, and cover much of their image.
_LONG_LINE = 8  # times its height
_LEAST_COVER = 0.03
_LEAST_BYTES = 120


@dataclass(frozen=True, slots=True)
class _Paragraph:
    image: int
    box: Floats
    reading: OcrText


def with_pixel_text(layout: Layout, geometry: Geometry, images: Indices, options: SegmentOptions) -> Layout:
    pixels, strict = decode(layout.picture), options.ocr == "auto"
    found: dict[int, Floats] = {}
    taken = geometry.text_boxes  # the page's own text, or another image, may be laid over an image
    for image in images.tolist():
        if len(lines := _lines_in(pixels, geometry.boxes[image], taken, strict)):
            found[image], taken = lines, np.concatenate([taken, lines])
    if not found:
        return layout
    line_images = [line_image(pixels, line) for lines in found.values() for line in lines]
    languages, remark = choose_languages(layout, layout.head.title + "".join(layout.texts), options)
    if options.ocr_languages == "auto" and not remark:
        languages = _best_language(line_images, languages)
    readings = iter(read_lines(line_images, languages))
    paragraphs = [
        paragraph
        for image, lines in found.items()
        for paragraph in _paragraphs(image, lines, [next(readings) for _ in lines])
        if paragraph.reading.confidence >= _LEAST_CONFIDENCE and any(map(str.isalnum, paragraph.reading.text))
    ]
    if not paragraphs and strict:
        remark = remark or f"ocr: an image seems to hold text, but not in the language {languages}; see --ocr-languages"
    if sum(len(paragraph.reading.text.encode()) for paragraph in paragraphs) < (_LEAST_BYTES if strict else 1):
        return replace(layout, fallback_reason=layout.fallback_reason or remark)
    if geometry.boxes[list(found), 3].max() > len(pixels) + 1:
        remark = f"ocr: read only as far as the picture goes, {len(pixels)} px"
    return replace(_inserted(layout, geometry, paragraphs), fallback_reason=layout.fallback_reason or remark)


def _lines_in(pixels: Pixels, box: Floats, taken: Floats, strict: bool) -> Floats:
    """The boxes of an image's lines of text in reading order; none if it looks like a photo."""
    box = np.maximum(box, 0)
    patch = crop(pixels, box)
    if not patch.size or not len((marks := find_marks(patch)).lines):
        return np.empty((0, 4), np.float32)
    order = reading_order(marks.lines, find_regions(marks, patch.shape[1], "normal"), by_paragraph=False)
    lines: Floats = marks.lines[np.concatenate(order)] + np.tile(box[:2], 2)
    for over in taken[_overlaps(taken, box)]:
        lines = lines[~_overlaps(lines, over)]
    widths, heights = (lines[:, 2:] - lines[:, :2]).T
    cover = (widths * heights)[widths >= _LONG_LINE * heights].sum() / patch.size
    return lines[:0] if strict and cover < _LEAST_COVER else lines


def _overlaps(boxes: Floats, box: Floats) -> Mask:
    return np.asarray((boxes[:, :2] < box[2:]).all(axis=1) & (boxes[:, 2:] > box[:2]).all(axis=1))


def _best_language(lines: list[Image], guess: str) -> str:
    """The words around an image are few, and often the template's. So a doubtful guess is tried against others."""
    sample = sorted(lines, key=lambda line: -line.width)[:5]
    confidences = {}
    for language in dict.fromkeys([guess, *_USUAL_LANGUAGES]):
        if language in installed_languages():
            confidences[language] = pool(read_lines(sample, language)).confidence
            if confidences[guess] >= _SURE:
                break
    best = max(confidences, key=confidences.__getitem__)
    if confidences[best] < _LEAST_CONFIDENCE:
        require("+".join(_USUAL_LANGUAGES))
    return best


def _paragraphs(image: int, lines: Floats, readings: list[OcrText]) -> list[_Paragraph]:
    """A paragraph ends at a wider step than the usual, and at a line that stops well short of the next one's end."""
    left, top, right, bottom = lines.T
    steps, height = np.diff(top + bottom) / 2, np.median(bottom - top)
    down = steps > height / 2
    usual = np.percentile(steps[down], 30) if down.any() else height
    short = right[:-1] - left[1:] < 0.7 * (right[1:] - left[1:])
    numbers = number_blocks(np.append(0, np.cumsum((steps > 1.3 * usual) | (steps < -height) | (down & short))))
    boxes, bounds = enclose(lines, numbers, block_count(numbers)), np.append(0, np.cumsum(np.bincount(numbers)))
    return [_Paragraph(image, box, pool(readings[bounds[n] : bounds[n + 1]])) for n, box in enumerate(boxes)]


def _inserted(layout: Layout, geometry: Geometry, paragraphs: list[_Paragraph]) -> Layout:
    images = np.array([paragraph.image for paragraph in paragraphs], np.int32)
    places = layout.first_texts[images]
    numbers = places + np.arange(len(places))
    texts = list(layout.texts)
    for number, paragraph in zip(numbers.tolist(), paragraphs, strict=True):
        texts.insert(number, paragraph.reading.text)
    breaks = layout.text_breaks.copy()
    breaks[places[places < len(breaks)]] = PARAGRAPH_BREAK
    boxes = np.insert(geometry.text_boxes, places, [paragraph.box for paragraph in paragraphs], axis=0)
    return replace(
        layout,
        first_texts=layout.first_texts + np.searchsorted(images, np.arange(len(layout.tags))).astype(np.int32),
        text_ends=layout.text_ends + np.searchsorted(images, layout.ends).astype(np.int32),
        texts=texts,
        text_parents=np.insert(layout.text_parents, places, images),
        text_breaks=np.insert(breaks, places, PARAGRAPH_BREAK),
        geometry=replace(geometry, text_boxes=boxes),
        ocr_confidences={n: each.reading.confidence for n, each in zip(numbers.tolist(), paragraphs, strict=True)},
    )

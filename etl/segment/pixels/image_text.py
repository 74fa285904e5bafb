"""Text that only pixels hold: read from a page's images and canvases, and put into its layout."""

from dataclasses import dataclass, replace

import numpy as np
from PIL.Image import Image

from etl.records.arrays import Indices, Mask, running_total
from etl.records.layout import PARAGRAPH_BREAK, Floats, Geometry, Layout
from etl.segment.blocks import block_count, enclose, number_blocks
from etl.segment.ocr import OcrText, installed_languages, pool, read_lines, require
from etl.segment.pixels.languages import choose_languages
from etl.segment.pixels.picture import Pixels, crop, decode, find_marks, line_image
from etl.segment.pixels.regions import find_regions, reading_order
from etl.settings.recipe import SegmentOptions

_LEAST_CONFIDENCE = 0.6  # of a paragraph that is kept
_SURE = 0.9  # a confidence at which no other language is tried
_SAMPLE_LINES = 5  # on which a language is tried
_USUAL_LANGUAGES = ("eng", "chi_sim", "chi_tra", "jpn")
# Signs and watermarks in photos are few and short. Lines of running text are long, and cover much of their image.
_LONG_LINE = 8  # times its height
_LEAST_COVER = 0.03
_LEAST_BYTES = 120
# Where a paragraph ends.
_USUAL_STEP_PERCENTILE = 30  # of the steps from line to line; the wider ones lie between paragraphs
_WIDE_STEP = 1.3  # times the usual
_SHORT_LINE = 0.7  # of the next line's width


@dataclass(frozen=True, slots=True)
class _Paragraph:
    image: int
    box: Floats
    reading: OcrText


def with_pixel_text(layout: Layout, geometry: Geometry, images: Indices, options: SegmentOptions) -> Layout:
    """Return the layout with a text node for each paragraph that OCR reads in these images.

    What could not be read is told in its `fallback_reason`. Raise UnreadablePictureError if Tesseract cannot run.
    """
    pixels, strict = decode(layout.picture), options.ocr == "auto"
    found = _lines_by_image(pixels, geometry, images, strict)
    if not found:
        return layout
    line_images = [line_image(pixels, line) for lines in found.values() for line in lines]
    languages, remark = choose_languages(layout, layout.head.title + "".join(layout.texts), options)
    if options.ocr_languages == "auto" and not remark:
        languages = _best_language(line_images, languages)
    readings = iter(read_lines(line_images, languages))
    paragraphs = []
    for image, lines in found.items():
        read = _paragraphs(image, lines, [next(readings) for _ in lines])
        paragraphs += [paragraph for paragraph in read if _is_legible(paragraph.reading)]

    if not paragraphs and strict:
        remark = remark or f"ocr: an image seems to hold text, but not in the language {languages}; see --ocr-languages"
    if sum(len(paragraph.reading.text.encode()) for paragraph in paragraphs) < (_LEAST_BYTES if strict else 1):
        return replace(layout, fallback_reason=layout.fallback_reason or remark)
    if geometry.boxes[list(found), 3].max() > len(pixels) + 1:
        remark = f"ocr: read only as far as the picture goes, {len(pixels)} px"
    return replace(_inserted(layout, geometry, paragraphs), fallback_reason=layout.fallback_reason or remark)


def _is_legible(reading: OcrText) -> bool:
    return reading.confidence >= _LEAST_CONFIDENCE and any(map(str.isalnum, reading.text))


def _lines_by_image(pixels: Pixels, geometry: Geometry, images: Indices, strict: bool) -> dict[int, Floats]:
    found = {}
    taken = geometry.text_boxes  # the page's own text, or another image, may be laid over an image
    for image in images.tolist():
        lines = _lines_in(pixels, geometry.boxes[image], taken, strict)
        if len(lines):
            found[image] = lines
            taken = np.concatenate([taken, lines])
    return found


def _lines_in(pixels: Pixels, box: Floats, taken: Floats, strict: bool) -> Floats:
    """Return an image's lines in reading order, but for those under `taken`. If `strict`, a photo has none."""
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
    sample = sorted(lines, key=lambda line: -line.width)[:_SAMPLE_LINES]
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
    usual = np.percentile(steps[down], _USUAL_STEP_PERCENTILE) if down.any() else height
    short = right[:-1] - left[1:] < _SHORT_LINE * (right[1:] - left[1:])
    next_column = steps < -height
    numbers = number_blocks(running_total((steps > _WIDE_STEP * usual) | next_column | (down & short)))
    boxes = enclose(lines, numbers, block_count(numbers))
    bounds = running_total(np.bincount(numbers))
    return [_Paragraph(image, box, pool(readings[bounds[n] : bounds[n + 1]])) for n, box in enumerate(boxes)]


def _inserted(layout: Layout, geometry: Geometry, paragraphs: list[_Paragraph]) -> Layout:
    """Return the layout with each paragraph as a text node under its image."""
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

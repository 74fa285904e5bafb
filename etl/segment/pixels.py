"""Pixel segmentation after CN101937438: regions from the picture, and their text from the DOM by way of OCR."""

from dataclasses import dataclass

import numpy as np

from etl.records.document import Segmentation
from etl.records.layout import Floats, Layout
from etl.segment.blocks import Indices, block_count, enclose, hidden_texts
from etl.segment.languages import choose_languages
from etl.segment.mapping import map_as_published, map_in_context
from etl.segment.ocr import UnreadableError, pool, read_lines
from etl.segment.picture import decode, find_marks, line_image
from etl.segment.regions import find_regions, reading_order
from etl.segment.structure import with_hidden_blocks
from etl.settings.segment import SegmentOptions

# Tesseract's time goes by the width of a line. Mapping bears the few errors that narrower letters bring.
_NARROWING = 0.7


@dataclass(frozen=True, slots=True)
class Region:
    lines: Floats
    text: str


def segment_by_pixels(layout: Layout, options: SegmentOptions) -> Segmentation:
    visible = np.flatnonzero(~hidden_texts(layout))
    if not len(visible):
        raise UnreadableError("the page has no visible text")
    languages, remark = choose_languages(layout, "".join(layout.texts[text] for text in visible), options)
    regions = read_regions(layout.picture, languages, options.granularity)
    labels, mapped_share = map_texts(layout, visible, regions, options)

    text_blocks = with_hidden_blocks(layout, labels)
    count = block_count(text_blocks)
    boxes = np.full((count, 4), np.nan, np.float32)
    ocr_texts: list[str | None] = [None] * count
    for block, label in dict(zip(text_blocks[visible].tolist(), labels.tolist(), strict=True)).items():
        lines, ocr_texts[block] = regions[label].lines, regions[label].text
        boxes[block] = enclose(lines, np.zeros(len(lines), np.intp), 1)
    return Segmentation("pixels", text_blocks, boxes, None, ocr_texts, mapped_share, remark)


def read_regions(picture: list[bytes], languages: str, granularity: str) -> list[Region]:
    pixels = decode(picture)
    marks = find_marks(pixels)
    if not len(marks.lines):
        raise UnreadableError("the picture shows no text")
    readings = read_lines([line_image(pixels, line, _NARROWING) for line in marks.lines], languages)
    return [
        Region(marks.lines[lines], pool([readings[line] for line in lines]).text)
        for lines in reading_order(marks.lines, find_regions(marks, pixels.shape[1], granularity))
    ]


def map_texts(layout: Layout, texts: Indices, regions: list[Region], options: SegmentOptions) -> tuple[Indices, float]:
    """Each text node's region, and the share of characters in nodes whose own n-grams were found."""
    mapping = map_in_context if options.text_mapping == "context" else map_as_published
    labels, mapped = mapping(layout, texts, [region.text for region in regions], options)
    if not mapped.any():
        raise UnreadableError("no text of the page was found in its picture")
    return labels, float(np.average(mapped, weights=[len("".join(layout.texts[text].split())) or 1 for text in texts]))

"""Pixel segmentation after CN101937438: regions from the picture, and their text from the DOM by way of OCR."""

from dataclasses import dataclass

import numpy as np

from etl.records.document import Segmentation
from etl.records.layout import Floats, Layout
from etl.segment.blocks import Indices, block_count, hidden_texts
from etl.segment.languages import choose_languages
from etl.segment.mapping import map_as_published, map_in_context
from etl.segment.ocr import Reading, UnreadableError, pool, read_lines
from etl.segment.picture import Marks, decode, find_marks, line_image
from etl.segment.regions import find_regions, reading_order
from etl.segment.structure import with_hidden_blocks
from etl.settings.segment import SegmentOptions

# Tesseract's time goes by the width of a line. Mapping bears the few errors that narrower letters bring.
_NARROWING = 0.7


@dataclass(frozen=True, slots=True)
class Scan:
    """All that is taken from the picture."""

    marks: Marks
    readings: list[Reading]  # per line
    width: int
    remark: str | None


@dataclass(frozen=True, slots=True)
class Region:
    lines: Floats
    text: str


def scan_picture(layout: Layout, options: SegmentOptions) -> Scan:
    visible = np.flatnonzero(~hidden_texts(layout)).tolist()
    if not visible:
        raise UnreadableError("the page has no visible text")
    languages, remark = choose_languages(layout, "".join(layout.texts[text] for text in visible), options)
    pixels = decode(layout.picture)
    if layout.geometry and layout.geometry.height > len(pixels) + 1:
        raise UnreadableError(f"the page is taller than its picture, which ends at {len(pixels)} px")
    marks = find_marks(pixels)
    if not len(marks.lines):
        raise UnreadableError("the picture shows no text")
    readings = read_lines([line_image(pixels, line, _NARROWING) for line in marks.lines], languages)
    return Scan(marks, readings, pixels.shape[1], remark)


def segment_scan(layout: Layout, scan: Scan, options: SegmentOptions) -> Segmentation:
    visible = np.flatnonzero(~hidden_texts(layout))
    regions = regions_of(scan, options.granularity)
    labels, mapped_share = _map_texts(layout, visible, regions, options)
    text_blocks = with_hidden_blocks(layout, labels)
    count = block_count(text_blocks)
    boxes = np.full((count, 4), np.nan, np.float32)
    ocr_texts: list[str | None] = [None] * count
    for block, label in dict(zip(text_blocks[visible].tolist(), labels.tolist(), strict=True)).items():
        lines, ocr_texts[block] = regions[label].lines, regions[label].text
        boxes[block] = *lines[:, :2].min(axis=0), *lines[:, 2:].max(axis=0)
    return Segmentation("pixels", text_blocks, boxes, None, ocr_texts, mapped_share, scan.remark)


def regions_of(scan: Scan, granularity: str) -> list[Region]:
    return [
        Region(scan.marks.lines[lines], pool([scan.readings[line] for line in lines]).text)
        for lines in reading_order(scan.marks.lines, find_regions(scan.marks, scan.width, granularity))
    ]


def _map_texts(layout: Layout, texts: Indices, regions: list[Region], options: SegmentOptions) -> tuple[Indices, float]:
    """Each text node's region, and the share of characters in nodes whose own n-grams were found."""
    mapping = map_in_context if options.text_mapping == "context" else map_as_published
    labels, mapped = mapping(layout, texts, [region.text for region in regions], options)
    if not mapped.any():
        raise UnreadableError("no text of the page was found in its picture")
    return labels, float(np.average(mapped, weights=[len("".join(layout.texts[text].split())) or 1 for text in texts]))

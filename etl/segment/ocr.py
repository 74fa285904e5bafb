"""Tesseract: whether it is there, and what it reads in lines of a picture."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from etl.errors import PagecutError
from etl.settings.segment import SegmentOptions

if TYPE_CHECKING:
    from PIL.Image import Image

_SHEET_HEIGHT = 30_000  # Tesseract stops at 32,767 px a side
_SPACING = 16
_SHEET_SECONDS = 600
# One column of lines, all dark on white already, so Tesseract need not look for a layout or try them inverted.
_CONFIG = "--psm 6 --dpi 200 -c tessedit_do_invert=0"
_UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
_FALSE_SPACE = re.compile(rf"(?<=[{_UNSPACED}]) | (?=[{_UNSPACED}])")


@dataclass(frozen=True, slots=True)
class Reading:
    text: str
    confidence: float  # 0 to 1


class UnreadableError(PagecutError):
    """A page's pixels cannot be read. The page goes on without them, and keeps the message."""


class MissingLanguageError(UnreadableError):
    def __init__(self, language: str) -> None:
        package = f"tesseract-ocr-{language.replace('_', '-').lower()}"
        super().__init__(f"Tesseract has no data for the language {language}: install it (on Debian, {package})")


def check_tesseract(options: SegmentOptions) -> None:
    """Raise PagecutError if these options need a program or a language that is missing."""
    if options.segmenter == "pixels" or options.ocr != "off":
        require("eng" if options.ocr_languages == "auto" else options.ocr_languages)


def require(languages: str) -> None:
    for language in languages.split("+"):
        if language not in installed_languages():
            raise MissingLanguageError(language)


@cache
def installed_languages() -> frozenset[str]:
    if not shutil.which("tesseract"):
        raise PagecutError("OCR needs Tesseract: install it (on Debian, tesseract-ocr)")
    listing = subprocess.run(["tesseract", "--list-langs"], capture_output=True, text=True, check=False)
    return frozenset(listing.stdout.splitlines()[1:])


def join_text(parts: list[str]) -> str:
    """Join words or lines with spaces, but put none beside Chinese or Japanese characters."""
    return _FALSE_SPACE.sub("", " ".join(filter(None, parts)))


def read_lines(lines: "list[Image]", languages: str) -> list[Reading]:
    """Starting Tesseract costs as much as reading several lines, so they are stacked on sheets and read together."""
    import pytesseract

    require(languages)
    os.environ.setdefault("OMP_THREAD_LIMIT", "1")
    words: list[list[tuple[str, float]]] = []
    for sheet, bottoms in _sheets(lines):
        try:
            found = pytesseract.image_to_data(
                sheet, languages, _CONFIG, output_type=pytesseract.Output.DICT, timeout=_SHEET_SECONDS
            )
        except RuntimeError as error:
            raise UnreadableError(f"Tesseract failed: {error}") from error
        on_sheet: list[list[tuple[str, float]]] = [[] for _ in bottoms]
        for text, confidence, top, height in zip(
            *(found[key] for key in ("text", "conf", "top", "height")), strict=True
        ):
            if text.strip():
                on_sheet[np.searchsorted(bottoms[:-1], top + height / 2)].append((text, confidence / 100))
        words += on_sheet
    return [pool([Reading(*word) for word in line]) for line in words]


def pool(readings: list[Reading]) -> Reading:
    """The texts joined, with their confidence averaged over characters."""
    length = sum(len(reading.text) for reading in readings)
    confidence = sum(len(reading.text) * reading.confidence for reading in readings) / max(length, 1)
    return Reading(join_text([reading.text for reading in readings]), confidence)


def _sheets(lines: "list[Image]") -> "Iterator[tuple[Image, list[int]]]":
    from PIL import Image

    start = 0
    while start < len(lines):
        ends = np.cumsum([line.height + _SPACING for line in lines[start:]])
        bottoms = ends[: max(np.searchsorted(ends, _SHEET_HEIGHT), 1)].tolist()
        taken = lines[start : start + len(bottoms)]
        sheet = Image.new("L", (max(line.width for line in taken) + 2 * _SPACING, bottoms[-1] + _SPACING), 255)
        sheet.format = "PPM"  # pytesseract would spend longer on compressing a PNG
        for line, bottom in zip(taken, bottoms, strict=True):
            sheet.paste(line, (_SPACING, bottom - line.height))
        yield sheet, bottoms
        start += len(bottoms)

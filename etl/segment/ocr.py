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
from etl.settings.recipe import SegmentOptions

if TYPE_CHECKING:
    from PIL.Image import Image

_SHEET_HEIGHT = 30_000  # Tesseract stops at 32,767 px a side
_SPACING = 16  # px around each line
_SHEET_SECONDS = 600
# One column of lines, all dark on white already, so Tesseract need not look for a layout or try them inverted.
_CONFIG = "--psm 6 --dpi 200 -c tessedit_do_invert=0"
_UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
_FALSE_SPACE = re.compile(rf"(?<=[{_UNSPACED}]) | (?=[{_UNSPACED}])")


@dataclass(frozen=True, slots=True)
class OcrText:
    """What Tesseract read in a word, a line, or several lines."""

    text: str
    confidence: float  # 0 to 1


class UnreadablePictureError(PagecutError):
    """A page's pixels cannot be read. The page goes on without them, and keeps the message."""


class MissingLanguageError(UnreadablePictureError):
    def __init__(self, language: str) -> None:
        package = f"tesseract-ocr-{language.replace('_', '-').lower()}"
        super().__init__(f"Tesseract has no data for the language {language}: install it (on Debian, {package})")


def check_tesseract(options: SegmentOptions) -> None:
    """Raise PagecutError if these options need a program or a language that is missing."""
    if options.segmenter == "pixels" or options.ocr != "off":
        require("eng" if options.ocr_languages == "auto" else options.ocr_languages)


def require(languages: str) -> None:
    """Raise MissingLanguageError unless each of these languages, which are joined by +, is installed."""
    for language in languages.split("+"):
        if language not in installed_languages():
            raise MissingLanguageError(language)


@cache
def installed_languages() -> frozenset[str]:
    """Return the names of Tesseract's languages. Raise PagecutError if there is no Tesseract."""
    if not shutil.which("tesseract"):
        raise PagecutError("OCR needs Tesseract: install it (on Debian, tesseract-ocr), or give --ocr off")
    listing = subprocess.run(["tesseract", "--list-langs"], capture_output=True, text=True, check=False)
    return frozenset(listing.stdout.splitlines()[1:])


def join_text(parts: list[str]) -> str:
    """Join words or lines with spaces, but put none beside Chinese or Japanese characters."""
    return _FALSE_SPACE.sub("", " ".join(filter(None, parts)))


def read_lines(lines: "list[Image]", languages: str) -> list[OcrText]:
    """Return what Tesseract reads in each image of a line. Raise UnreadablePictureError if it fails.

    Starting Tesseract costs as much as reading several lines, so they are stacked on sheets and read together.
    """
    require(languages)
    os.environ.setdefault("OMP_THREAD_LIMIT", "1")
    return [line for sheet, bottoms in _sheets(lines) for line in _read_sheet(sheet, bottoms, languages)]


def _read_sheet(sheet: "Image", bottoms: list[int], languages: str) -> list[OcrText]:
    import pytesseract

    try:
        found = pytesseract.image_to_data(
            sheet, languages, _CONFIG, output_type=pytesseract.Output.DICT, timeout=_SHEET_SECONDS
        )
    except RuntimeError as error:
        raise UnreadablePictureError(f"Tesseract failed: {error}") from error
    words_by_line: list[list[OcrText]] = [[] for _ in bottoms]
    for text, percent, top, height in zip(found["text"], found["conf"], found["top"], found["height"], strict=True):
        if text.strip():
            line = np.searchsorted(bottoms[:-1], top + height / 2)
            words_by_line[line].append(OcrText(text, percent / 100))
    return [pool(words) for words in words_by_line]


def pool(readings: list[OcrText]) -> OcrText:
    """Return the texts joined, with their confidence averaged over characters."""
    length = sum(len(reading.text) for reading in readings)
    confidence = sum(len(reading.text) * reading.confidence for reading in readings) / max(length, 1)
    return OcrText(join_text([reading.text for reading in readings]), confidence)


def _sheets(lines: "list[Image]") -> "Iterator[tuple[Image, list[int]]]":
    """Yield images with the lines stacked on them, each with the y of its lines' bottoms."""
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

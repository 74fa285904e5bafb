"""Options of segmentation."""

import re
from collections.abc import Callable
from typing import Literal

from etl.settings.options import Options, option


def _matching(pattern: str, wanted: str) -> Callable[[str], str]:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value, re.ASCII):
            raise ValueError(f"{value!r} is not {wanted}")
        return value

    return check


_GRANULARITY = _matching(
    r"fine|normal|coarse|[1-9][0-9]{0,8}", "fine, normal, coarse or a number of segments from 1 up"
)
_GAP_THRESHOLD = _matching(
    r"learned|peak|percentile(:(100|[0-9]{1,2}(\.[0-9]+)?))?|deviation(:-?[0-9]{1,3}(\.[0-9]+)?)?"
    r"|kmeans(:([2-9]|[1-9][0-9]))?|[0-9]{1,9}(\.[0-9]+)?",
    "learned, peak, percentile[:0 to 100], deviation[:SIGMAS], kmeans[:2 to 99] or a number of pixels",
)
_LANGUAGES = _matching(r"auto|[\w/]+(\+[\w/]+)*", "auto or Tesseract's language names joined by +")


class SegmentOptions(Options):
    segmenter: Literal["gaps", "pixels"] = option("gaps", "Cut blocks by gaps between boxes, or by pixels.")
    granularity: str = option("normal", "fine, normal, coarse, or a number of segments.", _GRANULARITY)
    gap_threshold: str = option(
        "learned",
        "Which gaps part blocks: learned weighs each gap with its surroundings; peak, percentile[:P], "
        "deviation[:SIGMAS] and kmeans[:K] estimate one threshold a page; a number gives it in pixels.",
        _GAP_THRESHOLD,
    )
    min_overlap: float = option(
        0.0, "Under a plain threshold, boxes pair up only above this overlap rate, 0 to 1.", min=0, max=1, max_open=True
    )
    text_mapping: Literal["context", "published"] = option(
        "context", "Under pixels, map text nodes to blocks all together, or one by one as published."
    )
    gram_unit: Literal["character", "word"] = option("character", "What pixels makes its n-grams of.")
    gram_size: int = option(3, "The n of the n-grams that map text to blocks under pixels.", min=1, max=10)
    min_inclusion: float = option(
        0.8,
        "Under pixels, a text maps to a block that holds over this share of its n-grams.",
        min=0,
        max=1,
        max_open=True,
    )
    ocr: Literal["auto", "on", "off"] = option(
        "auto", "Read text in images: auto does where the body is one, on wherever there is a large one."
    )
    ocr_languages: str = option("auto", "Tesseract's languages, such as deu+eng; auto goes by the page.", _LANGUAGES)

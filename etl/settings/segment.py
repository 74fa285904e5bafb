"""Options of segmentation."""

import re
from typing import Literal

from pydantic import Field, field_validator

from etl.settings.options import Options

_GRANULARITY = re.compile(r"fine|normal|coarse|[1-9][0-9]{0,8}")
_GAP_THRESHOLD = re.compile(
    r"learned|peak|percentile(:(100|[0-9]{1,2}(\.[0-9]+)?))?|deviation(:-?[0-9]{1,3}(\.[0-9]+)?)?"
    r"|kmeans(:([2-9]|[1-9][0-9]))?|[0-9]{1,9}(\.[0-9]+)?"
)
_LANGUAGES = re.compile(r"auto|[\w/]+(\+[\w/]+)*", re.ASCII)


class SegmentOptions(Options):
    segmenter: Literal["gaps", "pixels"] = Field("gaps", description="Cut blocks by gaps between boxes, or by pixels.")
    granularity: str = Field(
        "normal", coerce_numbers_to_str=True, description="fine, normal, coarse, or a number of segments."
    )
    gap_threshold: str = Field(
        "learned",
        coerce_numbers_to_str=True,
        description="Which gaps part blocks: learned weighs each gap with its surroundings; peak, percentile[:P], "
        "deviation[:SIGMAS] and kmeans[:K] estimate one threshold a page; a number gives it in pixels.",
    )
    min_overlap: float = Field(
        0, ge=0, lt=1, description="Under a plain threshold, boxes pair up only above this overlap rate, 0 to 1."
    )
    text_mapping: Literal["context", "published"] = Field(
        "context", description="Under pixels, map text nodes to blocks all together, or one by one as published."
    )
    gram_unit: Literal["character", "word"] = Field("character", description="What pixels makes its n-grams of.")
    gram_size: int = Field(3, ge=1, le=10, description="The n of the n-grams that map text to blocks under pixels.")
    min_inclusion: float = Field(
        0.8, ge=0, lt=1, description="Under pixels, a text maps to a block that holds over this share of its n-grams."
    )
    ocr: Literal["auto", "on", "off"] = Field(
        "auto", description="Read text in images: auto does where the body is one, on wherever there is a large one."
    )
    ocr_languages: str = Field("auto", description="Tesseract's languages, such as deu+eng; auto goes by the page.")

    @field_validator("granularity")
    @classmethod
    def _check_granularity(cls, value: str) -> str:
        return _matching(_GRANULARITY, value, "fine, normal, coarse or a number of segments from 1 up")

    @field_validator("gap_threshold")
    @classmethod
    def _check_gap_threshold(cls, value: str) -> str:
        wanted = "learned, peak, percentile[:0 to 100], deviation[:SIGMAS], kmeans[:2 to 99] or a number of pixels"
        return _matching(_GAP_THRESHOLD, value, wanted)

    @field_validator("ocr_languages")
    @classmethod
    def _check_languages(cls, value: str) -> str:
        return _matching(_LANGUAGES, value, "auto or Tesseract's language names joined by +")


def _matching(pattern: re.Pattern[str], value: str, wanted: str) -> str:
    if not pattern.fullmatch(value):
        raise ValueError(f"{value!r} is not {wanted}")
    return value

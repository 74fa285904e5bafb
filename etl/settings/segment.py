"""Options of segmentation."""

from typing import Literal

from pydantic import Field

from etl.settings.options import Options


class SegmentOptions(Options):
    segmenter: Literal["gaps", "pixels"] = Field("gaps", description="Cut blocks by gaps between boxes, or by pixels.")
    granularity: str = Field("normal", description="fine, normal, coarse, or a number of segments.")
    ocr: Literal["auto", "on", "off"] = Field(
        "auto", description="Read text in images: auto does where the body is one."
    )

"""Where things go in the drawing of a page."""

import base64
import struct
from collections.abc import Sequence
from dataclasses import dataclass

from etl.records.document import Block

_WIDTH_WITHOUT_PICTURE = 1280


@dataclass(frozen=True, slots=True)
class Strip:
    top: int
    width: int
    height: int
    uri: str


@dataclass(frozen=True, slots=True)
class Drawing:
    width: float
    height: float
    strips: list[Strip]
    boxes: list[tuple[int, Block]]  # with their positions; the largest first, so that none covers a smaller one


def drawing(blocks: Sequence[Block], picture: Sequence[bytes]) -> Drawing:
    strips, top = [], 0
    for png in picture:
        width, height = struct.unpack_from(">II", png, 16)  # in its IHDR chunk
        strips.append(Strip(top, width, height, "data:image/png;base64," + base64.b64encode(png).decode()))
        top += height
    boxes = [(position, block) for position, block in enumerate(blocks) if block.x is not None]
    boxes.sort(key=lambda box: -(box[1].width or 0) * (box[1].height or 0))
    bottom = max(((block.y or 0) + (block.height or 0) + 16 for _, block in boxes), default=0)
    return Drawing(strips[0].width if strips else _WIDTH_WITHOUT_PICTURE, top or bottom, strips, boxes)

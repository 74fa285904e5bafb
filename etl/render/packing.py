"""Blueprints as the text that is sent to a tab. It passes through four processes, and each pays by the byte."""

import base64
from typing import Any

import msgspec
from zlib_ng import zlib_ng

_MAX_REMEMBERED_CHARACTERS = 3 * 2**20


class Packer:
    """Pages of a site share their stylesheets. One tab is sent each once, and after that its number."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._characters = 0

    def pack(self, blueprint: dict[str, Any]) -> str:
        if self._characters > _MAX_REMEMBERED_CHARACTERS:
            self._numbers, self._characters = {}, 0
        remembered = len(self._numbers)
        new = [css for css in dict.fromkeys(blueprint["sheets"]) if css not in self._numbers]
        self._numbers.update({css: number for number, css in enumerate(new, remembered)})
        self._characters += sum(map(len, new))
        numbers = [self._numbers[css] for css in blueprint["sheets"]]
        message = blueprint | {"sheets": numbers, "rememberedSheets": remembered, "newSheets": new}
        return base64.b64encode(zlib_ng.compress(msgspec.json.encode(message), 2)).decode()

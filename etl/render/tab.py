"""The tab in which pages are laid out, one after another. It never navigates and runs none of a page's scripts."""

import asyncio
import base64
import sys
from functools import cache
from importlib.resources import files
from typing import Any

from etl.render.chromium import VIEWPORT, BrowserError, Chromium
from etl.render.limits import MAX_PICTURE_HEIGHT
from etl.render.packing import Packer

_STRIP_HEIGHT = 4096
_OPEN_SECONDS = 30


@cache
def script(name: str) -> str:
    return files("etl.render").joinpath(name).read_text()


def _called(name: str, *arguments: str) -> str:
    return f"({script(name)})({', '.join(arguments)})"


def value_of(answer: dict[str, Any]) -> Any:
    """What a call into the page returned."""
    if "exceptionDetails" in answer:
        raise BrowserError(answer["result"].get("description", "an exception in the page"))
    return answer["result"].get("value")


class Tab:
    def __init__(self, chromium: Chromium, *, draws: bool = False) -> None:
        """Only a tab that draws can be pictured. The other kind is never asked for a frame, and costs less."""
        self._chromium, self._draws = chromium, draws
        self._packer = Packer()
        chromium.run(self._open(), _OPEN_SECONDS)

    def measure(self, blueprint: dict[str, Any], seconds: float) -> str:
        call = {
            "objectId": self._tools,
            "functionDeclaration": "function (...given) { return this(...given) }",
            "arguments": [{"value": self._packer.pack(blueprint)}, {"value": self._draws}],
            "awaitPromise": True,
        }
        return str(value_of(self._chromium.run(self._send("Runtime.callFunctionOn", call), seconds)))

    def picture(self, height: int, seconds: float) -> list[bytes]:
        """PNG strips of the page that was last measured."""
        return self._chromium.run(self._strips(min(height, MAX_PICTURE_HEIGHT)), seconds)

    async def _open(self) -> None:
        session = self._chromium.session
        others = (await session.send("Target.getBrowserContexts"))["browserContextIds"]
        context = await self._chromium.browser.new_context(java_script_enabled=False, viewport=VIEWPORT)
        [own] = set((await session.send("Target.getBrowserContexts"))["browserContextIds"]) - set(others)
        holds_frames = not self._draws and sys.platform != "darwin"  # there Chromium refuses it
        async with context.expect_page() as opening:
            target = {"url": "about:blank", "browserContextId": own, "enableBeginFrameControl": holds_frames}
            await session.send("Target.createTarget", target)
        page = await opening.value
        self._crashed = asyncio.get_running_loop().create_future()
        page.once("crash", self._crashed.set_result)
        self._session = await page.context.new_cdp_session(page)
        build = _called("build.js", script("prune.js"), script("naming.js"))
        tools = _called("lay_out.js", build, _called("measure.js", script("sharing.js")))
        self._tools = (await self._send("Runtime.evaluate", {"expression": tools}))["result"]["objectId"]

    async def _send(self, method: str, parameters: dict[str, Any]) -> dict[str, Any]:
        answer = asyncio.ensure_future(self._session.send(method, parameters))
        await asyncio.wait([answer, self._crashed], return_when=asyncio.FIRST_COMPLETED)
        if not answer.done():
            raise BrowserError("the tab crashed")
        return answer.result()

    async def _strips(self, height: int) -> list[bytes]:
        strips = []
        for top in range(0, height, _STRIP_HEIGHT):
            clip = {
                "x": 0,
                "y": top,
                "width": VIEWPORT["width"],
                "height": min(_STRIP_HEIGHT, height - top),
                "scale": 1,
            }
            request = {"clip": clip, "captureBeyondViewport": True, "optimizeForSpeed": True}
            strips.append(base64.b64decode((await self._send("Page.captureScreenshot", request))["data"]))
        return strips

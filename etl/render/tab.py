"""The tab in which pages are laid out, one after another. It never navigates and runs none of a page's scripts."""

import asyncio
import base64
from functools import cache
from importlib.resources import files
from typing import Any

from etl.render.chromium import VIEWPORT, BrowserError, Chromium
from etl.render.limits import MAX_PICTURE_HEIGHT

_STRIP_HEIGHT = 4096
_OPEN_SECONDS = 30
# Unless it is to be pictured, the page is gone again before the browser has a chance to draw it.
_MEASURE = """async function (packed, keep) {
  const text = atob(packed), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const inflater = new DecompressionStream("deflate"), decoder = new TextDecoder();
  inflater.writable.getWriter().write(bytes);
  let json = "";
  for (const reader = inflater.readable.getReader(); !json.endsWith("\\n"); ) {
    json += decoder.decode((await reader.read()).value, { stream: true });
  }
  const page = JSON.parse(json), measurements = await this.measure(page, this.build(page));
  if (!keep) document.documentElement.remove();
  return measurements;
}"""


@cache
def script(name: str) -> str:
    return files("etl.render").joinpath(name).read_text()


def value_of(answer: dict[str, Any]) -> Any:
    """What a call into the page returned."""
    if "exceptionDetails" in answer:
        raise BrowserError(answer["result"].get("description", "an exception in the page"))
    return answer["result"].get("value")


class Tab:
    def __init__(self, chromium: Chromium) -> None:
        self._chromium = chromium
        chromium.run(self._open(), _OPEN_SECONDS)

    def measure(self, blueprint: str, seconds: float, *, keep: bool = False) -> str:
        call = {
            "objectId": self._tools,
            "functionDeclaration": _MEASURE,
            "arguments": [{"value": blueprint}, {"value": keep}],
            "awaitPromise": True,
        }
        return str(value_of(self._chromium.run(self._send("Runtime.callFunctionOn", call), seconds)))

    def picture(self, height: int, seconds: float) -> list[bytes]:
        """PNG strips of the page that was last measured and kept."""
        return self._chromium.run(self._strips(min(height, MAX_PICTURE_HEIGHT)), seconds)

    async def _open(self) -> None:
        page = await self._chromium.browser.new_page(java_script_enabled=False, viewport=VIEWPORT)
        self._crashed = asyncio.get_running_loop().create_future()
        page.once("crash", self._crashed.set_result)
        self._session = await page.context.new_cdp_session(page)
        tools = f"({{build: {script('build.js')}, measure: {script('measure.js')}}})"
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

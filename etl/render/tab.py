"""The tab in which pages are laid out, one after another."""

from importlib.resources import files

from etl.render.chromium import VIEWPORT_HEIGHT, VIEWPORT_WIDTH, BrowserError, Chromium


class Tab:
    def __init__(self, chromium: Chromium) -> None:
        self._chromium = chromium
        chromium.run(self._open(), 60)

    async def _open(self) -> None:
        page = await self._chromium.browser.new_page(
            java_script_enabled=False, viewport={"width": VIEWPORT_WIDTH, "height": VIEWPORT_HEIGHT}
        )
        self._session = await page.context.new_cdp_session(page)
        build, measure = (files(__package__).joinpath(name).read_text() for name in ("build.js", "measure.js"))
        made = await self._session.send("Runtime.evaluate", {"expression": f"({{build: {build}, measure: {measure}}})"})
        self._tools = made["result"]["objectId"]

    def measure(self, blueprint: str, seconds: float) -> str:
        call = {
            "objectId": self._tools,
            "functionDeclaration": "function (json) { const page = JSON.parse(json); return this.measure(page, this.build(page)); }",
            "arguments": [{"value": blueprint}],
            "awaitPromise": True,
        }
        answer = self._chromium.run(self._session.send("Runtime.callFunctionOn", call), seconds)
        if "exceptionDetails" in answer:
            raise BrowserError(answer["result"].get("description", ""))
        return str(answer["result"]["value"])

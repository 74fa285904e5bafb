"""A page's scripts, run by real navigation in a context of their own. The result is HTML for the ordinary path.

The page lives on virtual time, which stands still while a request is open and leaps over idle waits. So a timer of
seconds costs nothing, and the outcome does not depend on how fast the machine or the web is.
"""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from etl.records.capture import Capture, Resource
from etl.render.chromium import VIEWPORT, BrowserError, Chromium
from etl.render.limits import MAX_INLINED_BYTES, MAX_RESOURCES
from etl.render.tab import script, value_of

if TYPE_CHECKING:
    from playwright.async_api import Browser, Route

_STAND_IN_ORIGIN = "https://page.invalid"  # for saved pages: one opened from file: could read other files
_ANSWERED = frozenset({"script", "stylesheet", "xhr", "fetch", "other"})
_LOAD_MILLISECONDS = 5000
_SCROLL_MILLISECONDS = 1000
_MAX_SCROLLS = 8
_MAX_FETCH_SECONDS = 120
_HOUSEKEEPING_SECONDS = 10
_BATCH_SECONDS = 0.01


class ScriptError(Exception):
    """The page's scripts did not come to rest. The browser is still sound."""


def run_scripts(chromium: Chromium, capture: Capture, seconds: float) -> str:
    """Requests are answered here, on the caller's thread, and the time that takes is not the page's."""
    visit = _Visit(capture)
    chromium.run(visit.open(chromium.browser), _HOUSEKEEPING_SECONDS)
    fetch_deadline = time.monotonic() + _MAX_FETCH_SECONDS
    asked: set[str] = set()
    found: dict[str, Resource] = {}
    try:
        while True:
            started = time.monotonic()
            step = chromium.run(visit.advance(found, seconds), seconds + _HOUSEKEEPING_SECONDS)
            if isinstance(step, str):
                return step
            seconds -= time.monotonic() - started
            if seconds <= 0 or time.monotonic() > fetch_deadline:
                raise ScriptError("they did not finish in time")
            new = sorted(step - asked)[: max(MAX_RESOURCES - len(asked), 0)]
            if new and sum(len(resource.body) for resource in found.values()) < MAX_INLINED_BYTES:
                asked.update(new)
                found |= capture.resources.get(new, fetch=True)
    finally:
        chromium.run(visit.close(), _HOUSEKEEPING_SECONDS)


class _Visit:
    def __init__(self, capture: Capture) -> None:
        self._capture = capture
        self._on_web = capture.url.startswith(("http://", "https://"))
        self._navigated = False
        self._waiting: list[Route] = []  # requests that the caller has not been told of
        self._told: list[Route] = []

    async def open(self, browser: "Browser") -> None:
        self._news = asyncio.Event()
        self._time_spent = asyncio.Event()
        self._context = await browser.new_context(
            viewport=VIEWPORT, service_workers="block", accept_downloads=False, timezone_id="UTC", locale="en-US"
        )
        await self._context.add_init_script(script("prelude.js"))
        await self._context.route(lambda _: True, self._intercept)
        page = await self._context.new_page()
        self._session = await self._context.new_cdp_session(page)
        self._session.on("Emulation.virtualTimeBudgetExpired", lambda _: self._time_spent.set())
        self._playing = asyncio.ensure_future(self._play())
        self._playing.add_done_callback(lambda _: self._news.set())
        page.once("crash", self._give_up)
        page.once("close", self._give_up)

    def _give_up(self, _: object) -> None:
        self._playing.cancel()

    async def close(self) -> None:
        self._playing.cancel()
        await self._context.close()

    async def advance(self, found: Mapping[str, Resource], seconds: float) -> str | set[str]:
        """Answer the last requests. Then return the page's HTML, or else the URLs that it asks for next."""
        answers = (self._answer(route, found.get(self._real_url(route))) for route in self._told)
        await asyncio.gather(*answers, return_exceptions=True)  # the page may have withdrawn a request
        with suppress(TimeoutError):
            await asyncio.wait_for(self._news.wait(), seconds)
        if self._playing.cancelled():
            raise BrowserError("the tab crashed")
        if self._playing.done():
            return self._playing.result()
        await asyncio.sleep(_BATCH_SECONDS)
        if not self._playing.done():
            self._news.clear()
        self._told, self._waiting = self._waiting, []
        return set(map(self._real_url, self._told))

    async def _play(self) -> str:
        url = (
            self._capture.url if self._on_web else f"{_STAND_IN_ORIGIN}/{urlsplit(self._capture.url).path.lstrip('/')}"
        )
        when = self._capture.captured_at
        clock = {"initialVirtualTime": when.timestamp()} if when else {}
        await self._session.send("Emulation.setVirtualTimePolicy", {"policy": "pause", **clock})
        await self._session.send("Page.navigate", {"url": url})
        await self._pass_time(_LOAD_MILLISECONDS)
        for _ in range(_MAX_SCROLLS):
            scrolled = await self._evaluate(script("scroll.js"))
            await self._pass_time(_SCROLL_MILLISECONDS)
            if not scrolled:
                break
        return str(await self._evaluate(script("snapshot.js")))

    async def _pass_time(self, milliseconds: int) -> None:
        self._time_spent.clear()
        policy = {"policy": "pauseIfNetworkFetchesPending", "maxVirtualTimeTaskStarvationCount": 1000}
        await self._session.send("Emulation.setVirtualTimePolicy", {**policy, "budget": milliseconds})
        await self._time_spent.wait()

    async def _evaluate(self, expression: str) -> Any:
        """In a world of its own, where the page has not replaced anything that the expression uses."""
        frame = (await self._session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        world = await self._session.send("Page.createIsolatedWorld", {"frameId": frame})
        call = {"expression": expression, "contextId": world["executionContextId"], "awaitPromise": True}
        return value_of(await self._session.send("Runtime.evaluate", call))

    async def _intercept(self, route: "Route") -> None:
        request = route.request
        if request.is_navigation_request():
            first, self._navigated = not self._navigated, True
            if first:
                html = self._capture.html.encode(errors="replace")
                await route.fulfill(body=html, content_type="text/html; charset=utf-8")
            else:
                await route.fulfill(status=204)  # the page stays where it is, and its frames stay empty
        elif request.method == "GET" and request.resource_type in _ANSWERED:
            self._waiting.append(route)
            self._news.set()
        else:
            await route.abort()

    async def _answer(self, route: "Route", resource: Resource | None) -> None:
        if resource is None:
            await route.abort()
        else:
            await route.fulfill(body=resource.body, content_type=resource.content_type or None)

    def _real_url(self, route: "Route") -> str:
        url = route.request.url
        if not self._on_web and url.startswith(f"{_STAND_IN_ORIGIN}/"):
            return f"{urlsplit(self._capture.url).scheme}://{url.removeprefix(_STAND_IN_ORIGIN)}"
        return url

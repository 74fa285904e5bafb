"""A headless Chromium and its Playwright driver, as processes that can be given a deadline and be killed."""

import asyncio
import os
import shutil
import threading
from collections.abc import Coroutine
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

from etl.errors import PagecutError

if TYPE_CHECKING:
    from playwright.async_api import Browser

Result = TypeVar("Result")

VIEWPORT_WIDTH, VIEWPORT_HEIGHT = 1280, 1024
_NAMES = ("chromium-headless-shell", "chrome-headless-shell", "headless_shell")
_INSTALL = (
    "install it (Debian: apt-get install chromium-headless-shell), or set PAGECUT_CHROMIUM, or use --reader markup"
)
_OFFLINE = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
]


class BrowserError(Exception):
    """The browser failed on a page."""


def find_chromium() -> str | None:
    given = os.environ.get("PAGECUT_CHROMIUM")
    return next(filter(None, map(shutil.which, [given] if given else _NAMES)), None)


class Chromium:
    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self.browser = self.run(self._launch(), 60)

    def run(self, work: Coroutine[Any, Any, Result], seconds: float) -> Result:
        from playwright.async_api import Error

        try:
            return asyncio.run_coroutine_threadsafe(work, self._loop).result(seconds)
        except (Error, TimeoutError) as error:
            raise BrowserError(str(error)) from error

    async def _launch(self) -> "Browser":
        from playwright.async_api import async_playwright

        path = find_chromium()
        if path is None:
            raise PagecutError(f"Headless Chromium was not found: {_INSTALL}.")
        self._playwright = await async_playwright().start()
        return await self._playwright.chromium.launch(
            executable_path=path, chromium_sandbox=os.geteuid() != 0, args=[*_OFFLINE, "--enable-begin-frame-control"]
        )

    def close(self) -> None:
        with suppress(BrowserError):
            self.run(self.browser.close(), 5)
            self.run(self._playwright.stop(), 5)

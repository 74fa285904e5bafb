"""A headless Chromium and its Playwright driver, as processes that can be given a deadline and be killed."""

import asyncio
import os
import re
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Coroutine
from concurrent.futures import wait
from contextlib import suppress
from typing import Any, TypeVar

import psutil
from playwright.async_api import Browser, CDPSession, Playwright, ViewportSize, async_playwright

from etl.errors import PagecutError
from etl.render.limits import MAX_BROWSER_MEMORY

Result = TypeVar("Result")

VIEWPORT: ViewportSize = {"width": 1280, "height": 1024}
_NAMES = ("chromium-headless-shell", "chrome-headless-shell", "headless_shell")
_CURE = "install chromium-headless-shell (apt-get on Debian), or name it in PAGECUT_CHROMIUM, or use --reader markup"
_START_SECONDS = 60
_STOP_SECONDS = 2
_WATCH_SECONDS = 0.5
_SWITCHES = [
    "--host-resolver-rules=MAP * ~NOTFOUND",  # addresses too, not only names
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    # Every core has a worker, so helper threads only add to the cost. A page's garbage should fit in the young heap.
    "--js-flags=--single-threaded-gc --no-incremental-marking --no-turbofan --max-old-space-size=512 "
    "--initial-old-space-size=48 --min-semi-space-size=24 --max-semi-space-size=24",
    "--incognito",  # or it writes a profile to disk
    "--disable-gpu",
    "--disable-logging",
]


class BrowserError(Exception):
    """The browser failed, and must be replaced. The message says how."""


def find_chromium() -> str | None:
    given = os.environ.get("PAGECUT_CHROMIUM")
    return next(filter(None, map(shutil.which, [given] if given else _NAMES)), None)


def is_sandboxed() -> bool:
    """Chromium has no sandbox for root."""
    is_off = os.environ.get("PAGECUT_CHROMIUM_SANDBOX", "").strip().lower() in ("off", "0", "no", "false")
    return os.geteuid() != 0 and not is_off


class _Janitor:
    """Removes the browser's folders when it is closed, or when this process ends in any way, even by a kill."""

    # It reads folders until an empty line, or until the pipe closes.
    _SCRIPT = 'while IFS= read -r folder && [ -n "$folder" ]; do set -- "$@" "$folder"; done; rm -rf -- "$@"'

    def __init__(self) -> None:
        command = ["sh", "-c", self._SCRIPT]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, start_new_session=True)

    def add(self, folder: str) -> str:
        assert self._process.stdin
        if "\n" not in folder:  # its first line would name another folder
            self._process.stdin.write(os.fsencode(folder) + b"\n")
        return folder

    def close(self) -> None:
        self._process.communicate(b"\n")


class Chromium:
    """Playwright runs on a thread of its own, so no call can outlast its deadline or meet a caller's event loop."""

    browser: Browser
    session: CDPSession

    def __init__(self) -> None:
        """Starts in the background: see `wait_until_started`."""
        path = find_chromium()
        if path is None:
            raise PagecutError(f"Headless Chromium was not found: {_CURE}.")
        self._playwright: Playwright | None = None
        self._ancestry: list[psutil.Process] = []  # the browser, and its parents up to the driver
        self._janitor = _Janitor()
        self._loop = asyncio.new_event_loop()
        self._loop.set_exception_handler(lambda *_: None)  # calls to a killed browser fail with nobody waiting
        self._thread = threading.Thread(target=self._loop.run_forever, name="chromium", daemon=True)
        self._thread.start()
        self._started = asyncio.run_coroutine_threadsafe(self._start(async_playwright().start(), path), self._loop)

    def wait_until_started(self) -> None:
        self.run(self._await_start(), _START_SECONDS)

    def run(self, work: Coroutine[Any, Any, Result], seconds: float) -> Result:
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        deadline = time.monotonic() + seconds
        while not wait([future], min(deadline - time.monotonic(), _WATCH_SECONDS)).done:
            if time.monotonic() >= deadline:
                raise BrowserError("it took too long")
            if self.memory() > MAX_BROWSER_MEMORY:
                raise BrowserError("it took too much memory")
        try:
            return future.result()
        except Exception as error:  # a lost driver raises plain Exception
            raise BrowserError(_summary(error)) from error

    def memory(self) -> int:
        """Bytes that the processes hold for themselves."""
        total = 0
        for process in self._processes():
            with suppress(psutil.Error):
                usage = process.memory_info()
                total += usage.rss - getattr(usage, "shared", 0)
        return total

    def close(self, *, broken: bool = False) -> None:
        with suppress(BrowserError):
            self.wait_until_started()
        processes = self._processes()
        if self._ancestry and not broken:
            with suppress(BrowserError):
                self.run(self.browser.close(), _STOP_SECONDS)
        for process in processes if broken else processes[:-1]:
            _kill(process)
        with suppress(BrowserError):
            self.run(self._stop(), _STOP_SECONDS)
        for process in processes:
            _kill(process)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._janitor.close()

    async def _await_start(self) -> None:
        await asyncio.shield(asyncio.wrap_future(self._started))

    async def _start(self, driver: Coroutine[Any, Any, Playwright], path: str) -> None:
        self._playwright = await driver
        self.browser = await self._playwright.chromium.launch(
            executable_path=path,
            args=_SWITCHES,
            chromium_sandbox=is_sandboxed(),
            artifacts_dir=self._janitor.add(tempfile.mkdtemp(prefix="pagecut-")),
            handle_sigint=False,
            timeout=_START_SECONDS * 500,
        )
        self.session = await self.browser.new_browser_cdp_session()
        running = (await self.session.send("SystemInfo.getProcessInfo"))["processInfo"]
        process = psutil.Process(next(each["id"] for each in running if each["type"] == "browser"))
        lineage = [process, *process.parents()]
        self._ancestry = lineage[: lineage.index(psutil.Process())]
        if profile := re.search(r"--user-data-dir=(.+?/playwright_\w+_profile-\w+)", " ".join(process.cmdline())):
            self._janitor.add(profile[1])

    async def _stop(self) -> None:
        try:
            if self._playwright:
                await self._playwright.stop()
        finally:
            others = asyncio.all_tasks() - {asyncio.current_task()}
            for task in others:
                task.cancel()
            await asyncio.gather(*others, return_exceptions=True)

    def _processes(self) -> list[psutil.Process]:
        """Children first, the driver last."""
        with suppress(psutil.Error, IndexError):
            return [*self._ancestry[0].children(recursive=True), *self._ancestry]
        return self._ancestry


def cannot_start(error: BrowserError) -> PagecutError:
    if "sandbox" in str(error).lower():
        return PagecutError(
            "Chromium's sandbox cannot start: allow unprivileged user namespaces, which a container's seccomp profile"
            " may forbid, or install chromium-sandbox; or go without it, by PAGECUT_CHROMIUM_SANDBOX=off."
        )
    return PagecutError(f"Chromium does not start ({error}): {_CURE}.")


def _kill(process: psutil.Process) -> None:
    with suppress(psutil.Error):
        process.kill()


def _summary(error: Exception) -> str:
    if re.search(
        r"sandboxing failed|no usable sandbox|move to new namespace|setuid sandbox|SUID sandbox",
        str(error),
        re.IGNORECASE,
    ):
        return "no usable sandbox"
    return re.sub(r"^\w+\.\w+: ", "", str(error).strip().partition("\n")[0])[:200] or type(error).__name__

"""The browser reader: a long-lived Chromium that is replaced when it fails or has grown."""

import logging
import math
import os
from collections.abc import Callable
from typing import TypeVar

from etl.records.capture import Capture
from etl.records.layout import Layout
from etl.render.blueprint import blueprint
from etl.render.chromium import BrowserError, Chromium, cannot_start
from etl.render.inlining import Inliner
from etl.render.limits import MAX_BROWSER_DEPTH, MAX_BROWSER_NODES
from etl.render.measurements import measured_layout
from etl.render.scripts import ScriptsResult, run_scripts
from etl.render.tab import Tab
from etl.render.tree import MarkupTree

log = logging.getLogger(__name__)

Result = TypeVar("Result")

_START_ATTEMPTS = 3
_NODES_A_PAGE_WEIGHS = 1000
_MAX_MEMORY = 450 * 2**20
_NODES_BETWEEN_MEMORY_CHECKS = 100_000


class BrowserReader:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._chromium: Chromium | None = None
        self._tabs: dict[bool, Tab] = {}  # by whether they draw
        self._unchecked_nodes = 0
        self._owner = os.getpid()

    def _start(self) -> Chromium:
        self._disown_after_fork()
        self._chromium = self._chromium or Chromium()
        return self._chromium

    def close(self, *, broken: bool = False) -> None:
        self._disown_after_fork()
        chromium, self._chromium, self._tabs = self._chromium, None, {}
        if chromium:
            chromium.close(broken=broken)

    def read(self, tree: MarkupTree, inliner: Inliner) -> Layout:
        """With a picture, if that is what the inliner is for."""
        if tree.depth > MAX_BROWSER_DEPTH:
            raise BrowserError(f"elements are nested more than {MAX_BROWSER_DEPTH} deep")
        nodes = len(tree.tags) + len(tree.texts)
        if nodes > MAX_BROWSER_NODES:
            raise BrowserError(f"the page has more than {MAX_BROWSER_NODES:,} nodes")
        self._start()  # in the background, while the blueprint is drawn
        page = blueprint(tree, inliner)

        def attempt(chromium: Chromium) -> Layout:
            draws = inliner.for_picture
            tab = self._tabs[draws] = self._tabs.get(draws) or Tab(chromium, draws=draws)
            layout = measured_layout(tree, tab.measure(page, self._seconds / 2))
            assert layout.geometry
            layout.geometry.stylesheets, layout.missing_resources = inliner.stylesheets, inliner.missing
            if draws:
                layout.picture = tab.picture(math.ceil(layout.geometry.height), self._seconds)
            return layout

        return self._twice(
            attempt, _NODES_BETWEEN_MEMORY_CHECKS if inliner.for_picture else nodes + _NODES_A_PAGE_WEIGHS
        )

    def run_scripts(self, capture: Capture) -> ScriptsResult:
        return self._twice(
            lambda chromium: run_scripts(chromium, capture, self._seconds / 3), _NODES_BETWEEN_MEMORY_CHECKS
        )

    def _disown_after_fork(self) -> None:
        if self._owner != os.getpid():
            self._owner, self._chromium, self._tabs = os.getpid(), None, {}

    def _twice(self, attempt: Callable[[Chromium], Result], weight: int) -> Result:
        """The browser may have been killed from outside, so a page is only blamed when a new one fails on it too."""
        try:
            result = self._once(attempt)
        except BrowserError as error:
            log.warning("The browser failed, and is replaced: %s", error)
            result = self._once(attempt)
        self._unchecked_nodes += weight
        if self._chromium and self._unchecked_nodes >= _NODES_BETWEEN_MEMORY_CHECKS:
            self._unchecked_nodes = 0
            if self._chromium.memory() > _MAX_MEMORY:
                self.close()
        return result

    def _once(self, attempt: Callable[[Chromium], Result]) -> Result:
        chromium = self._running()
        try:
            return attempt(chromium)
        except (BrowserError, KeyboardInterrupt):
            self.close(broken=True)
            raise

    def _running(self, attempts: int = _START_ATTEMPTS) -> Chromium:
        chromium = self._start()
        try:
            if not self._tabs:
                chromium.wait_until_started()
                self._tabs[False] = Tab(chromium)
        except BrowserError as error:
            self.close(broken=True)
            if attempts == 1:
                raise cannot_start(error) from error
            return self._running(attempts - 1)
        return chromium

"""The browser reader: a long-lived Chromium that is replaced when it fails or has grown."""

import math
from collections.abc import Callable
from typing import TypeVar

from etl.records.capture import Capture
from etl.records.layout import Layout
from etl.render.blueprint import blueprint
from etl.render.chromium import BrowserError, Chromium, cannot_start
from etl.render.inlining import Inliner
from etl.render.limits import MAX_BROWSER_DEPTH, MAX_BROWSER_NODES
from etl.render.measurements import measured_layout
from etl.render.scripts import run_scripts
from etl.render.tab import Tab
from etl.render.tree import Tree

Result = TypeVar("Result")

_START_ATTEMPTS = 3
_MAX_MEMORY = 450 * 2**20
_BYTES_BETWEEN_MEMORY_CHECKS = 4 * 2**20  # of blueprints: some twenty pages


class BrowserReader:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._chromium: Chromium | None = None
        self._tab: Tab | None = None
        self._unchecked_bytes = 0

    def start(self) -> Chromium:
        self._chromium = self._chromium or Chromium()
        return self._chromium

    def close(self, *, broken: bool = False) -> None:
        chromium, self._chromium, self._tab = self._chromium, None, None
        if chromium:
            chromium.close(broken=broken)

    def read(self, tree: Tree, inliner: Inliner) -> Layout:
        """With a picture, if that is what the inliner is for."""
        if tree.depth > MAX_BROWSER_DEPTH:
            raise BrowserError(f"elements are nested more than {MAX_BROWSER_DEPTH} deep")
        if len(tree.tags) + len(tree.texts) > MAX_BROWSER_NODES:
            raise BrowserError(f"the page has more than {MAX_BROWSER_NODES:,} nodes")
        self.start()
        page = blueprint(tree, inliner)

        def attempt(_: Chromium, tab: Tab) -> Layout:
            layout = measured_layout(tree, tab.measure(page, self._seconds / 2, keep=inliner.for_picture))
            assert layout.geometry
            layout.geometry.stylesheets, layout.missing_resources = inliner.stylesheets, inliner.missing
            if inliner.for_picture:
                layout.picture = tab.picture(math.ceil(layout.geometry.height), self._seconds)
            return layout

        return self._twice(attempt, _BYTES_BETWEEN_MEMORY_CHECKS if inliner.for_picture else len(page))

    def run_scripts(self, capture: Capture) -> str:
        """The page's HTML once its scripts have run."""
        return self._twice(
            lambda chromium, _: run_scripts(chromium, capture, self._seconds / 3), _BYTES_BETWEEN_MEMORY_CHECKS
        )

    def _twice(self, attempt: Callable[[Chromium, Tab], Result], weight: int) -> Result:
        """The browser may have been killed from outside, so a page is only blamed when a new one fails on it too."""
        try:
            result = self._once(attempt)
        except BrowserError:
            result = self._once(attempt)
        self._unchecked_bytes += weight
        if self._chromium and self._unchecked_bytes >= _BYTES_BETWEEN_MEMORY_CHECKS:
            self._unchecked_bytes = 0
            if self._chromium.memory() > _MAX_MEMORY:
                self.close()
        return result

    def _once(self, attempt: Callable[[Chromium, Tab], Result]) -> Result:
        tab = self._tab or self._open_tab()
        try:
            return attempt(self.start(), tab)
        except (BrowserError, KeyboardInterrupt):
            self.close(broken=True)
            raise

    def _open_tab(self, attempts: int = _START_ATTEMPTS) -> Tab:
        try:
            self.start().wait_until_started()
            self._tab = Tab(self.start())
        except BrowserError as error:
            self.close(broken=True)
            if attempts == 1:
                raise cannot_start(error) from error
            return self._open_tab(attempts - 1)
        return self._tab

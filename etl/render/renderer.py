"""Captures to layouts, by the reader that the options name."""

from collections.abc import Callable
from typing import Self

from etl.records.capture import Capture
from etl.records.layout import Layout
from etl.render.blueprint import blueprint
from etl.render.chromium import BrowserError, Chromium
from etl.render.inlining import Inliner
from etl.render.markup import layout_without_boxes
from etl.render.measurements import measured_layout
from etl.render.tab import Tab
from etl.render.tree import read_tree
from etl.settings.render import RenderOptions


def never(layout: Layout) -> bool:
    return False


class Renderer:
    def __init__(self, options: RenderOptions, wants_picture: Callable[[Layout], bool] = never) -> None:
        self._options = options
        self._chromium: Chromium | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._chromium:
            self._chromium.close()
            self._chromium = None

    def render(self, capture: Capture) -> Layout:
        tree = read_tree(capture.html, capture.url)
        if self._options.reader == "markup":
            return layout_without_boxes(tree)
        if self._chromium is None:
            self._chromium = Chromium()
            self._tab = Tab(self._chromium)
        inliner = Inliner(capture.resources)
        try:
            layout = measured_layout(tree, self._tab.measure(blueprint(tree, inliner), 60))
        except BrowserError as error:
            self.close()
            layout = layout_without_boxes(tree)
            layout.fallback_reason = f"browser: {error}"
            return layout
        assert layout.geometry
        layout.geometry.stylesheets, layout.missing_resources = inliner.stylesheets, inliner.missing
        return layout

"""The Python interface: one page, with no database."""

import atexit
import os
import threading
from functools import cache
from typing import Any

from etl.page import make_document, renderer_for
from etl.records.capture import Capture, NoResources
from etl.records.document import Document
from etl.records.layout import Layout
from etl.render.renderer import Renderer
from etl.settings import Settings
from etl.settings.render import RenderOptions
from etl.settings.segment import SegmentOptions
from etl.web.charset import decode


def extract_page(html: str | bytes, url: str = "", **options: Any) -> Document:
    """Return the page's body text, Markdown, metadata and blocks.

    `options` are those of `pagecut run`, such as `reader="markup"`. Nothing is fetched: `url` only resolves links
    and chooses the host's selectors. A page past a limit raises PageError, and a wrong option ValueError.
    """
    settings = Settings.given(options)
    capture = Capture(url, decode(html) if isinstance(html, bytes) else html, NoResources())
    if settings.reader == "markup":
        return make_document(renderer_for(settings).render(capture), settings)
    return make_document(_browser(os.getpid()).render(capture, settings), settings)


class _SharedBrowser:
    """Starting Chromium costs as much as many pages, so it stays from call to call. Threads take turns."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._renderer: Renderer | None = None
        self._options: object = None

    def render(self, capture: Capture, settings: Settings) -> Layout:
        options = [getattr(settings, name) for name in RenderOptions.options() | SegmentOptions.options()]
        with self._lock:
            if self._renderer is None or options != self._options:
                self.close()
                self._renderer, self._options = renderer_for(settings), options
            return self._renderer.render(capture)

    def close(self) -> None:
        if self._renderer:
            self._renderer.close()


@cache
def _browser(_process: int) -> _SharedBrowser:
    """A forked child gets one of its own."""
    return _SharedBrowser()


atexit.register(lambda: _browser(os.getpid()).close())

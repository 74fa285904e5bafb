"""What one process keeps from chunk to chunk: the store, the fetcher and the browser."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

import psycopg2

from etl.errors import PagecutError
from etl.records.capture import PageError
from etl.records.work import Item
from etl.sources.collection import CollectionReader, SkippedError
from etl.store.files import Store
from etl.store.records import DatabaseIndex
from etl.store.runs import Run

if TYPE_CHECKING:
    from etl.fetch.fetcher import Fetcher
    from etl.render.renderer import Renderer


class Worker(ExitStack):
    """For the chunks of one run. Each part starts on first use, so a task that only loads pays for no browser."""

    def __init__(self, renderer: "Renderer | None" = None) -> None:
        super().__init__()
        self.store = Store()
        self._renderer = renderer
        self._fetcher: Fetcher | None = None

    def fetcher(self, run: Run) -> "Fetcher":
        from etl.fetch import fetcher

        self._fetcher = self._fetcher or self.enter_context(fetcher.Fetcher(run.settings, run.run_id, run.started_at))
        return self._fetcher

    def renderer(self, run: Run) -> "Renderer":
        from etl.page import renderer_for

        self._renderer = self._renderer or self.enter_context(renderer_for(run.settings))
        return self._renderer

    def expect_pages(self) -> None:
        """A worker that was given a renderer goes on to render what it fetches."""
        if self._renderer:
            with suppress(PagecutError):  # said again if a page does come
                self._renderer.start()

    @cached_property
    def archives(self) -> CollectionReader:
        return self.enter_context(closing(CollectionReader(DatabaseIndex())))


@contextmanager
def settling_faults(item: Item) -> Iterator[None]:
    """A page's fault becomes its outcome. A fault of the set-up, which would fail every page, goes on up."""
    try:
        yield
    except SkippedError as error:
        item.settle("skipped", str(error))
    except PageError as error:
        item.settle("failed", str(error))
    except (PagecutError, OSError, psycopg2.Error):
        raise
    except Exception as error:
        item.settle("failed", f"internal error: {type(error).__name__}: {str(error)[:200]}")

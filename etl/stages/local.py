"""The entry to a run on this machine. It imports little, so that a worker gets ready while the rest is being loaded."""

import gc
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING

from etl.errors import PagecutError
from etl.records.work import RunKind
from etl.settings import Settings
from etl.sources.names import LIST_NAME
from etl.stages.pool import Pool

if TYPE_CHECKING:
    from etl.quality import Summary
    from etl.stages.chunk import Chunk
    from etl.stages.driver import Progress


def run_pipeline(
    sources: Sequence[str], settings: Settings, kind: RunKind = "run", progress: "Progress | None" = None
) -> "Summary":
    """An error or Ctrl-C is raised again once the run has been closed and its metrics published."""
    # A night's lists may all turn out unchanged, and then a browser would be the larger part of the cost.
    needs_browser = settings.reader == "browser" and any(not LIST_NAME.search(source) for source in sources)
    with Pool(partial(_chunk_loader, settings, needs_browser), settings.worker_count) as pool:
        pool.add_process()
        from etl.stages.driver import drive

        return drive(pool, sources, settings, kind, progress)


@contextmanager
def _chunk_loader(settings: Settings, needs_browser: bool) -> Iterator[Callable[["Chunk"], None]]:
    # pytesseract imports pandas wherever it is installed, which would cost this worker a second.
    sys.modules.setdefault("pandas", None)  # type: ignore[arg-type]
    chromium = None
    if needs_browser:
        from etl.render.chromium import Chromium

        with suppress(PagecutError):  # said again if a page does come
            chromium = Chromium()
    from etl.page import renderer_for
    from etl.stages.load import load
    from etl.stages.worker import Worker
    from etl.store.database import outlasting_outages

    gc.freeze()  # or each full collection would walk all that the imports made
    with renderer_for(settings, chromium) as renderer, Worker(renderer) as worker:
        yield lambda chunk: outlasting_outages(partial(load, worker, chunk))

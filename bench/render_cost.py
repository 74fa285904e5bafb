"""Rendering's CPU per page, by process, and its memory: `python -m bench.render_cost [--pages N] [SET...]`."""

import argparse
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import psutil

from etl.records.capture import Capture
from etl.render.renderer import Renderer
from etl.runners.single_page import captures_of
from etl.settings.recipe import RenderOptions
from tests.support.shared import SHARED

_KINDS = ("Python", "driver", "Chromium")


def endless(name: str) -> Iterator[Capture]:
    while True:
        yield from (capture for _, capture in captures_of(str(SHARED / f"corpus/{name}.warc.gz")))


def sample(seconds: dict[tuple[str, int], float]) -> int:
    """Note each child's CPU so far, and return the proportional memory of all processes, in MB."""
    memory = psutil.Process().memory_full_info().pss
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            kind = "driver" if "run-driver" in process.cmdline() else "Chromium"
            seconds[kind, process.pid] = sum(process.cpu_times()[:2])
            memory += process.memory_full_info().pss
    return memory >> 20


def row(name: str, reader: str, pages: int) -> str:
    seconds: dict[tuple[str, int], float] = {}
    totals: Counter[str] = Counter()
    memories, scripted, fallbacks = [], 0, 0
    with Renderer(RenderOptions(reader=reader)) as renderer:
        for number, capture in enumerate(islice(endless(name), pages), 1):
            started = time.process_time()
            layout = renderer.render(capture)
            totals["Python"] += time.process_time() - started
            scripted, fallbacks = scripted + layout.used_scripts, fallbacks + bool(layout.fallback_reason)
            if number % 10 == 0 or number == pages:
                memories.append(sample(seconds))
    for (kind, _), used in seconds.items():
        totals[kind] += used
    costs = [f"{1000 * used / pages:.1f}" for used in (*(totals[kind] for kind in _KINDS), sum(totals.values()))]
    halves = f"{max(memories[: len(memories) // 2 + 1])}, {max(memories[len(memories) // 2 :])}"
    return f"| {name} | {reader} | {' | '.join(costs)} | {halves} | {scripted} | {fallbacks} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["wcxb", "styled", "segments"])
    parser.add_argument("--pages", type=int, default=1258, help="for each set, which is repeated if it is shorter")
    arguments = parser.parse_args()
    print(f"| set | reader | {' ms | '.join(_KINDS)} ms | all ms | peak MB by half | filled by scripts | fallbacks |")
    print("|---" * 9 + "|")
    for name in arguments.sets:
        for reader in ("browser", "markup"):
            print(row(name, reader, arguments.pages), flush=True)


if __name__ == "__main__":
    main()

"""What the commands that change the corpus share: progress, the summary and the exit status."""

import logging
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click

from etl.db.changes import corpus_size
from etl.db.engine import transaction
from etl.quality.gate import counted
from etl.records.work import RunKind
from etl.runners.local import count_work, run_pipeline
from etl.settings import Settings

_LOG_SECONDS = 15
INTERRUPTED = 130

dry_run_option = click.option("--dry-run", is_flag=True, help="Count what would be done, and do none of it.")


def run_and_report(kind: RunKind, sources: Sequence[str], settings: Settings, dry_run: bool) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    progress = _Progress()
    try:
        if dry_run:
            for what, count in count_work(sources, settings, kind) or [("to do", 0)]:
                click.echo(f"{count:>10,}  {what}")
            return
        summary = run_pipeline(sources, settings, kind, progress.show)
    except KeyboardInterrupt:
        progress.clear()
        click.echo("pagecut: interrupted; what was loaded is kept, and the same command does the rest", err=True)
        sys.exit(INTERRUPTED)
    finally:
        progress.clear()
    click.echo("\n".join(summary.lines()))
    sys.exit(1 if summary.problems else 0)


@contextmanager
def reporting_corpus_size() -> Iterator[None]:
    """For a command that is no run: say by how many pages it changed the corpus."""
    with transaction() as connection:
        before = corpus_size(connection)
    yield
    with transaction() as connection:
        click.echo(f"Corpus: {before:,} to {counted(corpus_size(connection), 'page')}")


class _Progress:
    """One line that is rewritten on a terminal, and a line now and then in a log."""

    def __init__(self) -> None:
        self._started = self._logged = time.monotonic()
        is_verbose = logging.getLogger("etl").isEnabledFor(logging.INFO)
        self._on_terminal = sys.stderr.isatty() and not is_verbose

    def show(self, done: int, total: int) -> None:
        now = time.monotonic()
        line = f"{done:,} of {total:,} pages"
        if done:
            rate = done / (now - self._started)
            line += f", {rate:.1f} a second, {(total - done) / rate:,.0f} s to go"
        if self._on_terminal:
            click.echo(f"\r\x1b[K{line}", err=True, nl=False)
        elif now - self._logged > _LOG_SECONDS:
            self._logged = now
            click.echo(line, err=True)

    def clear(self) -> None:
        if self._on_terminal:
            click.echo("\r\x1b[K", err=True, nl=False)

"""Options of a run as a whole: what it takes from its sources, and how it shares out the work."""

import os
from dataclasses import replace
from datetime import UTC, datetime
from typing import Self

from etl.settings.options import Options, option
from etl.web.urls import host_of


def moment_of(given: str) -> datetime:
    try:
        moment = datetime.fromisoformat(given.strip())
    except ValueError:
        raise ValueError("give a date or time such as 2024-05-31 or 2024-05-31T12:00") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _as_stored(hosts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(host_of(host if "://" in host else f"http://{host.strip().lstrip('*.')}") for host in hosts)


class WorkOptions(Options):
    workers: int = option(0, "Processes to work in; 0 is one for each core.", min=0, max=1024)
    chunk_pages: int = option(200, "Most pages in one file and transaction.", min=1, max=1000)
    keep_days: int = option(
        0, "Days to keep fetched WARCs, and layouts that no latest page needs; 0 is for ever.", min=0
    )

    @property
    def worker_count(self) -> int:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return self.workers or cores or 1


class FilterOptions(Options):
    captured_from: datetime | None = option(None, "Take captures from this date or time on (UTC).", moment_of)
    captured_before: datetime | None = option(None, "Take captures from before this date or time (UTC).", moment_of)
    host: tuple[str, ...] = option((), "Take only these hosts and their subdomains.", _as_stored)
    url_pattern: str | None = option(None, "Take only URLs that this POSIX regular expression matches.")

    def between(self, start: datetime | None, end: datetime | None) -> Self:
        """Narrowed to an interval."""
        starts, ends = filter(None, (start, self.captured_from)), filter(None, (end, self.captured_before))
        return replace(self, captured_from=max(starts, default=None), captured_before=min(ends, default=None))

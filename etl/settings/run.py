"""Options of a run as a whole: what it takes from its sources, and how it shares out the work."""

import os
from datetime import UTC, datetime
from typing import Self

from pydantic import Field, field_validator

from etl.settings.options import Options
from etl.web.urls import host_of


class WorkOptions(Options):
    workers: int = Field(0, ge=0, le=1024, description="Processes to work in; 0 is one for each core.")
    chunk_pages: int = Field(200, ge=1, le=1000, description="Most pages in one file and transaction.")
    keep_days: int = Field(
        0, ge=0, description="Days to keep fetched WARCs, and layouts that no latest page needs; 0 is for ever."
    )

    @property
    def worker_count(self) -> int:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return self.workers or cores or 1


class FilterOptions(Options):
    captured_from: datetime | None = Field(None, description="Take captures from this date or time on (UTC).")
    captured_before: datetime | None = Field(None, description="Take captures from before this date or time (UTC).")
    host: tuple[str, ...] = Field((), description="Take only these hosts and their subdomains.")
    url_pattern: str | None = Field(None, description="Take only URLs that this POSIX regular expression matches.")

    def between(self, start: datetime | None, end: datetime | None) -> Self:
        """Narrowed to an interval."""
        starts, ends = filter(None, (start, self.captured_from)), filter(None, (end, self.captured_before))
        return self.model_copy(
            update={"captured_from": max(starts, default=None), "captured_before": min(ends, default=None)}
        )

    @field_validator("captured_from", "captured_before")
    @classmethod
    def _in_utc(cls, moment: datetime | None) -> datetime | None:
        return moment.replace(tzinfo=UTC) if moment and not moment.tzinfo else moment

    @field_validator("host")
    @classmethod
    def _as_stored(cls, hosts: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(host_of(host if "://" in host else f"http://{host.strip().lstrip('*.')}") for host in hosts)

"""Options of a run as a whole: what it takes from its sources, and how it shares out the work."""

import re
from datetime import UTC, datetime

from pydantic import Field, field_validator

from etl.settings.options import Options


class RunOptions(Options):
    workers: int = Field(0, ge=0, le=1024, description="Processes to work in; 0 is one for each core.")
    chunk_pages: int = Field(200, ge=1, le=1000, description="Most pages in one file and transaction.")
    captured_from: datetime | None = Field(None, description="Take captures from this date or time on (UTC).")
    captured_before: datetime | None = Field(None, description="Take captures from before this date or time (UTC).")
    host: tuple[str, ...] = Field((), description="Take only these hosts and their subdomains.")
    url_pattern: str | None = Field(None, description="Take only URLs in which this regular expression matches.")
    keep_layouts: bool = Field(True, description="Keep layouts in the store, which re-extraction needs.")

    @field_validator("captured_from", "captured_before")
    @classmethod
    def _in_utc(cls, moment: datetime | None) -> datetime | None:
        return moment.replace(tzinfo=UTC) if moment and not moment.tzinfo else moment

    @field_validator("url_pattern")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        try:
            re.compile(pattern or "")
        except re.error as error:
            raise ValueError(f"not a regular expression: {error}") from error
        return pattern

"""Sources that hold the date in their path, such as `crawls/{date:%Y/%m/%d}/*.warc.gz`."""

import re
from datetime import UTC, datetime, timedelta

from etl.errors import PagecutError

_DATE = re.compile(r"\{date(?::([^{}]+))?\}")
_MOST_DAYS = 100 * 366


def paths_for_days(source: str, start: datetime | None, end: datetime | None) -> list[str]:
    """The source's distinct paths for the UTC days that the interval touches; or the source itself if undated."""
    if not _DATE.search(source):
        return [source]
    if start is None or end is None or (end - start).days > _MOST_DAYS:
        raise PagecutError(f"{source}: a path with {{date}} needs captured-from and captured-before, within 100 years")
    first = start.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    days = (day for n in range((end - first).days + 1) if (day := first + timedelta(days=n)) < end)
    return list(dict.fromkeys(_filled(source, day) for day in days))


def _filled(source: str, day: datetime) -> str:
    return _DATE.sub(lambda mark: day.strftime(mark[1] or "%Y-%m-%d"), source)

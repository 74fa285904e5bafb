"""When the sightings of one body or title convict it as a stand-in: when different pages became one, together."""

from collections.abc import Sequence
from datetime import datetime

from etl.records.history import Outage, Sighting

SMALL_HOST = 60  # URLs; on a larger host no share of them matters

_LEAST_PAGES = 3
_LEAST_PAGES_KEEPING_TITLES = 20  # several articles may honestly be withdrawn with one notice
_LEAST_FIRST_SIGHTINGS = 5  # a short page may honestly have a few addresses
_TRIED_MOMENTS = 20


def outage_of(sightings: Sequence[Sighting], host_urls: int, other_new_pages: int) -> Outage | None:
    """None if the evidence is too little. The answer does not depend on the order of the sightings.

    `other_new_pages` are those that the host's other URLs got while the brief sightings were made.
    """
    paths = len({each.path_key for each in sightings if each.is_brief})
    is_most_of_host = paths >= _LEAST_PAGES and 2 * paths > host_urls
    if is_most_of_host or paths >= max(_LEAST_FIRST_SIGHTINGS, other_new_pages):
        return Outage(None, None)

    changes = sorted((each for each in sightings if each.since), key=lambda each: (each.captured_at, each.url_key))
    step = 1 + len(changes) // _TRIED_MOMENTS
    groups = ([each for each in changes if _are_together(each, pivot)] for pivot in changes[::step])
    if not any(_is_enough(group, host_urls) for group in groups):
        return None
    ends = [each.until for each in changes if each.until]
    since = min(halfway(each.since, each.captured_at) for each in changes if each.since)
    return Outage(since, max(ends) if len(ends) == len(changes) else None)


def halfway(start: datetime, end: datetime) -> datetime:
    """The best guess of when something changed between two captures."""
    return start + (end - start) / 2


def _are_together(one: Sighting, other: Sighting) -> bool:
    """Whether they may well have changed at one moment, however often each is captured."""
    assert one.since and other.since
    overlap = min(one.captured_at, other.captured_at) - max(one.since, other.since)
    return 2 * overlap >= min(one.captured_at - one.since, other.captured_at - other.since)


def _is_enough(group: Sequence[Sighting], host_urls: int) -> bool:
    pages = min(len({each.earlier_key for each in group}), len({each.path_key for each in group}))
    if pages >= 2 and 2 * pages > host_urls:
        return True
    if 2 * sum(each.kept_title for each in group) <= len(group):
        return pages >= _LEAST_PAGES
    return pages >= _LEAST_PAGES_KEEPING_TITLES or (pages >= _LEAST_PAGES and 3 * pages >= host_urls)

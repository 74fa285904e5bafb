"""One input on its way through the stages of its chunk."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from etl.records.fetching import AddressSpace

RunKind = Literal["run", "nightly", "backfill", "reextract"]
Status = Literal["stored", "unchanged", "empty", "skipped", "failed"]


@dataclass(slots=True)
class Observation:
    """What becomes a row of `captures`. A URL, a moment and a record id identify it."""

    captured_at: datetime
    record_id: str
    http_status: int | None
    final_url: str
    file: str | None
    record_offset: int | None
    recipe_id: int
    etag: str | None = None
    last_modified: str | None = None
    payload_digest: str | None = None
    markup_digest: str | None = None
    layout_file: str | None = None
    layout_key: int | None = None


@dataclass(slots=True)
class Item:
    """Until a stage settles its status, `payload` is a packed Layout, and then a packed Document."""

    position: int  # of the input in its run
    url: str
    observation: Observation | None = None
    status: Status | None = None
    reason: str | None = None
    payload: bytes | None = None
    attempted: bool = False  # its URL was asked for, and so is no longer stale
    same_as: int | None = None  # the earlier capture that a 304 confirms
    late_fetches: tuple[int, int] = (0, 0)  # the stretch of the companion WARC that its render added
    address_space: AddressSpace = AddressSpace.PUBLIC

    def settle(self, status: Status, reason: str | None) -> None:
        self.status, self.reason, self.payload = status, reason, None

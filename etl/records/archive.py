"""A file of captures, and the entries of its index."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

ArchiveKind = Literal["archive", "html", "mhtml"]


@dataclass(frozen=True, slots=True)
class Archive:
    """A WARC or ARC file, one such member of a WACZ, or a saved page."""

    location: str  # an absolute path or an fsspec URL
    kind: ArchiveKind = "archive"
    member: str = ""
    size: int = 0
    stamp: str = ""  # changes when the file does

    @property
    def name(self) -> str:
        return f"{self.location}#{self.member}" if self.member else self.location


@dataclass(frozen=True, slots=True)
class Entry:
    """Where a record lies, and enough about it to plan with."""

    archive: Archive
    record_offset: int
    inner_offset: int  # decompressed bytes, in a gzip member that holds several records
    kind: Literal["content", "revisit", "damage"]
    url: str | None = None
    captured_at: datetime | None = None
    record_id: str = ""
    size: int = 0
    http_status: int | None = None
    is_html: bool | None = None  # None for a revisit that does not say
    payload_digest: str | None = None
    target: str | None = None  # where a redirect leads, or whose content a revisit repeats
    target_date: datetime | None = None
    damage: str | None = None

    @property
    def is_success(self) -> bool:
        return 200 <= (self.http_status or 0) < 300 or (self.kind == "revisit" and self.http_status == 304)

    @property
    def is_redirect(self) -> bool:
        return self.target is not None and self.http_status in (301, 302, 303, 307, 308)

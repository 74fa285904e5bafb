"""Labels: a JSON Lines file with an object for each page."""

import gzip
from pathlib import Path
from typing import Literal

import msgspec

from etl.errors import PagecutError


class Truth(msgspec.Struct):
    """Gives the whole body as `text`, snippets that it must be `with` and `without`, or `segments` with `roles`."""

    url: str
    text: str | None = None
    wanted: list[str] = msgspec.field(default_factory=list, name="with")
    unwanted: list[str] = msgspec.field(default_factory=list, name="without")
    segments: list[list[str]] = []  # each as the texts of its text nodes
    roles: list[str] = []  # one for each segment
    metric: Literal["words", "shingles", "snippets", "bcubed"] = "words"
    kind: str = "all"
    title: str | None = None
    author: str | None = None
    published: str | None = None
    made: bool = False  # the page was put together from its label

    def __post_init__(self) -> None:
        if len(self.roles) != len(self.segments):
            raise ValueError("it needs as many `roles` as `segments`")
        if self.text is None and not self.segments:
            if not self.wanted and not self.unwanted:
                raise ValueError("it has neither `text` nor `with` and `without`")
            self.metric = "snippets"


def read_truths(path: Path) -> list[Truth]:
    """Return the labels in a file, which may be gzipped. Raise PagecutError if it is unreadable, faulty or empty."""
    opener = gzip.open if path.suffix == ".gz" else open
    truths = []
    try:
        with opener(path, "rt", encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, 1):
                if not line.strip():
                    continue
                try:
                    truths.append(msgspec.json.decode(line, type=Truth))
                except msgspec.DecodeError as error:
                    raise PagecutError(f"{path}, line {number}, is not a page's labels: {error}") from None
    except (EOFError, OSError, UnicodeError) as error:
        raise PagecutError(f"cannot read the labels in {path}: {error}") from None
    if not truths:
        raise PagecutError(f"{path} holds no labels")
    return truths

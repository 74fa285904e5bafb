"""What a page says of itself in its <meta> elements and its JSON-LD."""

import html
import json
from collections.abc import Iterator
from typing import Any

from etl.records.layout import Head

_ARTICLES = ("article", "posting", "report", "recipe", "review", "howto", "question")
_OFFERS = frozenset({"product", "productgroup", "itemlist", "question", "service", "softwareapplication", "course"})
_NESTING = ("@graph", "mainEntity", "mainEntityOfPage")


def tidy(value: object) -> str:
    """A JSON or attribute value as one line of text; empty if it is not text."""
    if not isinstance(value, str):
        return ""
    return " ".join(html.unescape(value).replace("\0", "").encode(errors="replace").decode().split())


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def types_of(thing: dict[str, Any]) -> list[str]:
    return [name.rpartition("/")[2].lower() for name in as_list(thing.get("@type")) if isinstance(name, str)]


class StatedMetadata:
    def __init__(self, head: Head) -> None:
        self.title = tidy(head.title)
        self.all_metas = head.metas
        self.metas = {name: content for name, content in reversed(head.metas) if content}
        self.things = [thing for script in head.json_ld for thing in _things(script)]
        kinds = [(thing, " ".join(types_of(thing))) for thing in self.things]
        articles = [thing for thing, kind in kinds if any(name in kind for name in _ARTICLES)]
        self._subjects = articles + [thing for thing, kind in kinds if "page" in kind]

    def meta(self, names: str) -> Iterator[str]:
        """The contents under these names, which are parted by spaces."""
        return filter(None, (tidy(self.metas[name]) for name in names.split() if name in self.metas))

    def json_ld_values(self, key: str) -> Iterator[Any]:
        """The values of a JSON-LD property of the page's article, and then of the page."""
        return (thing[key] for thing in self._subjects if thing.get(key))

    def json_ld_texts(self, key: str) -> Iterator[str]:
        return filter(None, map(tidy, self.json_ld_values(key)))

    def offered_text(self, keys: tuple[str, ...], nesting: tuple[str, ...]) -> str:
        """The text under `keys` of the products, lists and questions on the page, and of what they nest."""
        offered = [thing for thing in self.things if not _OFFERS.isdisjoint(types_of(thing))]
        return " ".join(t[key] for t in _nested(offered, nesting) for key in keys if isinstance(t.get(key), str))


def _things(script: str) -> list[dict[str, Any]]:
    try:
        value = json.loads(script.strip().removeprefix("<![CDATA[").removesuffix("]]>").rstrip(";"), strict=False)
    except (ValueError, RecursionError):
        return []
    return _nested([value], _NESTING)


def _nested(values: list[Any], nesting: tuple[str, ...]) -> list[dict[str, Any]]:
    pending, things = values.copy(), []
    for value in pending:
        if isinstance(value, list):
            pending += value
        elif isinstance(value, dict):
            things.append(value)
            pending += [value[key] for key in nesting if key in value]
    return things

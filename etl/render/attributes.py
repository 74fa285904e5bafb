"""Which attributes the browser is given: those that its own styles read, and those that the page's selectors name."""

import re
from functools import lru_cache

from etl.render import shadow

_STYLING = frozenset(
    "align alt bgcolor border cellpadding cellspacing checked clear color cols colspan controls dir display dx dy face "
    "font-size frame frameborder height hidden hspace lang leftmargin link marginheight marginwidth multiple noshade "
    "nowrap open part popover rows rowspan rules size slot span start style text text-anchor topmargin transform type "
    f"valign value viewBox vspace width x y {shadow.HOST} {shadow.FILLED_SLOT}".split()
)
# These make the browser load or do something, so no selector gets them.
_ACTIVE = re.compile(r"on|auto|(?:src|srcset|srcdoc|data|poster|background|xlink:href|loading|stand-in)$")
_SELECTED_ATTRIBUTE = re.compile(r"\[(?<!\\\[)\s*([\w-]+)\s*[\]~|^$*=]")
_SHOWN_ATTRIBUTE = re.compile(r"attr\(\s*([\w-]+)")
_SELECTED_CLASS = re.compile(r"\.([^\W\d][\w-]*+|-[\w-]++)")
_PLAIN_NAME = re.compile(r"[^\W\d][\w-]*")
_MOST_SEARCHED_CSS = 30_000  # characters; finding the classes in more costs more than sending all of a page's


@lru_cache(maxsize=32)
def _attributes_in(css: str) -> set[str]:
    """And a few things that look like them."""
    return set(map(str.lower, {*_SELECTED_ATTRIBUTE.findall(css), *_SHOWN_ATTRIBUTE.findall(css)}))


class AttributeFilter:
    """Most of a page's attributes, and most of its class names, change nothing; sending them costs time."""

    def __init__(self, sheets: list[str]) -> None:
        selected = set[str]().union(*map(_attributes_in, sheets))
        self.names = _STYLING | {name for name in selected if not _ACTIVE.match(name)}
        if sheets:
            self.names |= {"class", "id"}
        self._all_classes = "class" in selected or sum(map(len, sheets)) > _MOST_SEARCHED_CSS
        searched = "" if self._all_classes else " ".join(sheets).lower()
        self._classes = set(_SELECTED_CLASS.findall(searched))
        self._has_escapes = "\\" in searched
        self._filtered: dict[str, str] = {}

    def classes(self, value: str) -> str:
        """Those names in a class attribute that a selector may match."""
        if self._all_classes:
            return value
        if (kept := self._filtered.get(value)) is None:
            kept = self._filtered[value] = " ".join(
                name
                for name in value.split()
                if name.lower() in self._classes or (self._has_escapes and not _PLAIN_NAME.fullmatch(name))
            )
        return kept

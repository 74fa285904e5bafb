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


@lru_cache(maxsize=32)
def _attributes_in(css: str) -> set[str]:
    """And a few things that look like them."""
    return set(map(str.lower, {*_SELECTED_ATTRIBUTE.findall(css), *_SHOWN_ATTRIBUTE.findall(css)}))


def wanted_attributes(sheets: list[str]) -> frozenset[str]:
    """Most of a page's attributes change nothing, and sending them costs time."""
    selected = set[str]().union(*map(_attributes_in, sheets))
    names = _STYLING | {name for name in selected if not _ACTIVE.match(name)}
    return names | {"class", "id"} if sheets else names

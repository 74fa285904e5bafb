"""The uses that a page's owner objects to, as meta tags, headers and robots.txt state them."""

import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from etl.web.robots_text import Line

OPT_OUTS = ("noai", "noarchive", "noindex", "tdm-reservation")
OWN_NAME = "pagecut"  # what is said to another crawler by name says nothing to this one

_BY_DIRECTIVE = {name: name for name in ("noai", "noarchive", "noindex")} | {"none": "noindex", "nocache": "noarchive"}
# With its value, so that the "none" of "max-image-preview: none" is not read as a directive.
_DIRECTIVE = re.compile(r"[\w-]+(?:\s*:\s*[\w-]+)?")
_ADDRESSEE = re.compile(r"(?:^|,)\s*(?!max-|unavailable_after)([a-z][\w-]*)\s*:")
_SIGNAL_FIELDS = ("content-signal", "content-usage")  # Cloudflare's, and the IETF's
_BY_REFUSED_USE = {"ai-train": "noai", "train-ai": "noai", "ai-input": "noai", "search": "noindex"}
_REFUSAL = re.compile(r"([\w-]+)\s*=\s*no?\b")


def opt_outs_in_metas(metas: Iterable[tuple[str, str]]) -> set[str]:
    found = set()
    for name, content in metas:
        if name in ("robots", OWN_NAME):
            found |= _of_directives(content)
        elif name == "tdm-reservation" and content.strip() == "1":
            found.add(name)
    return found


def opt_outs_in_headers(headers: Iterable[tuple[str, str]]) -> set[str]:
    """A header that came several times may have a line for each."""
    found = set()
    for name, value in ((key.lower(), line) for key, lines in headers for line in lines.lower().splitlines()):
        if name == "x-robots-tag":
            for_all, *addressed = _ADDRESSEE.split(value)
            own = [said for agent, said in zip(addressed[::2], addressed[1::2], strict=True) if agent == OWN_NAME]
            found |= _of_directives(",".join([for_all, *own]))
        elif name in _SIGNAL_FIELDS:
            found |= _of_signal(value)
        elif name == "tdm-reservation" and value.strip() == "1":
            found.add(name)
    return found


def content_signals(lines: Iterable[Line]) -> dict[str, set[str]]:
    """The opt-outs of a robots.txt, by the start of the paths that they are for."""
    by_path: dict[str, set[str]] = {}
    for field, value in lines:
        if field in _SIGNAL_FIELDS:
            path = value.split()[0].rstrip("*") if value.startswith("/") else "/"
            by_path.setdefault(path, set()).update(_of_signal(value.lower()))
    return by_path


def opt_outs_for(url: str, signals: dict[str, set[str]]) -> set[str]:
    """The longest path that fits decides."""
    if not signals:
        return set()
    path = urlsplit(url).path or "/"
    return signals.get(max(filter(path.startswith, signals), key=len, default=""), set())


def _of_directives(text: str) -> set[str]:
    return {_BY_DIRECTIVE[each] for each in _DIRECTIVE.findall(text.lower()) if each in _BY_DIRECTIVE}


def _of_signal(text: str) -> set[str]:
    return {_BY_REFUSED_USE[use] for use in _REFUSAL.findall(text) if use in _BY_REFUSED_USE}

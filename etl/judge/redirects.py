"""What a redirect says by its two addresses alone."""

import re
from urllib.parse import unquote, urlsplit

from etl.web.urls import without_tracking

_HOME_PATH = re.compile(r"(/[a-z]{2}([-_][a-z]{2})?)?(/(index|default|home)(\.\w{3,4})?)?/?", re.IGNORECASE)
_INDEX_FILE = re.compile(r"/((index|default)\.\w{3,4})?$", re.IGNORECASE)
_LANGUAGE = re.compile(r"(lang|locale|hl)(=.*)?")
_GATE = re.compile(
    r"(?:^|[/.])(?:(?:wp-|user)?log-?[io]n|sign[-_]?in|sso|o?auth|(?:cookie[-_]?|collect)?consent|cookie[-_]?wall|gdpr"
    r"|privacy[-_]?gate)(?:$|[/.])",
    re.IGNORECASE,
)


def leads_home(url: str, target: str) -> bool:
    """From a page to a home page, on any host."""
    return _is_home(target) and not _is_home(url)


def leads_up(url: str, target: str) -> bool:
    """To a folder that the page lies in, as sites send readers to the section of an article that is gone."""
    return is_same_site(url, target) and path_of(url).startswith(f"{path_of(target)}/") and not _is_home(url)


def leads_to_gate(url: str, target: str) -> bool:
    """To a login or a consent page: one that is named so, or that is told where to send the reader afterwards."""
    own, other = urlsplit(url), urlsplit(target)
    is_named = bool(_GATE.search(other.netloc + other.path)) and not _GATE.search(own.netloc + own.path)
    own_path = re.escape(unquote(own.path))
    knows_way_back = re.search(rf"=(https?://[^/&]+)?{own_path}($|[?&])", unquote(unquote(other.query)))
    return is_named or bool(knows_way_back and len(own.path) > 1 and own.path != other.path)


def is_same_site(url: str, other: str) -> bool:
    hosts = {(urlsplit(each).hostname or "").removeprefix("www.") for each in (url, other)}
    return len(hosts) == 1


def path_of(url: str) -> str:
    """The same for /a, /a/ and /a/index.html."""
    return _INDEX_FILE.sub("", urlsplit(url).path)


def page_address(url: str, *, with_query: bool) -> str:
    """What a URL's trivial aliases have in common. A query may name a page, or only track its reader."""
    return f"{path_of(url)}?{_naming_query(url)}" if with_query else path_of(url)


def _naming_query(url: str) -> str:
    parameters = urlsplit(without_tracking(url)).query.split("&")
    return "&".join(each for each in parameters if not _LANGUAGE.fullmatch(each))


def _is_home(url: str) -> bool:
    return bool(_HOME_PATH.fullmatch(urlsplit(url).path)) and not _naming_query(url)

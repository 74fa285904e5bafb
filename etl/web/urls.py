"""A URL's normal form and key, its host and origin, and the URL without its secrets or tracking parameters."""

import re
from functools import lru_cache
from urllib.parse import urlsplit
from uuid import UUID

from w3lib.url import safe_url_string

from etl.keys import key_of

MOST_REDIRECTS = 10
REPEATING_REDIRECTS = (307, 308)  # after these a POST is sent again; after the others comes a GET

_DEFAULT_PORTS = {"http": ":80", "https": ":443"}
_CREDENTIALS = re.compile(r"(?<=://)[^/?#\s]*@")
_MASK = "***"
_LONGEST_NAME = 15  # of a query parameter that has no value
_SECRET_NAME = re.compile(
    r"token|secret|passw|pwd|signature|credential|session|jwt|auth(?!or(?!iz))|(?:^|api|access|private|[_-])key$|^sig$",
    re.IGNORECASE,
)
_TOKEN_NAME = re.compile(
    r"_\w*|utm_\w+|\w*(?:clid|nonce|csrf|sessid)|sid|s|t|ts|time(?:stamp)?|cb|r|ra?nd(?:om)?|ref|ver|expires|hash",
    re.IGNORECASE,
)
_TOKEN_VALUE = re.compile(
    r"(?=[a-f]{0,7}[0-9])(?=[0-9]{0,7}[a-f])[0-9a-f]{8}|[0-9]{9}|(?=[^\W\d_]{0,40}[0-9])[^\W_]{12}", re.IGNORECASE
)
_TRACKING = re.compile(
    r"(?:(?:utm|mtm|pk)_\w+|(?:fb|g|d|ms|y|tt|tw)clid|[gw]braid|mc_[ce]id|igshid|_ga|_gl|_hs(?:enc|mi)|ref_src)(?:=.*)?"
    r"|ref=[a-z_.-]+"  # with a digit, it is more likely a product's reference
)
_ID_NAME = re.compile(r"(?:(?!sess)\w*[_-])?(?:id|uuid|doc|p|page|article|item|sku|isbn|doi)", re.IGNORECASE)
_ORIGIN = re.compile(r"\w+://[^/?#]*")
_ALREADY_NORMAL = re.compile(
    r"https?://(?:[a-z0-9-]+\.)*[a-z][a-z0-9-]*(?:/(?!\.)[\w.~,=@+-]*)+(?:\?[\w.~,=&+/:-]+)?", re.ASCII
)
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")


def without_credentials(text: str) -> str:
    """Remove `user:password@` from every URL in the text."""
    return _CREDENTIALS.sub("", text) if "@" in text else text


def masked_source(source: str) -> str:
    """A source as it may be stored and shown: without credentials, and with every value of its query masked."""
    return masked_query(source) if "://" in source else source


def masked_query(url: str) -> str:
    return _masked(url, every_value=True)


def without_secrets(url: str) -> str:
    """A page is known by its query, so of its URL only the values whose names speak of a secret are masked."""
    return _masked(url, every_value=False)


def without_tokens(url: str) -> str:
    """A link's target, without the parts of its query that may be new in each response."""
    address, _, query = url.partition("#")[0].partition("?")
    parameters = (parameter.partition("=") for parameter in query.split("&"))
    kept = (
        name + equals + value
        for name, equals, value in parameters
        if _ID_NAME.fullmatch(name)
        or not (_SECRET_NAME.search(name) or _TOKEN_NAME.fullmatch(name) or _TOKEN_VALUE.search(value or name))
    )
    return f"{address.partition(';')[0]}?{'&'.join(kept)}#{url.partition('#')[2]}"


def without_www(host: str) -> str:
    """A site is the same with this prefix and without it."""
    return host.removeprefix("www.")


def is_web_url(text: str) -> bool:
    return text.lstrip()[: len("https://")].lower().startswith(("http://", "https://"))


def is_within_host(host: str, parent: str) -> bool:
    """Whether it is that host or one of its subdomains."""
    return f".{host}".endswith(f".{parent}")


def without_tracking(url: str) -> str:
    """Without the parameters that say where a reader came from, and not which page is meant."""
    address, mark, fragment = url.partition("#")
    path, _, query = address.partition("?")
    kept = "&".join(each for each in query.split("&") if each and not _TRACKING.fullmatch(each))
    return f"{path}{'?' if kept else ''}{kept}{mark}{fragment}"


def _masked(url: str, *, every_value: bool) -> str:
    address, mark, query = without_credentials(url).partition("?")
    is_web = is_web_url(address)  # elsewhere "?" may be part of a glob
    parameters = []
    for parameter in query.split("&"):
        name, equals, value = parameter.partition("=")
        if value.strip("="):
            parameter = f"{name}={_MASK}" if every_value or _SECRET_NAME.search(name) else parameter
        elif every_value and is_web and name and (not equals or len(name) > _LONGEST_NAME):
            parameter = _MASK  # a token without a name, perhaps padded with "="
        parameters.append(parameter)
    return address + mark + "&".join(parameters)


def normal_form(url: str) -> str:
    """One spelling for all that mean the same (RFC 3986, 6.2.2 and 6.2.3), without credentials.

    The query keeps its order, and a fragment stays only where it is a script's route (`#!`, `#/`).
    """
    if _ALREADY_NORMAL.fullmatch(url):
        return url
    try:
        parts = urlsplit(safe_url_string(without_credentials(url.strip())))
    except ValueError:
        return without_credentials(url.strip())
    host = parts.netloc.lower().removesuffix(_DEFAULT_PORTS.get(parts.scheme, ""))
    query = f"?{parts.query}" if parts.query else ""
    route = route_of(f"#{parts.fragment}")
    return f"{parts.scheme}://{host}{_ESCAPE.sub(_normal_escape, (parts.path or '/') + query + route)}"


def route_of(url: str) -> str:
    """The fragment with its "#", where it is a script's route; else empty."""
    fragment = url.partition("#")[2]
    return f"#{fragment}" if fragment.startswith(("!", "/")) else ""


def _normal_escape(match: re.Match[str]) -> str:
    character = chr(int(match[0][1:], 16))
    return character if _UNRESERVED.match(character) else match[0].upper()


def url_key(url: str) -> UUID:
    return key_of(normal_form(url))


def origin_of(url: str) -> str:
    """The scheme, host and port in their normal form; empty if the URL has none."""
    origin = _ORIGIN.match(normal_form(url))
    return origin[0] if origin else ""


def host_of(url: str) -> str:
    """The lower-case ASCII host name without its port; empty if there is none."""
    origin = _ORIGIN.match(url)
    return _host_of(origin[0] if origin else url)


@lru_cache(maxsize=4096)
def _host_of(url: str) -> str:
    try:
        return urlsplit(normal_form(url)).hostname or ""
    except ValueError:
        return ""

"""Passwords and proxies, which come from the environment and never from options."""

import netrc
import os
from base64 import b64encode
from functools import lru_cache
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

from yarl import URL

from etl.errors import PagecutError
from etl.fetch.guard import request_url

_REMEMBERED_HOSTS = 4096


class Passwords:
    """For Basic authentication: the machines of .netrc, and the origins of source URLs that carried a password."""

    def __init__(self) -> None:
        self._by_origin: dict[URL, tuple[str, str]] = {}
        path = os.environ.get("NETRC")
        try:
            machines = netrc.netrc(path).hosts
        except FileNotFoundError:
            machines = {}
        except (netrc.NetrcParseError, OSError):
            # The parser's own message quotes the file.
            raise PagecutError(f"cannot use {path or '~/.netrc'}: check its syntax, and that its mode is 600") from None
        # A `default` entry would hand its password to every host of a crawl.
        self._by_host = {host.lower(): (e[0], e[2] or "") for host, e in machines.items() if host != "default"}

    def learn(self, url: str) -> None:
        origin, parts = request_url(url).origin(), urlsplit(url.strip())
        if parts.username is not None:
            self._by_origin[origin] = (unquote(parts.username), unquote(parts.password or ""))

    def headers(self, url: URL) -> dict[str, str]:
        login = self._by_origin.get(url.origin()) or self._by_host.get((url.raw_host or "").lower())
        return {"Authorization": f"Basic {b64encode(':'.join(login).encode()).decode()}"} if login else {}


class Proxies:
    """`http_proxy`, `https_proxy`, `all_proxy` and `no_proxy`, in either case."""

    def __init__(self) -> None:
        given = getproxies()
        self._by_scheme = {s: proxy for s in ("http", "https") if (proxy := given.get(s) or given.get("all"))}
        self._is_bypassed = lru_cache(_REMEMBERED_HOSTS)(proxy_bypass)  # it reads the whole environment each time

    def for_url(self, url: URL) -> URL | None:
        given = self._by_scheme.get(url.scheme)
        if not given or self._is_bypassed(url.host_port_subcomponent or ""):
            return None
        try:
            proxy = URL(given if "://" in given else f"http://{given}")
        except ValueError:
            proxy = URL()
        if proxy.scheme not in ("http", "https") or not proxy.host:
            raise PagecutError(f"the proxy for {url.scheme} must be of the form http://user:password@host:port")
        return proxy

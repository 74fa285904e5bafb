"""A polite GET: robots.txt, the host's turn, retries and redirects."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import lru_cache, partial

from yarl import URL

from etl.fetch.cache import ResponseCache
from etl.fetch.guard import Initiator, request_url
from etl.fetch.pacing import LONGEST_WAIT, Pacer
from etl.fetch.reading import RESOURCE, ROBOTS, Purpose
from etl.fetch.redirects import cookie_header, redirect_target
from etl.fetch.responses import FetchError, Response, page_faults
from etl.fetch.robots import Robots
from etl.fetch.state import FetchState
from etl.fetch.wire import Privileges, Wire
from etl.settings.run import FetchOptions
from etl.web.urls import MOST_REDIRECTS

Get = Callable[[URL, dict[str, str]], Awaitable[Response]]

_FIRST_BACKOFF = 0.5  # seconds, doubled for each further try
_MOST_STRIKES = 12  # requests in a row that a site may fail before it is left alone for the run
_REMEMBERED_SITES = 2048
_FAULTS_OF_A_SITE = ("connection", "dns", "tls", "proxy", "private address", "reserved address")


class TooManyRedirects(FetchError):
    pass


async def follow(url: str, get: Get, chain: list[Response]) -> Response:
    """Return the response at the end of the redirects. Each response, the last too, is added to `chain`."""
    while len(chain) <= MOST_REDIRECTS:
        target = request_url(url)
        response = await get(target, cookie_header(chain, str(target)))
        chain.append(response)
        if not (url := redirect_target(response) or ""):
            return response
    raise TooManyRedirects(f"redirects: more than {MOST_REDIRECTS}")


class Client:
    def __init__(self, options: FetchOptions, state: FetchState) -> None:
        self._options = options
        self.wire = Wire(options)
        self.cache = ResponseCache(state)
        self._pacer = Pacer(state, options.host_delay)
        self._strikes: Counter[URL] = Counter()
        self._robots = lru_cache(_REMEMBERED_SITES)(lambda *site: asyncio.create_task(self._read_robots(*site)))

    async def get(
        self,
        url: URL,
        purpose: Purpose,
        headers: dict[str, str],
        deadline: float = math.inf,
        initiator: Initiator | None = None,
    ) -> Response:
        """One URL, without following redirects. Past `deadline`, a Unix time, it is not begun."""
        self._check_wanted(url.origin(), deadline)
        # The robots.txt of a page's own site has been read for the page. Any other is read on its behalf.
        is_foreign = initiator is not None and not initiator.owns(url)
        robots = await asyncio.shield(self._robots(url.origin(), initiator if is_foreign else None))
        if isinstance(robots, FetchError):
            raise FetchError(str(robots), robots.status)
        robots.check(str(url))
        delay = max(self._options.host_delay, robots.crawl_delay)
        return await self._retried(url, purpose, headers, self.wire.privileges(url, initiator), delay, deadline)

    async def get_resource(self, url: URL, headers: dict[str, str], initiator: Initiator, cors: bool) -> Response:
        if cors and not initiator.owns(url):
            headers = headers | {"Origin": initiator.origin}
        request = f"{RESOURCE.name} {url} {self.wire.privileges(url, initiator)} {headers.get('Origin')}"
        return await self.cache.get(request, lambda: self.get(url, RESOURCE, headers, initiator=initiator))

    async def _read_robots(self, origin: URL, initiator: Initiator | None) -> Robots | FetchError:
        def get(url: URL, headers: dict[str, str]) -> Awaitable[Response]:
            privileges = self.wire.privileges(url, initiator)
            fetch = partial(self._retried, url, ROBOTS, headers, privileges, self._options.host_delay, math.inf)
            return self.cache.get(f"{ROBOTS.name} {url} {privileges}", fetch)

        try:
            with page_faults(f"{origin}/robots.txt"):
                robots = Robots(await follow(f"{origin}/robots.txt", get, []), self._options.user_agent)
        except TooManyRedirects:
            return Robots(None, self._options.user_agent)
        except FetchError as error:
            # That the site cannot be reached at all is said as it is; any other fault is of this one file.
            of_site = str(error).startswith(_FAULTS_OF_A_SITE) or error.status == "deferred"
            return error if of_site else FetchError(f"robots.txt unreachable: {error}")
        # The request for robots.txt counts too, unless the wait would keep every page of the site out of every run.
        if self._options.host_delay < robots.crawl_delay <= LONGEST_WAIT:
            self._pacer.rest(_host(origin), robots.crawl_delay)
        return robots

    async def _retried(
        self, url: URL, purpose: Purpose, headers: dict[str, str], privileges: Privileges, delay: float, deadline: float
    ) -> Response:
        site, tries = url.origin(), 0
        while True:
            last = tries == self._options.fetch_retries
            async with self._pacer.turn(_host(url), delay, partial(self._check_wanted, site, deadline)) as turn:
                try:
                    response = await self.wire.get(url, purpose, headers, privileges)
                except FetchError as error:
                    if last or not error.transient:
                        self._strikes[site] += str(error).startswith(("timeout", "connection"))
                        raise
                else:
                    if not response.unavailable:
                        self._strikes.pop(site, None)
                        return response
                    if response.retry_after > LONGEST_WAIT:
                        # It may speak for this URL alone; a few in a row speak for the site.
                        self._strikes[site] += _MOST_STRIKES // 3
                        return response
                    turn.rest = max(turn.rest, response.retry_after)
                    if last:
                        self._strikes[site] += 1
                        return response
            await asyncio.sleep(_FIRST_BACKOFF * 2**tries)
            tries += 1

    def _check_wanted(self, site: URL, deadline: float) -> None:
        if time.time() >= deadline:
            raise FetchError("time budget: left for the next run", "deferred")
        if self._strikes[site] >= _MOST_STRIKES:
            raise FetchError("site unavailable: left for the next run after repeated failures", "deferred")


def _host(url: URL) -> str:
    return (url.raw_host or "").lower().rstrip(".")

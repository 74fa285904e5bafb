"""What a site's robots.txt allows (RFC 9309)."""

import re

from protego import Protego

from etl.fetch.reading import ROBOTS
from etl.fetch.responses import FetchError, Response

_PARSED_BYTES = 512 << 10  # the RFC asks for at least 500 KiB


def product_token(user_agent: str) -> str:
    """`pagecut` of `pagecut/0.1 (+https://…)`, and of `Mozilla/5.0 (compatible; pagecut/0.1)`."""
    named: list[str] = re.findall(r"compatible; *([\w-]+)", user_agent) or re.findall(r"[\w-]+", user_agent)
    return named[0]


class Robots:
    def __init__(self, response: Response | None, user_agent: str) -> None:
        """With no response, or a 4xx, everything is allowed. A server in trouble allows nothing."""
        if response and (response.status == 429 or response.status >= 500):
            raise FetchError(f"http {response.status}")
        body = response.resource(ROBOTS.limit).body if response and response.ok else b""
        if len(body) > _PARSED_BYTES:
            body = body[:_PARSED_BYTES].rpartition(b"\n")[0]
        self._rules = Protego.parse(body.decode("utf-8-sig", "replace"))
        self._token = product_token(user_agent)
        self.crawl_delay = self._rules.crawl_delay(self._token) or 0.0

    def check(self, url: str) -> None:
        if not self._rules.can_fetch(url, self._token):
            raise FetchError("robots.txt: disallowed", "skipped")

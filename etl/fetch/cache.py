"""Responses that go over the wire once a run, whichever worker needs them. A failure is kept as its reason."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from uuid import UUID
from weakref import WeakValueDictionary

import msgspec

from etl.fetch.reading import PAGE, SOURCE
from etl.fetch.responses import FetchError, Response
from etl.fetch.state import State
from etl.keys import key_of
from etl.web.urls import without_credentials

_FIRST_POLL = 0.02  # seconds


class ResponseCache:
    def __init__(self, state: State) -> None:
        self._state = state
        self._locks: WeakValueDictionary[UUID, asyncio.Lock] = WeakValueDictionary()

    async def get(self, request: str, fetch: Callable[[], Awaitable[Response]]) -> Response:
        """`request` spells out all that the response may depend on."""
        key = key_of(request)
        async with self._locks.setdefault(key, asyncio.Lock()):
            return _unpacked(self._state.load(key) or await self._fill(key, fetch))[0]

    async def _fill(self, key: UUID, fetch: Callable[[], Awaitable[Response]]) -> bytes:
        wait = _FIRST_POLL
        while not self._state.lock(key):
            await asyncio.sleep(wait := min(wait * 1.3, 1))
        try:
            if packed := self._state.load(key):
                return packed
            try:
                packed = msgspec.msgpack.encode([await fetch()])
            except FetchError as error:
                if error.status != "failed":
                    raise
                packed = msgspec.msgpack.encode(str(error))
            self._state.save(key, packed)
            return packed
        finally:
            self._state.unlock(key)

    def keep_download(self, url: str, chain: list[Response] | str) -> None:
        if isinstance(chain, list) and not PAGE.wants(chain[-1].header("content-type"), chain[-1].first_bytes):
            chain = [*chain[:-1], msgspec.structs.replace(chain[-1], body=b"", whole=False)]
        self._state.save(_download_key(url), msgspec.msgpack.encode(chain))

    def downloaded(self, urls: Collection[str]) -> set[str]:
        by_key = {_download_key(url): url for url in urls}
        return {by_key[key] for key in self._state.cached(by_key)}

    def download(self, url: str) -> list[Response]:
        packed = self._state.load(_download_key(url))
        return _unpacked(packed) if packed else []


def _download_key(url: str) -> UUID:
    return key_of(f"{SOURCE.name} {without_credentials(url.strip())}")


def _unpacked(packed: bytes) -> list[Response]:
    entry: list[Response] | str = msgspec.msgpack.decode(packed, type=list[Response] | str)
    if isinstance(entry, str):
        raise FetchError(entry)
    return entry

"""What fetchers share: when each host may next be asked, and the responses that a run has already had."""

import time
from collections.abc import Collection
from typing import Protocol
from uuid import UUID


class FetchState(Protocol):
    def take_slot(self, host: str, seconds: float) -> float:
        """Hold the host for `seconds` and return 0; or, if it is not free, return how long it is held."""

    def set_slot(self, host: str, seconds: float, *, ours: bool) -> None:
        """Hold the host for `seconds` from now. Only the holder of a slot may shorten it."""

    def cached(self, keys: Collection[UUID]) -> set[UUID]: ...

    def load(self, key: UUID) -> bytes | None: ...

    def save(self, key: UUID, response: bytes) -> None: ...

    def lock(self, key: UUID) -> bool:
        """Try to become the one worker that fetches this response."""

    def unlock(self, key: UUID) -> None: ...

    def close(self) -> None: ...


class LocalState:
    """For a fetcher that works alone, without a database."""

    def __init__(self) -> None:
        self._free_at: dict[str, float] = {}
        self._responses: dict[UUID, bytes] = {}

    def take_slot(self, host: str, seconds: float) -> float:
        wait = max(0, self._free_at.get(host, 0) - time.monotonic())
        if not wait:
            self._free_at[host] = time.monotonic() + seconds
        return wait

    def set_slot(self, host: str, seconds: float, *, ours: bool) -> None:
        self._free_at[host] = max(time.monotonic() + seconds, 0 if ours else self._free_at.get(host, 0))

    def cached(self, keys: Collection[UUID]) -> set[UUID]:
        return self._responses.keys() & keys

    def load(self, key: UUID) -> bytes | None:
        return self._responses.get(key)

    def save(self, key: UUID, response: bytes) -> None:
        self._responses[key] = response

    def lock(self, key: UUID) -> bool:
        return True

    def unlock(self, key: UUID) -> None:
        pass

    def close(self) -> None:
        pass

"""What fetchers share: when each host may next be asked, and the responses that a run has already had."""

import time
from collections.abc import Collection
from typing import Any
from uuid import UUID

from etl.store.connection import Connection
from etl.store.database import connect, transaction

# Prepared, since they are sent for every request and planning them costs more than running them.
_SLOT_STATEMENTS = """
PREPARE take_slot (text, float) AS
WITH taken AS (
    INSERT INTO host_slots VALUES ($1, clock_timestamp() + make_interval(secs => $2))
    ON CONFLICT (host) DO UPDATE SET free_at = excluded.free_at WHERE host_slots.free_at <= clock_timestamp()
    RETURNING 0.0 AS wait
)
SELECT coalesce(
    (SELECT wait FROM taken),
    greatest(0.001, (SELECT extract(epoch FROM free_at - clock_timestamp()) FROM host_slots WHERE host = $1))
)::float;

PREPARE set_slot (text, float, boolean) AS
INSERT INTO host_slots VALUES ($1, clock_timestamp() + make_interval(secs => $2))
ON CONFLICT (host) DO UPDATE SET free_at = excluded.free_at WHERE $3 OR host_slots.free_at < excluded.free_at
"""


class LocalState:
    """For a fetcher that works alone, without a database."""

    def __init__(self) -> None:
        self._free_at: dict[str, float] = {}
        self._responses: dict[UUID, bytes] = {}

    def take_slot(self, host: str, seconds: float) -> float:
        """Hold the host for `seconds` and return 0; or, if it is not free, return how long it is held."""
        wait = max(0, self._free_at.get(host, 0) - time.monotonic())
        if not wait:
            self._free_at[host] = time.monotonic() + seconds
        return wait

    def set_slot(self, host: str, seconds: float, *, ours: bool) -> None:
        """Hold the host for `seconds` from now. Only the holder of a slot may shorten it."""
        self._free_at[host] = max(time.monotonic() + seconds, 0 if ours else self._free_at.get(host, 0))

    def cached(self, keys: Collection[UUID]) -> set[UUID]:
        return self._responses.keys() & keys

    def load(self, key: UUID) -> bytes | None:
        return self._responses.get(key)

    def save(self, key: UUID, response: bytes) -> None:
        self._responses[key] = response

    def lock(self, key: UUID) -> bool:
        """Try to become the one worker that fetches this response."""
        return True

    def unlock(self, key: UUID) -> None:
        pass

    def close(self) -> None:
        pass


class SharedState:
    """The same in PostgreSQL, by whose clock all workers go. No statement here waits for another's transaction."""

    def __init__(self, run_id: int) -> None:
        self._run_id = run_id
        # A connection of its own, so that a worker's locks end with it.
        self._connection = connect()
        self._connection.autocommit = True
        self._connection.execute(_SLOT_STATEMENTS)

    def _value(self, statement: str, **parameters: object) -> Any:
        return self._connection.value(statement, {"run": self._run_id, **parameters})

    def take_slot(self, host: str, seconds: float) -> float:
        return float(self._value("EXECUTE take_slot (%(host)s, %(seconds)s)", host=host, seconds=seconds))

    def set_slot(self, host: str, seconds: float, *, ours: bool) -> None:
        self._value("EXECUTE set_slot (%(host)s, %(seconds)s, %(ours)s)", host=host, seconds=seconds, ours=ours)

    def cached(self, keys: Collection[UUID]) -> set[UUID]:
        statement = "SELECT array_agg(key::text) FROM cached_responses WHERE run_id = %(run)s AND key = ANY (%(keys)s)"
        return set(map(UUID, self._value(statement, keys=list(keys)) or ()))

    def load(self, key: UUID) -> bytes | None:
        found = self._value("SELECT response FROM cached_responses WHERE run_id = %(run)s AND key = %(key)s", key=key)
        return bytes(found) if found else None

    def save(self, key: UUID, response: bytes) -> None:
        statement = "INSERT INTO cached_responses VALUES (%(run)s, %(key)s, %(response)s) ON CONFLICT DO NOTHING"
        self._value(statement, key=key, response=response)

    def lock(self, key: UUID) -> bool:
        return bool(self._value("SELECT pg_try_advisory_lock(hashtextextended(%(key)s::text, %(run)s))", key=key))

    def unlock(self, key: UUID) -> None:
        self._value("SELECT pg_advisory_unlock(hashtextextended(%(key)s::text, %(run)s))", key=key)

    def close(self) -> None:
        self._connection.close()


State = LocalState | SharedState


def end_run(connection: Connection, run_id: int) -> None:
    """Drop what this run cached, and what runs that ended badly left behind."""
    statement = """
        DELETE FROM cached_responses
        WHERE run_id = %(run)s OR run_id NOT IN (
            SELECT run_id FROM runs WHERE state = 'running' AND started_at > now() - interval '7 days')
    """
    connection.execute(statement, {"run": run_id})
    # On a connection of its own: locks held to the end of the caller's transaction would stall other runs.
    with transaction() as brief:
        brief.execute("DELETE FROM host_slots WHERE free_at < now() - interval '1 hour'")

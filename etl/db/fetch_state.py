"""What the fetchers of one database share: when each host may next be asked, and the responses that a run has had."""

from collections.abc import Collection, Mapping
from datetime import timedelta
from uuid import UUID

from sqlalchemy import (
    Boolean,
    Connection,
    Double,
    Interval,
    Text,
    bindparam,
    cast,
    delete,
    extract,
    func,
    literal,
    select,
)
from sqlalchemy.dialects.postgresql import insert

from etl.db.engine import own_connection, transaction
from etl.db.expressions import is_among, lock_until_commit
from etl.db.tables import cached_responses, crawl_delays, host_slots, runs

_SHORTEST_WAIT_SECONDS = 0.001  # a wait of 0 would say that the slot was taken

# These are sent for every request, so each is built once.
_NOW = func.clock_timestamp(type_=host_slots.c.free_at.type)
_HOST = bindparam("name", type_=Text)
_HOLD = insert(host_slots).values(host=_HOST, free_at=_NOW + bindparam("duration", type_=Interval))
_TAKEN = (
    _HOLD.on_conflict_do_update(
        index_elements=["host"], set_={"free_at": _HOLD.excluded.free_at}, where=host_slots.c.free_at <= _NOW
    )
    .returning(literal(0).label("wait"))
    .cte("taken")
)
_SECONDS_HELD = select(extract("epoch", host_slots.c.free_at - _NOW)).where(host_slots.c.host == _HOST)
_WAIT = func.greatest(_SHORTEST_WAIT_SECONDS, _SECONDS_HELD.scalar_subquery())
_TAKE_SLOT = select(cast(func.coalesce(select(_TAKEN.c.wait).scalar_subquery(), _WAIT), Double))
_SET_SLOT = _HOLD.on_conflict_do_update(
    index_elements=["host"],
    set_={"free_at": _HOLD.excluded.free_at},
    where=bindparam("ours", type_=Boolean) | (host_slots.c.free_at < _HOLD.excluded.free_at),
)
_RUN, _KEY = bindparam("run", type_=cached_responses.c.run_id.type), bindparam("of", type_=cached_responses.c.key.type)
_LOAD = select(cached_responses.c.response).where(cached_responses.c.run_id == _RUN, cached_responses.c.key == _KEY)
_SAVE = insert(cached_responses).on_conflict_do_nothing()
_LOCK_KEY = func.hashtextextended(cast(_KEY, Text), _RUN)
_LOCK, _UNLOCK = select(func.pg_try_advisory_lock(_LOCK_KEY)), select(func.pg_advisory_unlock(_LOCK_KEY))


class SharedState:
    """A FetchState in PostgreSQL, by whose clock all workers go. No statement here waits for another's transaction."""

    def __init__(self, run_id: int) -> None:
        self._run_id = run_id
        self._connection = own_connection()  # so that a worker's locks end with it

    def take_slot(self, host: str, seconds: float) -> float:
        values = {"name": host, "duration": timedelta(seconds=seconds)}
        return float(self._connection.execute(_TAKE_SLOT, values).scalar_one())

    def set_slot(self, host: str, seconds: float, *, ours: bool) -> None:
        self._connection.execute(_SET_SLOT, {"name": host, "duration": timedelta(seconds=seconds), "ours": ours})

    def cached(self, keys: Collection[UUID]) -> set[UUID]:
        is_asked = (cached_responses.c.run_id == self._run_id) & is_among(cached_responses.c.key, keys)
        return set(self._connection.scalars(select(cached_responses.c.key).where(is_asked)))

    def load(self, key: UUID) -> bytes | None:
        response: bytes | None = self._connection.scalar(_LOAD, {"run": self._run_id, "of": key})
        return response

    def save(self, key: UUID, response: bytes) -> None:
        self._connection.execute(_SAVE, {"run_id": self._run_id, "key": key, "response": response})

    def lock(self, key: UUID) -> bool:
        return bool(self._connection.scalar(_LOCK, {"run": self._run_id, "of": key}))

    def unlock(self, key: UUID) -> None:
        self._connection.execute(_UNLOCK, {"run": self._run_id, "of": key})

    def close(self) -> None:
        self._connection.close()


def drop_fetch_state(connection: Connection, run_id: int) -> None:
    """Drop what this run cached, and what runs that ended badly left behind."""
    alive = select(runs.c.run_id).where(runs.c.state == "running", runs.c.started_at > func.now() - timedelta(days=7))
    is_stale = (cached_responses.c.run_id == run_id) | cached_responses.c.run_id.not_in(alive)
    connection.execute(delete(cached_responses).where(is_stale))
    # In a transaction of its own: locks held to the end of the caller's would stall other runs.
    with transaction() as brief:
        brief.execute(delete(host_slots).where(host_slots.c.free_at < func.now() - timedelta(hours=1)))


def known_crawl_delays(connection: Connection) -> dict[str, float]:
    return dict(connection.execute(select(crawl_delays)).all())


def note_crawl_delays(by_host: Mapping[str, float]) -> None:
    """0 is a host that asks for none."""
    asked = [{"host": host, "seconds": seconds} for host, seconds in sorted(by_host.items()) if seconds]
    with transaction() as connection:
        lock_until_commit(connection, "crawl delays")
        connection.execute(delete(crawl_delays).where(is_among(crawl_delays.c.host, by_host)))
        if asked:
            connection.execute(insert(crawl_delays), asked)

"""Connections to PostgreSQL, with the schema brought up to date.

They are psycopg2's own: all statements are plain SQL, and SQLAlchemy would add half a second to every start.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, TypeVar

import psycopg2
from psycopg2 import extensions, extras

from etl.errors import PagecutError
from etl.paths import home
from etl.store import embedded
from etl.store.connection import Connection
from etl.store.migrations import migrate

_OUTAGE_SECONDS = 60
_DEFAULTS: dict[str, Any] = {"connect_timeout": 10, "application_name": "pagecut"}
# Compiling costs more than it saves on queries as short as these.
_SESSION = "SET search_path = pagecut, public; SET timezone = 'UTC'; SET jit = off"

Result = TypeVar("Result")


class UnreachableError(PagecutError):
    """No connection could be made."""


def database_url() -> str:
    """As libpq reads it: without the `+driver` that Airflow's URLs have."""
    scheme, _, rest = (os.environ.get("PAGECUT_DATABASE_URL", "").strip() or embedded.url()).partition("://")
    return f"postgresql://{rest}" if scheme.partition("+")[0] in ("postgresql", "postgres") else ""


@contextmanager
def transaction() -> Iterator[Connection]:
    """It commits unless an error leaves it. The connection is kept for the next."""
    idle = _idle_connections()
    connection = _still_open(idle) or _open()
    try:
        yield connection
        connection.commit()
    except BaseException:
        connection.close()
        raise
    idle.append(connection)


def connect() -> Connection:
    """One for the caller to keep and close, as for locks that are to end with it."""
    return _still_open(_idle_connections()) or _open()


def outlasting_outages(action: Callable[[], Result]) -> Result:
    """For work that may be repeated, a restart of PostgreSQL only has to be waited out."""
    deadline, pause = None, 0.2
    while True:
        try:
            return action()
        except (psycopg2.Error, UnreachableError) as error:
            if not _is_outage(error):
                raise
            deadline = deadline or time.monotonic() + _OUTAGE_SECONDS
            if time.monotonic() > deadline:
                raise PagecutError(f"the database failed: {describe(error)}") from None
            time.sleep(pause)
            pause = min(2 * pause, 5)


def describe(error: Exception) -> str:
    """The driver's own message on one line, without the statement and its parameters."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0]


def _is_outage(error: Exception) -> bool:
    # When the server crashes in the middle of a call, the driver has no code to choose a subclass by.
    return type(error) is psycopg2.DatabaseError or isinstance(
        error, psycopg2.OperationalError | psycopg2.InterfaceError | UnreachableError
    )


def _idle_connections() -> list[Connection]:
    return _migrated(os.environ.get("PAGECUT_DATABASE_URL"), str(home()), os.getpid())


@cache  # keyed by process too: a forked child must not share its parent's sockets
def _migrated(_url: str | None, _home: str, _process: int) -> list[Connection]:
    connection = _open()
    try:
        migrate(connection)
    except psycopg2.Error as error:
        fault = UnreachableError if _is_outage(error) else PagecutError
        raise fault(f"cannot set up the schema pagecut: {describe(error)}") from None
    return [connection]


def _still_open(idle: list[Connection]) -> Connection | None:
    while idle:
        with suppress(psycopg2.Error, IndexError):  # the server has restarted, or another thread took the last
            connection = idle.pop()
            connection.autocommit = True
            connection.execute("SELECT")
            connection.autocommit = False
            return connection
    return None


def _open() -> Connection:
    try:
        connection: Connection = psycopg2.connect(None, Connection, **_DEFAULTS | _parameters(database_url()))
    except psycopg2.Error as error:
        raise UnreachableError(f"cannot reach the database: {describe(error)}") from None
    extras.register_uuid(conn_or_curs=connection)  # type: ignore[no-untyped-call]
    connection.execute(_SESSION)
    connection.commit()
    return connection


def _parameters(url: str) -> dict[str, Any]:
    """A password with a bare @ or / spills into the other parts, which libpq's messages would quote."""
    with suppress(psycopg2.Error):
        given = extensions.parse_dsn(url)
        spilt = "@" in given.get("host", "") + given.get("dbname", "") or given.get("port", "").strip("0123456789,")
        if url and not spilt:
            return given | {"client_encoding": "utf8"}
    raise PagecutError(
        "PAGECUT_DATABASE_URL is not of the form postgresql://user:password@host:port/database;"
        " in a password, write @, / and % as %40, %2F and %25"
    )

"""The connection to PostgreSQL, with the schema brought up to date."""

import os
import time
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import psycopg2
from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError

from etl.errors import PagecutError
from etl.paths import home
from etl.store import embedded
from etl.store.migrations import migrate

# COPY goes through the driver directly, and so raises the driver's own errors.
DATABASE_ERRORS = (DBAPIError, psycopg2.Error)
_OUTAGE_SECONDS = 60

Result = TypeVar("Result")


class UnreachableError(PagecutError):
    """No first connection could be made."""


def database_url() -> str:
    return os.environ.get("PAGECUT_DATABASE_URL") or embedded.url()


def get_engine() -> Engine:
    """This process's engine for the configured database. Its sessions have `pagecut` as their search path."""
    return _engine(os.environ.get("PAGECUT_DATABASE_URL"), str(home()), os.getpid())


def outlasting_outages(action: Callable[[], Result]) -> Result:
    """For work that may be repeated, a restart of PostgreSQL only has to be waited out."""
    deadline, pause = None, 0.2
    while True:
        try:
            return action()
        except (*DATABASE_ERRORS, UnreachableError) as error:
            if not _is_outage(error):
                raise
            deadline = deadline or time.monotonic() + _OUTAGE_SECONDS
            if time.monotonic() > deadline:
                raise PagecutError(f"the database failed: {describe(error)}") from None
            time.sleep(pause)
            pause = min(2 * pause, 5)


def _is_outage(error: Exception) -> bool:
    cause = error.orig if isinstance(error, DBAPIError) else error
    # When the server crashes in the middle of a call, the driver has no code to choose a subclass by.
    return type(cause) is psycopg2.DatabaseError or isinstance(
        cause, psycopg2.OperationalError | psycopg2.InterfaceError | UnreachableError
    )


def describe(error: Exception) -> str:
    """The driver's own message on one line, without the statement and its parameters."""
    cause = error.orig if isinstance(error, DBAPIError) else error
    return (str(cause).strip().splitlines() or [type(cause).__name__])[0]


def parse_url(url: str) -> URL:
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        parsed = None
    if parsed is None or parsed.get_backend_name() not in ("postgresql", "postgres"):
        raise PagecutError("PAGECUT_DATABASE_URL is not of the form postgresql://user:password@host:port/database")
    return parsed.set(drivername="postgresql+psycopg2")


def libpq_url(url: str) -> str:
    """Without SQLAlchemy's `+driver`, which other tools do not read."""
    return "postgresql:" + url.partition(":")[2]


@cache  # keyed by process too: a forked child must not share its parent's sockets
def _engine(given_url: str | None, _home: str, _process: int) -> Engine:
    engine = create_engine(
        parse_url(database_url()),
        pool_pre_ping=True,
        hide_parameters=True,
        use_native_hstore=False,
        connect_args={"connect_timeout": 10, "application_name": "pagecut", "client_encoding": "utf8"},
    )

    @event.listens_for(engine, "do_connect")
    def _start_embedded(*_: Any) -> None:
        if not given_url:
            embedded.url()

    @event.listens_for(engine, "connect")
    def _set_up_session(connection: Any, _: Any) -> None:
        with connection.cursor() as cursor:
            # Compiling costs more than it saves on queries as short as these.
            cursor.execute("SET search_path = pagecut, public; SET timezone = 'UTC'; SET jit = off")
        connection.commit()

    try:
        migrate(engine)
    except OperationalError as error:
        raise UnreachableError(f"cannot reach the database: {describe(error)}") from None
    except DBAPIError as error:
        raise PagecutError(f"cannot set up the schema pagecut: {describe(error)}") from None
    return engine

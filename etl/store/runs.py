"""A run's row: its settings, its recipe, and the time spent in its stages."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

import msgspec

from etl import __version__
from etl.errors import PagecutError
from etl.keys import key_of
from etl.records.work import RunKind
from etl.settings import Settings
from etl.settings.extract import ExtractOptions
from etl.settings.render import RenderOptions
from etl.settings.segment import SegmentOptions
from etl.store.connection import Connection
from etl.store.copying import storable
from etl.store.database import transaction
from etl.web.urls import masked_source

_RESULT_OPTIONS = {*RenderOptions.options(), *SegmentOptions.options(), *ExtractOptions.options()}


@dataclass(frozen=True, slots=True)
class Run:
    run_id: int
    kind: RunKind
    started_at: datetime
    settings: Settings
    recipe_id: int

    @property
    def folder(self) -> str:
        return run_folder(self.run_id, self.started_at)


def run_folder(run_id: int, started_at: datetime) -> str:
    """A run's name in the store, which may outlive a database: with the time in it, ids that recur do not collide."""
    return f"{started_at:%Y%m%dT%H%M%S}-{run_id}"


def recipe_id(connection: Connection, settings: Mapping[str, object], model: str) -> int:
    """The id of all that decides a page's result besides its capture: version, model and options."""
    deciding = json.dumps({name: settings[name] for name in _RESULT_OPTIONS}, sort_keys=True)
    digest = key_of(f"{__version__} {model} {deciding}")
    values = {"digest": digest, "version": __version__, "model": model, "settings": deciding}
    find = "SELECT recipe_id FROM recipes WHERE digest = %(digest)s"
    if connection.value(find, values) is None:
        connection.execute(
            "INSERT INTO recipes (digest, version, model, settings)"
            " VALUES (%(digest)s, %(version)s, %(model)s, %(settings)s) ON CONFLICT DO NOTHING",
            values,
        )
    return int(connection.value(find, values))


def create_run(
    connection: Connection, kind: RunKind, sources: Sequence[str], settings: Settings, model: str, dag_run: str | None
) -> int:
    """A DAG run that is still running keeps its row when its first task is retried."""
    running = "SELECT run_id FROM runs WHERE dag_run = %(dag_run)s AND state = 'running'"
    return int(
        connection.value(running, {"dag_run": dag_run})
        or connection.value(
            "INSERT INTO runs (dag_run, kind, sources, settings, recipe_id)"
            " VALUES (%(dag_run)s, %(kind)s, %(sources)s, %(settings)s, %(recipe_id)s) RETURNING run_id",
            {
                "dag_run": dag_run,
                "kind": kind,
                "sources": [storable(masked_source(source)) for source in sources],
                "settings": msgspec.json.encode(settings).decode(),
                "recipe_id": recipe_id(connection, vars(settings), model),
            },
        )
    )


def get_run(run_id: int) -> Run:
    with transaction() as connection:
        row = connection.row("SELECT * FROM runs WHERE run_id = %(run_id)s", {"run_id": run_id})
    if row is None:
        raise PagecutError(f"there is no run {run_id}")
    return Run(run_id, row.kind, row.started_at, Settings.among(row.settings), row.recipe_id)


def is_done(connection: Connection, run_id: int, stage: str) -> bool:
    """Also makes a second attempt at the stage wait for the first."""
    values = {"run_id": run_id, "stage": stage}
    connection.execute("SELECT FROM runs WHERE run_id = %(run_id)s FOR NO KEY UPDATE", values)
    return bool(
        connection.value("SELECT true FROM stage_times WHERE (run_id, stage) = (%(run_id)s, %(stage)s)", values)
    )


@contextmanager
def timed(run_id: int, stage: str, part: int = 0, connection: Connection | None = None) -> Iterator[None]:
    """Record a stage's time if it succeeds: in the given transaction, or else in one of its own."""
    started = time.monotonic()
    yield
    statement = (
        "INSERT INTO stage_times VALUES (%(run_id)s, %(stage)s, %(part)s, %(seconds)s, clock_timestamp())"
        " ON CONFLICT (run_id, stage, part) DO UPDATE SET seconds = excluded.seconds, ended_at = excluded.ended_at"
    )
    values = {"run_id": run_id, "stage": stage, "part": part, "seconds": time.monotonic() - started}
    if connection is not None:
        connection.execute(statement, values)
    else:
        with transaction() as own:
            own.execute(statement, values)


def run_of(dag_run: str) -> int | None:
    """The newest: a DAG run that is cleared as a whole starts another."""
    with transaction() as connection:
        query = "SELECT max(run_id) FROM runs WHERE dag_run = %(dag_run)s"
        run_id: int | None = connection.value(query, {"dag_run": dag_run})
        return run_id

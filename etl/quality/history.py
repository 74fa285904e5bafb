"""Runs with their figures."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from etl.quality.figures import Figures
from etl.store.connection import Connection

_RUNS = """
    SELECT run_id, kind, state, started_at, dag_run, error, sources, settings,
        (SELECT jsonb_object_agg(name, value) FROM run_metrics WHERE run_id = r.run_id AND host IS NULL) AS figures
    FROM runs r WHERE (run_id <= %(last)s OR %(last)s IS NULL) ORDER BY run_id DESC LIMIT %(count)s
"""


@dataclass(frozen=True, slots=True)
class RunFigures:
    run_id: int
    kind: str
    state: str
    started_at: datetime
    dag_run: str | None
    error: str | None
    sources: list[str]
    settings: dict[str, Any]
    figures: Figures  # none until it has finished


def runs_until(connection: Connection, last: int | None, count: int) -> list[RunFigures]:
    """Newest first."""
    rows = connection.rows(_RUNS, {"last": last, "count": count})
    return [RunFigures(**row._asdict() | {"figures": Figures(row.figures or {})}) for row in rows]

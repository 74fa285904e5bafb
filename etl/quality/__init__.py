"""A run's metrics, drift and verdict, and the pages that show them."""

from pathlib import Path

from etl.quality.summary import Summary, summarise
from etl.settings.quality import QualityOptions
from etl.store.connection import Connection

__all__ = ["Summary", "assess"]

_CLEAR = "DELETE FROM run_metrics WHERE run_id = %(run_id)s; DELETE FROM run_examples WHERE run_id = %(run_id)s"


def assess(connection: Connection, run_id: int, options: QualityOptions) -> Summary:
    """Replace the metrics of a run whose inputs all have their outcome, and judge it."""
    statements = [_CLEAR, *(Path(__file__).with_name(name).read_text("utf-8") for name in ("metrics.sql", "drift.sql"))]
    for statement in statements:
        connection.execute(statement, {"run_id": run_id, "factor": options.drift_factor})
    return summarise(connection, run_id, options)

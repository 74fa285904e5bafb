"""A run in a few lines for the terminal, and in a small object for the asset event."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from etl.errors import PagecutError, printable
from etl.quality.drift import Drift, drifted_hosts
from etl.quality.figures import Figures
from etl.quality.gate import counted, faults
from etl.quality.history import RunFigures, runs_until
from etl.settings.quality import QualityOptions
from etl.store.connection import Connection, Row

_LISTED = 8
_LONGEST_LINE = 400
_FIRST_OF_EACH_REASON = """
    SELECT status, split_part(reason, ':', 1) AS kind, reason, url, source FROM inputs
    WHERE run_id = %(run_id)s AND position = ANY (ARRAY(
        SELECT min(position) FROM inputs WHERE run_id = %(run_id)s AND reason IS NOT NULL
        GROUP BY status, split_part(reason, ':', 1)
    ))
"""
_DAMAGE = """
    SELECT source, count(*) AS places, (array_agg(reason ORDER BY position))[1] AS reason,
        (array_agg(record_offset ORDER BY position))[1] AS record_offset
    FROM inputs WHERE run_id = %(run_id)s AND starts_with(reason, 'damaged archive')
    GROUP BY source ORDER BY source
"""


class NotFoundError(PagecutError):
    """No run or page has the id that was asked for."""


@dataclass(frozen=True, slots=True)
class Summary:
    run: RunFigures
    faults: list[str]
    drifts: list[Drift]
    examples: dict[tuple[str, str], Row]  # by status and kind of reason
    damaged_files: list[str]

    @property
    def run_id(self) -> int:
        return self.run.run_id

    @property
    def figures(self) -> Figures:
        return self.run.figures

    @property
    def problems(self) -> list[str]:
        """All that keeps it from success."""
        return [self.run.error, *self.faults] if self.run.error else self.faults

    def lines(self) -> list[str]:
        return [printable(line[:_LONGEST_LINE]) for line in self._lines()]

    def as_json(self) -> dict[str, Any]:
        rounded = ("estimated_f1", "failed_share", "empty_share", "seconds", "pages_per_second")
        return {
            "run_id": self.run_id,
            "kind": self.run.kind,
            "inputs": self.figures.count("inputs"),
            **self.figures.outcomes,
            **{name: round(self.figures.values[name], 4) for name in rounded if name in self.figures.values},
            "drifted_host_count": len(self.drifts),
            "drifted_hosts": [drift.host for drift in self.drifts[:20]],
            "faults": self.problems,
        }

    def _lines(self) -> Iterator[str]:
        figures = self.figures
        outcomes = ", ".join(f"{count:,} {status}" for status, count in figures.outcomes.items() if count)
        yield f"Run {self.run_id}: {counted(figures.count('inputs'), 'input')}{outcomes and f': {outcomes}'}"
        # However many are skipped, what went wrong comes first.
        reasons = sorted(figures.reasons, key=lambda reason: reason.status == "skipped")
        for reason in reasons[:_LISTED]:
            line = f"{reason.count:>8,} {reason.status}: {reason.kind}"
            example = self.examples.get((reason.status, reason.kind))
            if example and reason.status != "skipped" and reason.kind != "damaged archive":
                detail = example.reason.partition(":")[2]
                subject = (example.url or example.source)[:150]
                line += f" ({'e.g. ' if reason.count > 1 else ''}{subject}{detail and f':{detail}'})"
            yield line
        if reasons[_LISTED:]:
            yield f"{sum(reason.count for reason in reasons[_LISTED:]):>8,} for other reasons"
        yield from (f"Damaged: {file}" for file in self.damaged_files)
        if self.run.kind == "reextract":
            yield f"Bodies changed: {figures.count('status.stored'):,} of {figures.count('extracted'):,}"
        yield from (f"Drift: {d.host} {d.direction}: {d.evidence}" for d in self.drifts[:_LISTED])
        if self.drifts[_LISTED:]:
            yield f"Drift: and {len(self.drifts) - _LISTED:,} more; `pagecut report {self.run_id}` shows them"
        if (f1 := figures.get("estimated_f1")) is not None:
            fallbacks = figures.count("fallbacks")
            yield f"Estimated F1 {f1:.2f}, median body {counted(figures.count('words.p50'), 'word')}" + (
                f"; the browser failed on {counted(fallbacks, 'page')}, read from markup instead" if fallbacks else ""
            )
        stages = ", ".join(f"{stage} {seconds:.1f}" for stage, seconds in figures.stage_seconds.items())
        rate = figures.get("pages_per_second")
        yield (
            f"Took {figures.get('seconds') or 0:,.1f} s"
            + (f", {rate:,.1f} pages a second" if rate else "")
            + (stages and f" (worker seconds: {stages})")
        )
        yield from [f"FAILED: {problem}" for problem in self.problems] or ["Passed the quality gate."]


def summarise(connection: Connection, run_id: int, options: QualityOptions | None = None) -> Summary:
    """From the stored metrics, and by the run's own thresholds unless others are given."""
    values = {"run_id": run_id}
    run = next(iter(runs_until(connection, run_id, 1)), None)
    if run is None or run.run_id != run_id:
        raise NotFoundError(f"there is no run {run_id}")
    options = options or QualityOptions.among(run.settings)
    figures = run.figures
    examples = connection.rows(_FIRST_OF_EACH_REASON, values) if figures.reasons else []
    is_damaged = any(reason.kind.startswith("damaged archive") for reason in figures.reasons)
    return Summary(
        run,
        faults(figures, options),
        drifted_hosts(connection, run_id) if figures.count("drifted_hosts") else [],
        {(row.status, row.kind): row for row in examples},
        [_describe_damage(row) for row in connection.rows(_DAMAGE, values)] if is_damaged else [],
    )


def _describe_damage(row: Row) -> str:
    offset = "" if row.record_offset is None or "offset" in row.reason else f" at offset {row.record_offset}"
    more = f" (and {counted(row.places - 1, 'later place')})" if row.places > 1 else ""
    return f"{row.source}{offset}:{row.reason.partition(':')[2]}{more}"

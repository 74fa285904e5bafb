"""What the report's charts show, scaled from 0 to 1."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from etl.quality.figures import RunFigures

# The metric, its title, how to write a value, and the lowest top of its scale, so that noise does not look like news.
_TRENDS = (
    ("failed_share", "Inputs failed", "{:.1%}", 0.1),
    ("empty_share", "Pages without a body", "{:.1%}", 0.1),
    ("estimated_f1", "Estimated F1", "{:.3f}", 1),
    ("words.p50", "Median words", "{:,.0f}", 10),
    ("extracted", "Pages", "{:,.0f}", 10),
    ("pages_per_second", "Pages a second", "{:,.1f}", 1),
)


@dataclass(frozen=True, slots=True)
class Bar:
    run: RunFigures
    label: str | None  # None where the run has no such figure
    height: float


@dataclass(frozen=True, slots=True)
class Trend:
    title: str
    top: str
    bars: list[Bar]


def trends(runs: Sequence[RunFigures]) -> list[Trend]:
    """`runs` come oldest first."""
    charts = []
    for name, title, form, least_top in _TRENDS:
        values = [run.figures.get(name) for run in runs]
        top = _round_up(max([least_top, *filter(None, values)]))
        bars = [
            Bar(run, None if value is None else form.format(value), (value or 0) / top)
            for run, value in zip(runs, values, strict=True)
        ]
        charts.append(Trend(title, f"{top:.0%}" if "%" in form else f"{top:,.0f}", bars))
    return charts


def _round_up(value: float) -> float:
    unit: float = 10.0 ** math.floor(math.log10(value))
    return math.ceil(value / unit) * unit

"""The rows of `run_metrics` for one run or host."""

from collections.abc import Mapping
from dataclasses import dataclass

STATUSES = ("stored", "unchanged", "empty", "skipped", "failed")
_STAGES = ("discover", "index", "plan", "fetch", "render", "segment", "load", "clean")


@dataclass(frozen=True, slots=True)
class Reason:
    status: str
    kind: str
    count: int


@dataclass(frozen=True, slots=True)
class Figures:
    values: Mapping[str, float]

    def get(self, name: str) -> float | None:
        return self.values.get(name)

    def count(self, name: str) -> int:
        return round(self.values.get(name, 0))

    def family(self, prefix: str) -> dict[str, float]:
        """The figures named `prefix.member`, by member and largest first."""
        ordered = sorted(self.values.items(), key=lambda item: (-item[1], item[0]))
        return {name.removeprefix(f"{prefix}."): value for name, value in ordered if name.startswith(f"{prefix}.")}

    @property
    def outcomes(self) -> dict[str, int]:
        return {status: self.count(f"status.{status}") for status in STATUSES}

    @property
    def pages(self) -> int:
        """Those with a body."""
        return self.count("status.stored") + self.count("status.unchanged")

    @property
    def reasons(self) -> list[Reason]:
        named = ((name.partition("."), count) for name, count in self.family("reason").items())
        return [Reason(status, kind, round(count)) for (status, _, kind), count in named]

    @property
    def stage_seconds(self) -> dict[str, float]:
        seconds = self.family("seconds")
        return {stage: seconds[stage] for stage in _STAGES if stage in seconds}

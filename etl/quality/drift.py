"""The drifted hosts that sql/statements/drift.sql found."""

from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import Connection

from etl.db.quality import Rows, drift_examples
from etl.quality.figures import Figures

_NAMED_CAUSES = 3
_NOTABLE_FALL = 1.5  # a body that lost less than this factor did not collapse by its length


@dataclass(frozen=True, slots=True)
class Drift:
    host: str
    direction: str  # collapsed, failing, jumped or recovered
    figures: Figures
    examples: Rows

    @property
    def moved(self) -> int:
        return self.figures.count(f"drift.{self.direction}")

    @property
    def evidence(self) -> str:
        share = f"{self.moved:,} of {self.figures.count('drift.compared'):,} pages"
        before, now = self.figures.count("drift.words_before"), self.figures.count("drift.words")
        if self.direction == "recovered":
            return f"{share} have their text again"
        why = ", ".join(list(self.figures.family("cause"))[:_NAMED_CAUSES])
        why = why or next((reason.kind for reason in self.figures.reasons if reason.status != "skipped"), "")
        if why and not now:
            return f"{share} now give no text ({why})"
        if self.direction == "collapsed" and now * _NOTABLE_FALL > before:
            return f"{share} lost their confidence or now share one body"
        return f"{share} went from about {before:,} words to {now:,}"


def drifted_hosts(connection: Connection, run_id: int) -> list[Drift]:
    """Those with the most pages first."""
    examples = defaultdict(list)
    for row in drift_examples(connection, run_id):
        examples[row.host, row.kind].append(row)
    found = (Drift(host, kind, Figures(rows[0].figures or {}), rows) for (host, kind), rows in examples.items())
    return sorted(found, key=lambda drift: (-drift.moved, drift.host))

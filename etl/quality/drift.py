"""The drifted hosts that drift.sql found."""

from dataclasses import dataclass
from typing import Any

from etl.quality.figures import Figures
from etl.store.connection import Connection

_HOSTS = """
    SELECT host, kind, examples, (
        SELECT jsonb_object_agg(name, value) FROM run_metrics m WHERE (m.run_id, m.host) = (%(run_id)s, found.host)
    ) AS figures
    FROM (
        SELECT host, kind, jsonb_agg(jsonb_build_object(
            'url', url, 'status', status, 'reason', reason, 'words_before', words_before, 'words', words,
            'page_id', (SELECT page_id FROM captures WHERE capture_id = i.capture_id)
        ) ORDER BY e.position) AS examples
        FROM run_examples e, LATERAL (SELECT * FROM inputs WHERE (run_id, position) = (e.run_id, e.position) LIMIT 1) i
        WHERE e.run_id = %(run_id)s AND kind <> 'unsure' AND url IS NOT NULL
        GROUP BY host, kind
    ) found
"""


@dataclass(frozen=True, slots=True)
class Drift:
    host: str
    direction: str  # collapsed, jumped or failing
    figures: Figures
    examples: list[dict[str, Any]]

    @property
    def moved(self) -> int:
        return self.figures.count(f"drift.{self.direction}")

    @property
    def evidence(self) -> str:
        share = f"{self.moved:,} of {self.figures.count('drift.compared'):,} pages"
        before, now = self.figures.count("drift.words_before"), self.figures.count("drift.words")
        status = "failed" if self.direction == "failing" else "empty"
        why = next((reason.kind for reason in self.figures.reasons if reason.status == status), None)
        if why and not now:
            return f"{share} now give no text ({why})"
        if self.direction == "collapsed" and now * 1.5 > before:
            return f"{share} lost their confidence or now share one body"
        return f"{share} went from about {before:,} words to {now:,}"


def drifted_hosts(connection: Connection, run_id: int) -> list[Drift]:
    """Those with the most pages first."""
    rows = connection.rows(_HOSTS, {"run_id": run_id})
    found = (Drift(row.host, row.kind, Figures(row.figures or {}), row.examples) for row in rows)
    return sorted(found, key=lambda drift: (-drift.moved, drift.host))

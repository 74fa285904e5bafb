"""One run's quality as a page of HTML."""

from pathlib import Path

from etl.errors import PagecutError
from etl.quality.charts import trends
from etl.quality.figures import Figures
from etl.quality.gate import counted
from etl.quality.history import runs_until
from etl.quality.summary import summarise
from etl.store.connection import Connection
from etl.views import environment

TREND_RUNS = 30
_TEMPLATES = Path(__file__).with_name("templates")

# By the share of good text lost. Five perfect pages are added to each host, so that one bad page does not lead.
_WORST_HOSTS = """
    SELECT host, (SELECT jsonb_object_agg(name, value) FROM run_metrics WHERE (run_id, host) = (%(run_id)s, worst.host))
    FROM (
        SELECT host, (lost + pages * (1 - f1)) / (lost + pages + 5) AS loss FROM (
            SELECT host, coalesce(sum(value) FILTER (WHERE name IN ('status.failed', 'status.empty')), 0) AS lost,
                coalesce(sum(value) FILTER (WHERE name IN ('status.stored', 'status.unchanged')), 0) AS pages,
                coalesce(sum(value) FILTER (WHERE name = 'estimated_f1'), 0) AS f1
            FROM run_metrics
            WHERE run_id = %(run_id)s AND host IS NOT NULL
                AND name IN ('status.failed', 'status.empty', 'status.stored', 'status.unchanged', 'estimated_f1')
            GROUP BY host
        ) hosts
        ORDER BY loss DESC, host LIMIT 10
    ) worst
    ORDER BY loss DESC, host
"""
_UNSURE_PAGES = """
    SELECT page_id, p.url, title, confidence, word_count, left(text, 2000) AS text, length(text) > 2000 AS cut
    FROM run_examples JOIN inputs USING (run_id, position)
    JOIN captures c USING (capture_id) JOIN pages p USING (page_id)
    WHERE run_examples.run_id = %(run_id)s AND kind = 'unsure' ORDER BY confidence, page_id
"""


def render(template: str, root: str | None, **values: object) -> str:
    """`root` leads from the page to the plugin's first page; a file that stands alone has none, and no links."""
    return environment(_TEMPLATES).get_template(template).render(root=root, counted=counted, **values)


def report_page(connection: Connection, run_id: int | None, root: str | None = None) -> str:
    """By default, of the last run that finished."""
    if run_id is None:
        run_id = connection.value("SELECT run_id FROM runs ORDER BY finished_at IS NULL, run_id DESC LIMIT 1")
    if run_id is None:
        raise PagecutError("there is no run yet; start one with `pagecut run`")
    values = {"run_id": run_id}
    return render(
        "report.html",
        root,
        summary=summarise(connection, run_id),
        trends=trends(runs_until(connection, run_id, TREND_RUNS)[::-1]),
        hosts={host: Figures(figures) for host, figures in connection.rows(_WORST_HOSTS, values)},
        unsure=connection.rows(_UNSURE_PAGES, values),
    )

"""One run's quality as a page of HTML."""

from pathlib import Path

from sqlalchemy import Connection

from etl.db import quality as db
from etl.db.changes import changed_pages
from etl.errors import PagecutError
from etl.quality.charts import trends
from etl.quality.figures import Figures, runs_until
from etl.quality.gate import counted
from etl.quality.summary import summarise
from etl.settings.collections import collection_flag, current_collection
from etl.views import environment

_TEMPLATES = Path(__file__).with_name("templates")
_TREND_RUNS = 30
_WORST_HOSTS = 10
_LISTED = 500


def render(template: str, root: str | None, **values: object) -> str:
    """`root` leads from the page to the plugin's first page; a file that stands alone has none, and no links."""
    return (
        environment(_TEMPLATES)
        .get_template(template)
        .render(
            root=root, counted=counted, collection=current_collection(), collection_flag=collection_flag(), **values
        )
    )


def report_page(connection: Connection, run_id: int | None, root: str | None = None) -> str:
    """By default, of the last run that finished."""
    if run_id is None:
        run_id = db.last_finished_run(connection)
    if run_id is None:
        raise PagecutError("there is no run yet; start one with `pagecut run`")
    recent = runs_until(connection, run_id, _TREND_RUNS)
    losses = {loss: db.losses(connection, run_id, loss, _LISTED) for loss in ("lost", "held")}
    changes = {change: changed_pages(connection, run_id, change, _LISTED) for change in ("changed", "added", "removed")}
    return render(
        "report.html",
        root,
        summary=summarise(connection, run_id),
        trends=trends(recent[::-1]),
        previous_run_id=recent[1].run_id if recent[1:] else 0,  # a dry run leaves a gap in the ids
        hosts={host: Figures(figures) for host, figures in db.worst_hosts(connection, run_id, _WORST_HOSTS)},
        lists=losses | changes,
        unsure=db.least_confident_pages(connection, run_id),
    )

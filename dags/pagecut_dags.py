"""pagecut's three Airflow DAGs. Wiring only: tasks import the stages when they run, so parsing loads only settings."""

import os
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from airflow.sdk import (
    Asset,
    CronDataIntervalTimetable,
    Param,
    TriggerRule,
    chain,
    dag,
    get_current_context,
    task,
    task_group,
)
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from etl.errors import PagecutError
from etl.process import dedicate
from etl.settings import BACKFILL_GROUPS, REEXTRACT_GROUPS, Settings
from etl.settings.options import Options, lines_of

Kind = Literal["nightly", "backfill", "reextract"]

CORPUS = Asset("pagecut_corpus")
LATE_DAYS = 30
POOL = os.environ.get("PAGECUT_POOL", "default_pool")
# Tasks read these when they run. As a Param's default they would be stored with the DAG and shown, secrets and all.
SOURCE_VARIABLES = {"nightly": "PAGECUT_SOURCES", "backfill": "PAGECUT_ARCHIVES"}
COMMON: dict[str, Any] = {
    "start_date": datetime(1990, 1, 1, tzinfo=UTC),
    "catchup": False,
    "tags": ["pagecut"],
    "max_active_tasks": 1024,  # the pool and the executor are the limits
    "default_args": {"retries": 2, "retry_delay": timedelta(seconds=int(os.environ.get("PAGECUT_RETRY_SECONDS", 30)))},
}


def param(default: object, schema: dict[str, Any]) -> Param:
    """It may be null, which Airflow's form takes to mean optional."""
    nullable: dict[str, Any] = schema | {"default": default, "type": [*schema["type"], "null"]}
    return Param(**nullable)


def params(*groups: type[Options], sources: str | None = None) -> dict[str, Param]:
    own = {"sources": Param(None, type=["array", "string", "null"], description=sources)}
    defaults = Settings.from_user({}).as_stored()
    schemas = {name: schema for group in groups for name, schema in group.schemas().items()}
    options = {name: param(defaults[name], schema) for name, schema in schemas.items()}
    return own | options if sources else options


def dag_run_name() -> str:
    dag_run = get_current_context()["dag_run"]
    return f"{dag_run.dag_id}/{dag_run.run_id}"


def sources_of_run(kind: Kind) -> list[str]:
    context = get_current_context()
    given = context["params"].get("sources") or []
    sources = lines_of(given if isinstance(given, str) else "\n".join(map(str, given)))
    if kind == "reextract":
        return []
    sources = sources or lines_of(os.environ.get(SOURCE_VARIABLES[kind], ""))
    if not sources:
        if context["dag_run"].run_type == "scheduled":
            raise AirflowSkipException("no sources are set for scheduled runs")
        raise AirflowFailException("the Param `sources` is empty")
    return sources


def settings_of_run(kind: Kind) -> Settings:
    context = get_current_context()
    given = {name: value for name, value in context["params"].items() if name != "sources"}
    try:
        settings = Settings.from_user(given)
    except PagecutError as error:
        raise AirflowFailException(str(error)) from None
    if kind == "backfill" and context["dag_run"].run_type == "scheduled" and settings.late_days is None:
        settings = settings.model_copy(update={"late_days": LATE_DAYS})
    if kind == "backfill" and context["dag_run"].run_type in ("backfill", "scheduled"):
        return settings.between(context["data_interval_start"], context["data_interval_end"])
    return settings


def run_id(kind: Kind) -> int:
    from etl.runners.airflow_tasks import run_of

    sources_of_run(kind)  # a run that skipped or was refused ends the same way in each later task
    if (found := run_of(dag_run_name())) is None:
        raise AirflowFailException("the run did not start; the log of `discover` says why")
    return found


def pipeline(kind: Kind) -> None:
    @task
    def discover() -> list[int]:
        from etl.runners.airflow_tasks import RefusedRunError, begin

        try:
            return begin(kind, sources_of_run(kind), settings_of_run(kind), dag_run_name())
        except RefusedRunError as error:
            raise AirflowFailException(str(error)) from None

    @task(pool=POOL)
    def index(part: int) -> None:
        from etl.runners.airflow_tasks import index

        index(run_id(kind), part)

    @task(trigger_rule=TriggerRule.NONE_FAILED)  # with nothing to index, `index` is skipped
    def plan() -> list[int]:
        from etl.runners.airflow_tasks import plan

        return plan(run_id(kind))

    def batch_task(name: str) -> Callable[[int], Any]:
        # Later tasks go first, so that batches finish and their files do not pile up.
        @task(task_id=name, pool=POOL, weight_rule="upstream")
        def work(batch: int) -> None:
            dedicate()
            from etl.runners.airflow_tasks import advance_batch

            advance_batch(run_id(kind), batch, until=name)

        return work

    @task_group
    def batch(number: int) -> None:
        stages = ("segment", "load") if kind == "reextract" else ("fetch", "render", "segment", "load")
        chain(*(batch_task(stage)(number) for stage in stages))

    @task(trigger_rule=TriggerRule.ALL_DONE)
    def clean() -> None:
        """It also does the URLs of slow hosts that the batches did not wait for, and `judge`."""
        dedicate()
        from etl.runners.airflow_tasks import conclude

        conclude(run_id(kind))

    @task(trigger_rule=TriggerRule.ALL_DONE, outlets=[CORPUS])
    def publish() -> None:
        """The only leaf. It reads in PostgreSQL whether every stage finished, so it fails if any task did."""
        from etl.runners.airflow_tasks import publish

        summary = publish(run_id(kind))
        print("\n".join(summary.lines()))
        if summary.problems:
            raise AirflowFailException("; ".join(summary.problems))
        get_current_context()["outlet_events"][CORPUS].extra = summary.as_json()

    parts, batches = discover(), plan()
    chain(parts if kind == "reextract" else index.expand(part=parts), batches)
    chain(batch.expand(number=batches), clean(), publish())


@dag(
    schedule=CronDataIntervalTimetable(os.environ.get("PAGECUT_SCHEDULE", "0 2 * * *"), timezone="UTC"),
    max_active_runs=1,
    params=params(
        Settings,
        sources="URLs, URL lists, sitemaps, feeds or archives, one on each line. By default, PAGECUT_SOURCES.",
    ),
    **COMMON,
)
def pagecut_nightly() -> None:
    """Fetches its sources' pages, stores what changed, and cleans the corpus.

    Scheduled runs take their sources from the variable `PAGECUT_SOURCES`, one on each line, and skip if it is unset.

    - **`discover` is red:** a source is missing or of the wrong kind. Its log names it.
    - **A task of `batch` is red:** mend what its log names, then clear it with its downstream tasks. Loaded chunks
      are not done again.
    - **Only `publish` is red:** the run failed its quality gate. The log gives the reasons, and the menu's pagecut
      page the hosts. What was loaded stays.
    """
    pipeline("nightly")


@dag(
    schedule=CronDataIntervalTimetable("0 0 * * *", timezone="UTC"),
    params=params(
        *BACKFILL_GROUPS,
        sources="Archives, saved pages, folders or globs, one on each line. By default, PAGECUT_ARCHIVES.",
    ),
    **COMMON,
)
def pagecut_backfill() -> None:
    """Loads archives and saved pages, and opens no connection to the web.

    Trigger it with `sources` to load them whole. In Airflow's own backfill each run loads its day's captures, and
    `{date}` or `{date:%Y/%m}` in a source stands for that day. Scheduled runs do the same for yesterday with the
    sources in the variable `PAGECUT_ARCHIVES`, and skip if it is unset. Airflow counts a skipped day as done, so give
    its backfills `--reprocess-behavior completed`.

    After a failure, clear the red tasks or trigger it again: what is already loaded is skipped. `publish` logs each
    damaged file with its offset.
    """
    pipeline("backfill")


@dag(schedule=None, params=params(*REEXTRACT_GROUPS), **COMMON)
def pagecut_reextract() -> None:
    """Applies a new model, selector or granularity to stored layouts, without fetching or rendering.

    Choose a subset with `host`, `url_pattern` and the dates. `publish` logs how many bodies changed. After a failure,
    trigger it again: captures that already have these settings are skipped.
    """
    pipeline("reextract")


pagecut_nightly()
pagecut_backfill()
pagecut_reextract()

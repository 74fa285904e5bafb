"""Puts pagecut's runs, reports and stored pages in Airflow's UI, behind Airflow's login."""

import logging
from contextvars import copy_context
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from airflow.configuration import conf
from airflow.listeners import hookimpl
from airflow.plugins_manager import AirflowPlugin

log = logging.getLogger(__name__)

_PREFIX = "/pagecut"
_BASE_PATH = urlsplit(conf.get("api", "base_url", fallback="")).path.rstrip("/")


class LazySite:
    """Every Airflow process loads its plugins, each task's too; only the API server should pay for these imports."""

    @cached_property
    def _site(self) -> Any:
        from airflow.api_fastapi.core_api.security import requires_authenticated

        from etl.quality.site import create_site

        return create_site(requires_authenticated(), login_path=f"{_BASE_PATH}/api/v2/auth/login")

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        await self._site(scope, receive, send)


class RunCloser:
    """A DAG run that is marked as ended, or times out, never reaches the task that would close its run."""

    @hookimpl
    def on_dag_run_failed(self, dag_run: Any) -> None:
        self._interrupt(dag_run)

    @hookimpl
    def on_dag_run_success(self, dag_run: Any, msg: str) -> None:
        if "manually" in msg:  # any other success was published, and is not worth the scheduler's time
            self._interrupt(dag_run)

    def _interrupt(self, dag_run: Any) -> None:
        try:
            if dag_run.dag and "pagecut" in dag_run.dag.tags:
                from etl.runners.airflow_tasks import interrupt

                name = f"{dag_run.dag_id}/{dag_run.run_id}"
                copy_context().run(interrupt, name, "interrupted: its DAG run was ended in Airflow")
        except Exception:  # it would reach the scheduler
            log.exception("The run of %s could not be closed", dag_run.dag_id)


class PagecutPlugin(AirflowPlugin):
    name = "pagecut"
    fastapi_apps = [{"name": "pagecut", "app": LazySite(), "url_prefix": _PREFIX}]  # noqa: RUF012
    listeners = [RunCloser()]  # noqa: RUF012
    external_views = [  # noqa: RUF012
        {"name": "pagecut", "href": f"{_BASE_PATH}{_PREFIX}/", "destination": "nav", "url_route": "pagecut"},
        {
            "name": "pagecut report",
            "href": f"{_BASE_PATH}{_PREFIX}/dag-run?dag={{DAG_ID}}&run={{RUN_ID}}",
            "destination": "dag_run",
            "url_route": "pagecut-report",
            "applies_to": {"dag.tags.name": ["pagecut"]},
        },
    ]

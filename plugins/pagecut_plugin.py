"""Puts pagecut's runs, reports and stored pages in Airflow's UI, behind Airflow's login."""

from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from airflow.configuration import conf
from airflow.plugins_manager import AirflowPlugin

_PREFIX = "/pagecut"
_BASE_PATH = urlsplit(conf.get("api", "base_url", fallback="")).path.rstrip("/")


class LazySite:
    """Every Airflow process loads its plugins, each task's too; only the API server should pay for these imports."""

    @cached_property
    def _site(self) -> Any:
        from airflow.api_fastapi.core_api.security import requires_authenticated

        from etl.quality.site import create_site

        return create_site(requires_authenticated())

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        await self._site(scope, receive, send)


class PagecutPlugin(AirflowPlugin):
    name = "pagecut"
    fastapi_apps = [{"name": "pagecut", "app": LazySite(), "url_prefix": _PREFIX}]  # noqa: RUF012
    external_views = [  # noqa: RUF012
        {"name": "pagecut", "href": f"{_BASE_PATH}{_PREFIX}/", "destination": "nav", "url_route": "pagecut"}
    ]

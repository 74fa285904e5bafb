"""The pages that the Airflow plugin serves: runs, their reports, and stored pages."""

from collections.abc import Callable
from typing import Annotated

import psycopg2
from fastapi import APIRouter, Depends, FastAPI, Path, Query, Request
from fastapi.responses import HTMLResponse

from etl.errors import PagecutError
from etl.quality.history import runs_until
from etl.quality.report import render, report_page
from etl.quality.summary import NotFoundError
from etl.store.copying import storable
from etl.store.database import describe, transaction
from etl.web.urls import url_key

_LISTED_RUNS = 50
_LARGEST_ID = 2**63 - 1
_VERSIONS = """
    SELECT page_id, url, title, extracted_from, word_count, left(text, 200) AS snippet FROM pages
    WHERE url_key = ANY (%(keys)s::uuid[]) ORDER BY extracted_from DESC LIMIT 50
"""
_OUTCOMES = """
    SELECT run_id, status, reason FROM inputs WHERE url_key = ANY (%(keys)s::uuid[]) AND status IS NOT NULL
    ORDER BY run_id DESC, position DESC LIMIT 10
"""

Id = Annotated[int, Path(le=_LARGEST_ID)]
_routes = APIRouter(default_response_class=HTMLResponse)


def create_site(require_login: Callable[..., object]) -> FastAPI:
    # FastAPI's own documentation pages would not ask for the login.
    site = FastAPI(openapi_url=None, dependencies=[Depends(require_login)])
    site.include_router(_routes)
    for error in (PagecutError, psycopg2.Error):
        site.add_exception_handler(error, _error_page)
    return site


@_routes.get("/")
def runs(last: Annotated[int | None, Query(le=_LARGEST_ID)] = None) -> str:
    with transaction() as connection:
        found = runs_until(connection, last, _LISTED_RUNS + 1)
    return render("runs.html", "./", runs=found[:_LISTED_RUNS], older=found[_LISTED_RUNS:])


@_routes.get("/runs/{run_id}")
def run(run_id: Id) -> str:
    with transaction() as connection:
        return report_page(connection, run_id, "../")


@_routes.get("/find")
def find(q: str = "") -> str:
    """A URL's versions and outcomes, or else the pages that hold these words."""
    query = storable(q).strip()
    keys = {"keys": [url_key(scheme + query) for scheme in ("", "https://", "http://")]}
    with transaction() as connection:
        connection.execute("SET LOCAL statement_timeout = '30s'")  # some phrases read the whole corpus
        outcomes = connection.rows(_OUTCOMES, keys)
        pages = connection.rows(_VERSIONS if outcomes else "SELECT * FROM search(%(q)s, 50)", keys | {"q": query})
        return render("found.html", "./", query=query, outcomes=outcomes, pages=pages)


@_routes.get("/pages/{page_id}")
def page(page_id: Id) -> str:
    values = {"page_id": page_id}
    with transaction() as connection:
        found = connection.row("SELECT * FROM pages WHERE page_id = %(page_id)s", values)
        blocks = connection.rows("SELECT * FROM blocks WHERE page_id = %(page_id)s ORDER BY position", values)
    if found is None:
        raise NotFoundError(f"there is no page {page_id}")
    document = {**found._asdict(), "blocks": blocks}
    return render("page.html", "../", url=found.url, page=document, picture=(), gaps=None)


def _error_page(request: Request, error: Exception) -> HTMLResponse:
    page = render("error.html", f"{request.scope.get('root_path', '')}/", message=describe(error))
    return HTMLResponse(page, 404 if isinstance(error, NotFoundError) else 503)

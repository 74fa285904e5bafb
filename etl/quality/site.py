"""The pages that the Airflow plugin serves: runs, their reports, and stored pages."""

from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Depends, FastAPI, Path, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse

from etl.admin.collections import known_collections
from etl.db import quality as db
from etl.db.copying import storable
from etl.db.engine import DATABASE_ERRORS, describe, transaction
from etl.errors import PagecutError
from etl.quality.diff import word_diff
from etl.quality.figures import runs_until
from etl.quality.report import render, report_page
from etl.quality.summary import NotFoundError
from etl.settings.collections import DEFAULT, choose_collection
from etl.web.urls import url_key

_LISTED_RUNS = 50
_LARGEST_ID = 2**63 - 1
_LISTED_PAGES = 50
_LISTED_VERSIONS = 500
_LISTED_OUTCOMES = 10

Id = Annotated[int, Path(le=_LARGEST_ID)]
QueryId = Annotated[int, Query(ge=0, le=_LARGEST_ID)]
_routes = APIRouter(default_response_class=HTMLResponse)


def create_site(require_login: Callable[..., object]) -> FastAPI:
    # FastAPI's own documentation pages would not ask for the login.
    site = FastAPI(openapi_url=None, dependencies=[Depends(require_login)])
    site.include_router(_routes, dependencies=[Depends(_in_default)])
    site.include_router(_routes, prefix="/collections/{collection}", dependencies=[Depends(_in_collection)])
    for error in (PagecutError, *DATABASE_ERRORS):
        site.add_exception_handler(error, _error_page)
    return site


# Coroutines, since what a dependency sets on a thread of its own would not reach the route.
async def _in_default() -> None:
    choose_collection(DEFAULT)


async def _in_collection(collection: str) -> None:
    if collection not in await run_in_threadpool(known_collections):
        raise NotFoundError(f"there is no collection {collection}")
    choose_collection(collection)


@_routes.get("/")
def runs(request: Request, last: Annotated[int | None, Query(le=_LARGEST_ID)] = None) -> str:
    with transaction() as connection:
        found = runs_until(connection, last, _LISTED_RUNS + 1)
    return render(
        "runs.html",
        "./",
        runs=found[:_LISTED_RUNS],
        older=found[_LISTED_RUNS:],
        collections=known_collections(),
        top="../../" if "collection" in request.path_params else "./",
    )


@_routes.get("/runs/{run_id}")
def run(run_id: Id) -> str:
    with transaction() as connection:
        return report_page(connection, run_id, "../")


@_routes.get("/find")
def find(q: str = "") -> str:
    """A URL's versions and outcomes, or else the pages that hold these words."""
    query = storable(q).strip()
    keys = [url_key(scheme + query) for scheme in ("", "https://", "http://")]
    with transaction() as connection:
        outcomes = db.last_outcomes(connection, keys, _LISTED_OUTCOMES)
        if outcomes:
            versions = db.versions(connection, keys, _LISTED_VERSIONS)
            return render("history.html", "./", query=query, outcomes=outcomes, versions=versions)
        return render("found.html", "./", query=query, pages=db.search(connection, query, _LISTED_PAGES))


@_routes.get("/diff")
def diff(old: QueryId, new: QueryId) -> str:
    with transaction() as connection:
        before, after = (db.page_with_links(connection, page_id) for page_id in (old, new))
    if before is None or after is None:
        raise NotFoundError(f"there is no page {new if before else old}")
    names = {"Title": "title", "Author": "author", "Date": "published", "Body": "text", "Links": "links"}
    texts = {label: [str(getattr(page, name) or "") for page in (before, after)] for label, name in names.items()}
    parts = {
        label: word_diff(*pair) for label, pair in texts.items() if pair[0] != pair[1] or label in ("Title", "Body")
    }
    return render("diff.html", "./", old=before, new=after, parts=parts)


@_routes.get("/pages/{page_id}")
def page(page_id: Id) -> str:
    with transaction() as connection:
        found = db.page_with_blocks(connection, page_id)
    if found is None:
        raise NotFoundError(f"there is no page {page_id}")
    return render("page.html", "../", url=found["url"], page=found, picture=(), gaps=None)


def _error_page(request: Request, error: Exception) -> HTMLResponse:
    page = render("error.html", f"{request.scope.get('root_path', '')}/", message=describe(error))
    return HTMLResponse(page, 404 if isinstance(error, NotFoundError) else 503)

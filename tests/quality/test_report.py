import pytest
from fastapi.testclient import TestClient

from etl.db.engine import transaction
from etl.db.runs import create_run
from etl.errors import PagecutError
from etl.quality.report import report_page
from etl.quality.site import create_site
from etl.settings import Settings
from tests.quality.runs import run
from tests.quality.viewing import INJECTED, MARKUP, URLS, browser_page, run_two_nights
from tests.support.commands import pagecut


def test_in_a_browser_the_verdict_leads_nothing_is_loaded_and_markup_stays_text(night, tmp_path):
    run_two_nights(night)
    pagecut("report", "-o", tmp_path / "report.html")
    with browser_page() as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())

        assert len(requests) == 1
        assert page.locator(f"{INJECTED}, a").count() == 0
        assert page.inner_text("main h2") == "Passed, but 1 host drifted"
        assert page.locator("#drift .host").all_inner_texts() == ["broken.example"]
        assert page.locator("#drift .clipped").all_inner_texts() == URLS
        assert page.locator("#trends svg").first.locator("rect").count() == 2
        assert URLS[1] in page.inner_text("#reasons")
        assert page.inner_text("#hosts .host") == "broken.example"
        assert MARKUP in page.locator("#unsure h3").all_inner_texts()
        assert any(MARKUP in text for text in page.locator("#unsure summary").all_inner_texts())
        page.set_viewport_size({"width": 400, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == 400


def test_runs_that_broke_or_have_not_ended_have_a_report_too(database, tmp_path):
    with transaction() as connection, pytest.raises(PagecutError, match="no run yet"):
        report_page(connection, None)
    with pytest.raises(PagecutError):
        run(tmp_path / "<b>absent.warc")
    with transaction() as connection:
        create_run(connection, "nightly", [], Settings(), "model", None)
        broken = report_page(connection, None)
        assert "Failed" in broken
        assert "&lt;b&gt;absent.warc: no such file" in broken
        assert "Still running" in report_page(connection, 2)
        with pytest.raises(PagecutError, match="there is no run 3"):
            report_page(connection, 3)


def test_the_site_finds_pages_and_says_what_it_lacks(night):
    with TestClient(create_site(lambda: None)) as client:
        assert "There is no run yet" in client.get("/").text
        run_two_nights(night)
        assert "Run 2" not in client.get("/?last=1").text
        assert "Story steady" in client.get("/find?q=steady.example").text
        assert client.get("/find", params={"q": "harbour wall\0 notice"}).text.count('href="./pages/') == 1
        statuses = {"/runs/9": 404, "/pages/99": 404, f"/pages/{10**30}": 422, "/find": 200, "/docs": 404}
        assert {path: client.get(path).status_code for path in statuses} == statuses

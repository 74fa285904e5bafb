import re

import pytest
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st

from etl.db.engine import transaction
from etl.db.runs import create_run
from etl.errors import PagecutError
from etl.quality import report
from etl.quality.diff import word_diff
from etl.quality.report import report_page
from etl.quality.site import create_site
from etl.runners.local import count_work
from etl.settings import Settings
from tests.quality.runs import run
from tests.quality.viewing import INJECTED, MARKUP, URLS, browser_page, run_two_nights
from tests.support.commands import pagecut
from tests.support.pages import paragraphs
from tests.support.sites import framed, news, stand_in


def test_in_a_browser_the_verdict_leads_nothing_is_loaded_and_markup_stays_text(night, tmp_path):
    run_two_nights(night)
    pagecut("report", "-o", tmp_path / "report.html")
    with browser_page() as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())

        assert len(requests) == 1
        assert page.locator(f"{INJECTED}, a:not([href^='#'])").count() == 0
        assert page.inner_text("main h2") == "Passed, but 1 page had to be held and 1 host drifted"
        assert page.locator("#drift .host").all_inner_texts() == ["broken.example"]
        assert page.locator("#drift .clipped").all_inner_texts() == URLS
        assert page.locator("#trends svg").first.locator("rect").count() == 2
        assert URLS[1] in page.inner_text("#reasons")
        assert page.inner_text("#hosts .host") == "broken.example"
        assert MARKUP in page.locator("#unsure h3").all_inner_texts()
        assert any(MARKUP in text for text in page.locator("#unsure summary").all_inner_texts())
        page.set_viewport_size({"width": 400, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == 400


def test_the_report_opens_with_what_was_lost_and_changed_and_each_count_opens_its_list(night, tmp_path):
    pages = {f"https://a.example/{name}": news(name) for name in range(12)}
    night(pages)
    urls = list(pages)
    pages |= {urls[0]: news(0, paragraphs(0)[:3]), urls[1]: 410, urls[2]: 503, "https://a.example/new": news("new")}
    night(pages | {url: framed("Story", "") for url in urls[3:6]})
    pagecut("report", "-o", tmp_path / "report.html")
    with browser_page() as page:
        page.goto((tmp_path / "report.html").as_uri())
        assert page.locator(".counts b").all_inner_texts() == ["1", "3", "1", "1", "1", "12 → 12"]
        assert page.locator(".counts").bounding_box()["y"] < 300
        lists = {"lost": [urls[2]], "held": urls[3:6], "changed": [urls[0]], "removed": [urls[1]]}
        for name, listed in (lists | {"added": ["https://a.example/new"]}).items():
            assert not page.is_visible(f"#{name}")
            page.click(f".counts [href='#{name}']")
            assert page.is_visible(f"#{name}")
            assert page.locator(f"#{name} td:first-child").all_inner_texts() == listed
        page.click(".counts [href='#held']")
        page.screenshot(path=tmp_path / "report.png")


def test_a_history_marks_the_current_version_and_compares_any_two(night, tmp_path):
    url, sentence = "https://a.example/", "The wall is {} metres long, and was built by the {} in a single summer."
    first, second = ([*paragraphs(1), sentence.format(*facts)] for facts in (("ninety", "monks"), ("sixty", "monks")))
    for html in (news(1, first), news(1, second, "The wall"), stand_in(), news(1, first)):
        night({url: html})
    with TestClient(create_site(lambda: None, "/login")) as client, browser_page() as page:
        page.route(
            "**/*", lambda route: route.fulfill(body=client.get(route.request.url).text, content_type="text/html")
        )
        page.goto(f"http://site.invalid/find?q={url}")
        rows = page.locator("#versions tbody tr").all_inner_texts()
        assert ["current" in row for row in rows] == [True, False, False] and "unsound" in rows[1]
        assert "2024-05-01" in rows[0] and "2024-05-04" in rows[0] and "2024-05-02" in rows[2]
        page.screenshot(path=tmp_path / "history.png")
        page.locator("[name=old]").nth(0).check()
        page.locator("[name=new]").nth(2).check()
        page.click("text=Compare >> nth=-1")
        page.wait_for_selector("#diff")
        assert [text.strip() for text in page.locator("#diff del").all_inner_texts()] == ["Story 1", "ninety"]
        assert [text.strip() for text in page.locator("#diff ins").all_inner_texts()] == ["The wall", "sixty"]
        page.screenshot(path=tmp_path / "diff.png")


@given(st.text("ab 潮.\n"), st.text("ab 潮.\n"))
def test_a_diff_holds_both_texts(old, new):
    pieces = word_diff(old, new)
    assert "".join(text for kind, text in pieces if kind != "added") == old
    assert "".join(text for kind, text in pieces if kind != "removed") == new


def test_runs_that_broke_or_have_not_ended_have_a_report_too(database, tmp_path):
    with transaction() as connection, pytest.raises(PagecutError, match="no run yet"):
        report_page(connection, None)
    with pytest.raises(PagecutError):
        run(tmp_path / "<b>absent.warc")
    with transaction() as connection:
        create_run(connection, "nightly", [], Settings(), None)
        broken = report_page(connection, None)
        assert "Failed" in broken
        assert "&lt;b&gt;absent.warc: no such file" in broken
        assert "Still running" in report_page(connection, 2)
        with pytest.raises(PagecutError, match="there is no run 3"):
            report_page(connection, 3)


def test_a_list_that_is_cut_short_names_an_export_that_works_after_a_dry_run(night, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "_LISTED", 1)
    for names in ("ab", "cd"):
        count_work([], Settings(), "reextract")
        run_id = night({f"https://a.example/{name}": news(name) for name in names}).run_id
        with transaction() as connection:
            [since] = re.findall(r"pagecut export --corpus --since (\d+)", report_page(connection, run_id))
        pagecut("export", "--corpus", "--since", since, "-o", tmp_path / f"{names}.jsonl")
        assert len((tmp_path / f"{names}.jsonl").read_text().splitlines()) == 2


def test_the_site_finds_pages_and_says_what_it_lacks(night):
    with TestClient(create_site(lambda: None, "/login")) as client:
        assert "There is no run yet" in client.get("/").text
        run_two_nights(night)
        assert "Run 2" not in client.get("/?last=1").text
        assert "Story steady" in client.get("/find?q=steady.example").text
        assert client.get("/find", params={"q": "harbour wall\0 notice"}).text.count('href="./pages/') == 1
        statuses = {"/runs/9": 404, "/pages/99": 404, f"/pages/{10**30}": 404, "/find": 200, "/docs": 404}
        assert {path: client.get(path).status_code for path in statuses} == statuses

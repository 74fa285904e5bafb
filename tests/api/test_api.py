"""The names that docs/python.md gives."""

import json
import subprocess
import sys

import pytest

import etl
from tests.support.pages import article, articles, paragraphs, write_warc
from tests.support.server import Reply

STYLED = article(1, '<link rel="stylesheet" href="css/site.css">')
HIDE_MENU = "nav { display: none }"


def menu_is_hidden(page):
    return next(block.hidden for block in page.blocks if "About" in block.text)


@pytest.mark.parametrize(
    ("url", "stylesheets"),
    [
        ("", [HIDE_MENU]),
        ("https://a.example/", {"css/site.css": HIDE_MENU}),
        ("https://a.example/news/1", {"https://a.example/news/css/site.css": HIDE_MENU.encode()}),
    ],
)
def test_a_page_takes_its_stylesheets(url, stylesheets):
    assert not menu_is_hidden(etl.extract_page(STYLED, url))
    page = etl.extract_page(STYLED, url, stylesheets=stylesheets)
    assert menu_is_hidden(page)
    assert (page.url, page.text) == (url, "\n\n".join(paragraphs(1)))


def test_a_stylesheet_cannot_add_text():
    page = etl.extract_page(article(1), stylesheets=["/* </style><p>Injected */"])
    assert not any("Injected" in block.text for block in page.blocks)


def test_a_saved_page_is_read_with_its_folder(tmp_path):
    (tmp_path / "Report_files").mkdir()
    (tmp_path / "Report_files/site.css").write_text(HIDE_MENU)
    (tmp_path / "Report.html").write_text(STYLED.replace("css/", "./Report_files/"))
    assert menu_is_hidden(etl.extract_page(tmp_path / "Report.html"))


def test_a_url_is_not_taken_for_html():
    with pytest.raises(ValueError, match="extract_url"):
        etl.extract_page("https://a.example/story\n")


def test_a_url_is_fetched_with_its_styles_through_the_guard_and_without_a_database(server, home):
    server.pages |= {"/": STYLED, "/css/site.css": Reply(HIDE_MENU, content_type="text/css")}
    with pytest.raises(etl.PageError, match="private"):
        etl.extract_url(server.url())
    assert not server.requests
    page = etl.extract_url(server.url(), allow_private=True, host_delay=0)
    assert page.title == "Report 1" and menu_is_hidden(page)
    with pytest.raises(etl.PageError, match="404"):
        etl.extract_url(server.url("/gone"), allow_private=True, host_delay=0)
    assert not (home / "postgres").exists()


def test_a_run_and_its_pages_are_plain_json_and_stay_in_their_collection(database, tmp_path):
    summary = etl.run(write_warc(tmp_path / "a.warc", articles(3)), collection="news", reader="markup")
    assert summary["passed"] and summary["run_id"] == 1
    rows = list(etl.pages("news", corpus=True))
    assert sorted(row["title"] for row in rows) == ["Report 0", "Report 1", "Report 2"]
    assert json.loads(json.dumps([summary, rows])) == [summary, rows]
    assert {row["url"] for row in etl.pages("news", chunks=True, host="site1.example")} == {"http://site1.example/1"}
    assert list(etl.pages("news", corpus=True, since=1)) == list(etl.pages()) == []


def test_wrong_arguments_are_named_at_the_call(database, tmp_path):
    with pytest.raises(etl.PagecutError, match="nwes"):
        etl.pages("nwes")
    with pytest.raises(etl.PagecutError, match="no such file"):
        etl.run(tmp_path / "absent.warc")
    with pytest.raises(ValueError, match="raeder"):
        etl.run("urls.txt", raeder="markup")


def test_a_result_passes_through_xcom(tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    script = """
import json, sys, etl
from airflow.sdk.serde import deserialize, serialize
result = etl.extract_page(sys.argv[1], "https://a.example/", reader="markup").to_dict()
print(result["published"], deserialize(json.loads(json.dumps(serialize(result)))) == result)
"""
    html = article(1, '<meta property="article:published_time" content="2024-05-01">')
    assert subprocess.check_output([sys.executable, "-c", script, html], text=True).endswith("2024-05-01 True\n")

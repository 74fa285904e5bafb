"""Sitemaps and feeds that fail for a night."""

import pytest

from tests.support.commands import pagecut
from tests.support.pages import article
from tests.support.server import Reply

BAD_ANSWERS = {
    "page": article("maintenance"),
    "blank": "",
    "redirect": Reply("", 302, headers={"Location": "/home"}),
    "error": Reply("", 500),
    "missing": Reply("", 404),
    "emptied": Reply("<urlset></urlset>", content_type="text/xml"),
    "cut": Reply("<urlset><url><loc>http", content_type="text/xml"),
}


def sitemap(server, *paths, root="urlset", entry="url"):
    entries = "".join(f"<{entry}><loc>{server.url(path)}</loc></{entry}>" for path in paths)
    return Reply(f"<{root}>{entries}</{root}>", content_type="text/xml")


@pytest.fixture
def night(run, server):
    server.pages |= {f"/{name}": article(name) for name in ("a", "b", "c", "home")}

    def run_night(path):
        return {url.removeprefix(server.url("")): status for url, status, _ in run(server.url(path), fetch_retries=0)}

    return run_night


@pytest.mark.parametrize("answer", BAD_ANSWERS)
def test_a_listing_that_fails_once_loses_nothing(night, query, server, answer):
    server.pages["/latest"] = sitemap(server, "/a", "/b")
    night("/latest")
    server.pages |= {"/latest": BAD_ANSWERS[answer], "/a": article("edited")}
    assert night("/latest") == {"/latest": "failed", "/a": "stored", "/b": "unchanged"}
    assert night("/latest") == {"/latest": "failed", "/a": "unchanged", "/b": "unchanged"}
    server.pages["/latest"] = sitemap(server, "/a", "/b", "/c")
    assert night("/latest") == {"/a": "unchanged", "/b": "unchanged", "/c": "stored"}
    assert query("SELECT title FROM corpus ORDER BY url") == [("Report edited",), ("Report b",), ("Report c",)]


@pytest.mark.parametrize("path", ["/sitemap.xml", "/feed/", "/?feed=rss2"])
def test_a_listing_that_is_a_page_on_the_first_night_is_read_on_the_second(night, server, path):
    server.pages[path] = article("maintenance")
    assert (night(path) == {path: "failed"}) == (path == "/sitemap.xml")
    server.pages[path] = sitemap(server, "/a")
    assert night(path) == {"/a": "stored"}


def test_only_the_failing_sitemap_of_an_index_is_stood_in_for(night, server):
    server.pages |= {
        "/index": sitemap(server, "/one", "/two", root="sitemapindex", entry="sitemap"),
        "/one": sitemap(server, "/a"),
        "/two": sitemap(server, "/b"),
    }
    night("/index")
    server.pages |= {"/one": article("maintenance"), "/two": sitemap(server, "/b", "/c")}
    assert night("/index") == {"/one": "failed", "/a": "unchanged", "/b": "unchanged", "/c": "stored"}
    server.pages["/index"] = Reply("", 503)
    assert night("/index") == {"/index": "failed", "/a": "unchanged", "/b": "unchanged", "/c": "unchanged"}


def test_a_forgotten_url_is_not_remembered(night, query, server):
    server.pages["/latest"] = sitemap(server, "/a", "/b")
    night("/latest")
    pagecut("forget", server.url("/a"))
    assert query("SELECT url FROM listed_urls") == [(server.url("/b"),)]
    pagecut("run", server.url("/latest"), "--allow-private", "--host-delay", 0, "--reader", "markup")
    assert query("SELECT url FROM listed_urls") == [(server.url("/b"),)]


def test_a_page_given_as_a_source_is_still_asked_conditionally(night, server):
    server.pages["/a"] = lambda r: (
        Reply("", 304) if r.headers["If-None-Match"] else Reply(article(1), headers={"ETag": '"1"'})
    )
    night("/a")
    server.requests.clear()
    assert night("/a") == {"/a": "unchanged"}
    assert [request.headers["If-None-Match"] for request in server.requests if request.path == "/a"] == ['"1"']

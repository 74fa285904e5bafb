"""A secret in a source is used, and is then found nowhere."""

import gzip
import subprocess

import pytest

from etl.db.engine import database_url
from etl.web.urls import masked_source, without_secrets
from tests.support.commands import pagecut
from tests.support.pages import article
from tests.support.server import Reply

SECRET = "hunter2"
OPTIONS = ("--allow-private", "--host-delay", 0, "--fetch-retries", 0, "--reader", "markup")


@pytest.fixture
def everything_shown(database, home, tmp_path):
    """Runs the sources, and gives the summary, the report, the whole database and the stored WARCs."""

    def run(*sources):
        done = pagecut("run", *sources, *OPTIONS, check=False)
        pagecut("report", "-o", tmp_path / "report.html")
        dump = subprocess.check_output(["pg_dump", database_url()], text=True)
        warcs = [gzip.decompress(file.read_bytes()).decode() for file in home.glob("store/warc/*/*")]
        return "".join([done.stdout, done.stderr, (tmp_path / "report.html").read_text(), dump, *warcs])

    return run


def xml(root, entry, *urls):
    return Reply(f"<{root}>{''.join(f'<{entry}><loc>{url}</loc></{entry}>' for url in urls)}</{root}>")


def test_the_query_values_of_listings_are_masked(everything_shown, query, server):
    children = [server.url(f"/{name}?k={SECRET}") for name in ("good", "missing", "junk", "cut")]
    server.pages |= {
        f"/index?token={SECRET}": xml("sitemapindex", "sitemap", *children),
        f"/good?k={SECRET}": xml("urlset", "url", server.url("/page?id=5")),
        f"/junk?k={SECRET}": "<!doctype html><p>Later",
        f"/cut?k={SECRET}": Reply("<urlset><url>"),
        f"/down?{SECRET}": Reply("", 503),
        f"/pdf?k={SECRET}": Reply("%PDF-", content_type="application/pdf"),
        "/page?id=5": article(1),
    }
    paths = [f"/index?token={SECRET}", f"/down?{SECRET}", f"/pdf?k={SECRET}", f"/absent?token={SECRET}"]
    assert SECRET not in everything_shown(*map(server.url, paths))
    assert query("SELECT source, url FROM outcomes WHERE status = 'stored'") == [
        (server.url("/good?k=***"), server.url("/page?id=5"))
    ]
    assert query("SELECT reason FROM outcomes WHERE url = %s", server.url("/down?***")) == [("http 503",)]


def test_a_page_given_with_a_secret_is_fetched_each_night(everything_shown, query, server):
    def page(seed):
        html = article(seed).replace("<p>", '<p><a href="#top">Top</a> <a href="//bob:pass@b.example/">B</a> ', 1)
        return lambda request: Reply(html, 200 if request.headers["Authorization"] else 401)

    server.pages[f"/a?id=1&token={SECRET}"] = Reply("", 302, headers={"Location": f"/b?id=1&token={SECRET}"})
    source = server.url(f"/a?id=1&token={SECRET}").replace("//", f"//ann:{SECRET}@")
    for night in (1, 2):
        server.pages[f"/b?id=1&token={SECRET}"] = page(night)
        assert SECRET not in everything_shown(source)
        assert query("SELECT url, title FROM corpus") == [(server.url("/a?id=1&token=***"), f"Report {night}")]
    assert query("SELECT DISTINCT target FROM links WHERE text = 'B'") == [("http://b.example/",)]
    assert query("SELECT bool_and(markdown LIKE '%[B](http://b.example/)%') FROM pages") == [(True,)]


def test_pages_that_differ_only_in_a_masked_value_stay_apart(run, query, server):
    server.pages |= {f"/?key={n}": article(n) for n in (1, 2)}
    run(*map(server.url, server.pages))
    assert query("SELECT title FROM corpus ORDER BY 1") == [("Report 1",), ("Report 2",)]


@pytest.mark.parametrize(
    ("url", "as_source", "as_page"),
    [
        ("https://a:b@a.example/?id=5&api_key=x", "https://a.example/?id=***&api_key=***", "?id=5&api_key=***"),
        ("https://a.example/?author=ann&sig=a b", "https://a.example/?author=***&sig=***", "?author=ann&sig=***"),
        ("https://a.example/?c2VjcmV0LXRva2VuLTE=", "https://a.example/?***", "?c2VjcmV0LXRva2VuLTE="),
        ("https://a.example/?empty=", "https://a.example/?empty=", "?empty="),
        ("s3://bucket/part-?.warc", "s3://bucket/part-?.warc", "part-?.warc"),
    ],
)
def test_masks(url, as_source, as_page):
    assert masked_source(url) == as_source
    assert without_secrets(url).endswith(as_page)

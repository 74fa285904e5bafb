import pytest

from etl.web.opt_outs import opt_outs_in_headers
from etl.web.robots_text import lines_for, product_token
from tests.crawl.conftest import page
from tests.nights.conftest import command
from tests.support.pages import record, write_warc
from tests.support.rows import query
from tests.support.server import Reply


def opt_outs():
    return {url.rpartition("/")[2]: found for url, found in query("SELECT url, opt_outs FROM latest_pages")}


def test_noai_and_a_reservation_keep_a_page_out_until_a_filter_says_otherwise(site):
    site.robots("User-agent: *\nContent-Signal: /blog/ search=yes, ai-train=no\nAllow: /")
    site.pages |= {
        "/meta": page("Meta", head='<meta name="robots" content="noai">'),
        "/header": Reply(page("Header"), headers={"TDM-Reservation": "1"}),
        "/blog/signal": page("Signal"),
        "/unlisted": Reply(page("Unlisted"), headers={"X-Robots-Tag": "noindex, noarchive"}),
    }
    site.run("/meta", "/header", "/blog/signal", "/unlisted")
    assert opt_outs() == {
        "meta": ["noai"],
        "header": ["tdm-reservation"],
        "signal": ["noai"],
        "unlisted": ["noarchive", "noindex"],
    }
    assert site.corpus() == ["/unlisted"]
    assert "Opt-outs keep 3 pages" in site.printed
    assert set(query("SELECT reason FROM left_out")) == {("opt-out: noai",), ("opt-out: tdm-reservation",)}
    command("reextract", "--comments")
    assert site.corpus() == ["/unlisted"]
    command("clean", "--exclude-opt-outs", "noindex")
    assert site.corpus() == ["/blog/signal", "/header", "/meta"]
    command("clean", "--exclude-opt-outs", "none")
    assert len(site.corpus()) == 4


@pytest.mark.parametrize("validators", [{}, {"ETag": "1"}])
def test_a_signal_that_comes_and_goes_reaches_a_page_that_is_unchanged(site, validators):
    site.pages["/a"] = lambda asked: (
        Reply("", 304) if asked.headers["If-None-Match"] else Reply(page("A"), headers=validators)
    )
    for signal, corpus in (("yes", ["/a"]), ("no", []), ("no", []), ("yes", ["/a"])):
        site.robots(f"User-agent: *\nContent-Signal: ai-train={signal}")
        site.run("/a")
        assert site.corpus() == corpus


def test_an_archive_has_them_too(site, tmp_path):
    records = [
        record("http://a.example/robots.txt", "User-agent: *\nContent-Signal: search=no", content_type="text/plain"),
        record("http://a.example/a", page("A"), headers="X-Robots-Tag: noai\r\nX-Robots-Tag: bingbot: noarchive\r\n"),
    ]
    command("run", write_warc(tmp_path / "a.warc", records))
    assert opt_outs() == {"a": ["noai", "noindex"]}


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("googlebot: noindex, noai", set()),
        ("max-image-preview: none, NoAI", {"noai"}),
        ("otherbot: none, pagecut: noarchive", {"noarchive"}),
        ("unavailable_after: 25 Jun 2030 15:00:00 PST, none", {"noindex"}),
    ],
)
def test_a_header_counts_only_where_it_speaks_to_all_or_to_pagecut(value, expected):
    assert opt_outs_in_headers([("X-Robots-Tag", value)]) == expected


@pytest.mark.parametrize(
    ("named", "agent", "is_ours"),
    [
        ("page", "pagecut/0.2", False),
        ("pagecut-news", "pagecut/0.2", False),
        ("PageCut/0.1", "pagecut/0.2 (+https://a.example/bot)", True),
        (
            "yourbot",
            "Mozilla/5.0 (X11; Linux) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120 Safari/537 yourbot/1.0",
            True,
        ),
        ("mozilla", "Mozilla/5.0 (compatible; yourbot/1.0)", False),
    ],
)
def test_the_group_of_robots_txt_is_that_of_the_products_own_token(named, agent, is_ours):
    text = f"User-agent: *\nDisallow: /all\n\nUser-agent: {named}\nUser-agent: other\nDisallow: /own # note"
    assert lines_for(product_token(agent), text.encode()) == [("disallow", "/own" if is_ours else "/all")]

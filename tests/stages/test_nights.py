"""Whole nightly runs against sites on loopback."""

import gzip
import json
import time
from hashlib import md5

import pytest
from click.testing import CliRunner
from warcio.archiveiterator import ArchiveIterator

from etl.cli import pagecut
from tests.support.pages import paragraphs
from tests.support.server import Reply, Server

NOTICE = "The Harbour Review is written by volunteers, and readers who value it may support it with a yearly gift."
BOT_CHECK = "<title>Just a moment...</title><h1>Checking your browser before accessing the site.</h1>"


def html(name, *more, token=""):
    body = "".join(f"<p>{paragraph}</p>" for paragraph in [*paragraphs(name), *more])
    return f'<title>{name}</title><link rel="stylesheet" href="/site.css"><!-- {token} --><article>{body}</article>'


def with_etag(page):
    etag = f'"{md5(page.encode()).hexdigest()}"'
    return lambda request: (
        Reply("", 304) if request.headers["If-None-Match"] == etag else Reply(page, headers={"ETag": etag})
    )


def text_of(name, *more):
    return "\n\n".join([*paragraphs(name), *more])


def test_three_nights(run, query, server, home):
    names = ["steady", "plain", "token", "edited", "removed", "withdrawn", "outage", "walled", "soft", "copied"]
    server.pages |= {f"/{name}": with_etag(html(name, NOTICE)) for name in names}
    server.pages |= {
        "/plain": html("plain", NOTICE),
        "/token": lambda request: html("token", NOTICE, token=request.time),
        "/site.css": Reply("p { margin: 1em }", content_type="text/css"),
        "/robots.txt": Reply("User-agent: *\nDisallow: /private", content_type="text/plain"),
        "/sitemap.xml": lambda _: Reply(
            "<urlset>" + "".join(f"<url><loc>{url}</loc></url>" for url in urls.values()) + "</urlset>",
            content_type="text/xml",
        ),
    }
    urls = {name: server.url(f"/{name}") for name in [*names, "private"]}

    def night():
        server.requests.clear()
        outcomes = run(server.url("/sitemap.xml"), kind="nightly", fetch_retries=0)
        assert [url for url, *_ in outcomes] == list(urls.values())
        assert [request.path for request in server.requests].count("/site.css") == 1
        return {
            name: f"{status}: {reason}" if reason else status
            for name, (_, status, reason) in zip(urls, outcomes, strict=True)
        }

    def by_name(statement):
        rows = dict(query(statement))
        return {name: rows[url] for name, url in urls.items() if url in rows}

    def changes_since(run_id):
        lines = CliRunner().invoke(pagecut, ["export", "--since", str(run_id)]).stdout.splitlines()
        return {row["url"]: row["change"] for row in map(json.loads, lines)}

    barred = {"private": "skipped: robots.txt: disallowed"}
    assert night() == dict.fromkeys(names, "stored") | barred
    corpus = {name: text_of(name) for name in names}
    assert by_name("SELECT url, text FROM corpus") == corpus
    assert by_name("SELECT url, text FROM latest_pages") == {name: text_of(name, NOTICE) for name in names}

    with Server("127.0.0.2") as mirror:
        correction = "An earlier version of this story gave the wrong height for the spring tide at the north quay."
        server.pages |= {
            "/edited": with_etag(html("edited", correction, NOTICE)),
            "/removed": Reply("", 404),
            "/withdrawn": Reply("", 410),
            "/outage": Reply("", 503),
            "/walled": BOT_CHECK,
            "/soft": "<title>Page not found</title><h1>Sorry, the page you requested does not exist.</h1>",
        }
        mirror.pages["/mirror/copied"] = html("copied")
        urls["mirror"] = mirror.url("/mirror/copied")
        assert night() == dict.fromkeys(names, "unchanged") | barred | {
            "edited": "stored",
            "removed": "failed: http 404",
            "withdrawn": "failed: http 410",
            "outage": "failed: http 503",
            "walled": "empty: bot check",
            "soft": "empty: soft 404",
            "mirror": "stored",
        }
        del corpus["withdrawn"]
        corpus["edited"] = text_of("edited", correction)
        assert by_name("SELECT url, text FROM corpus") == corpus
        assert by_name("SELECT url, reason FROM left_out") == {"withdrawn": "gone", "mirror": "exact duplicate"}
        assert by_name("SELECT url, matched_url FROM left_out")["mirror"] == urls["copied"]
        assert by_name("SELECT url, http_status FROM captures WHERE run_id = 2")["steady"] == 304
        assert changes_since(1) == {urls["edited"]: "changed", urls["withdrawn"]: "removed", urls["mirror"]: "added"}

        server.pages |= {
            f"/{name}": with_etag(html(name, NOTICE)) for name in ("outage", "walled", "soft", "withdrawn")
        }
        server.pages |= {"/copied": Reply("", 410), "/steady": with_etag(html("steady anew", NOTICE))}
        assert night() == dict.fromkeys([*names, "mirror"], "unchanged") | barred | {
            "steady": "stored",
            "removed": "failed: http 404",
            "copied": "failed: http 410",
        }
    del corpus["removed"], corpus["copied"]
    corpus |= {"steady": text_of("steady anew"), "withdrawn": text_of("withdrawn"), "mirror": text_of("copied")}
    assert by_name("SELECT url, text FROM corpus") == corpus
    assert by_name("SELECT url, reason FROM left_out") == {"removed": "gone", "copied": "gone"}
    versions = dict.fromkeys([*names, "mirror"], 1) | {"steady": 2, "edited": 2}
    assert by_name("SELECT url, count(*) FROM pages GROUP BY url") == versions
    assert query("SELECT DISTINCT state FROM runs") == [("success",)]

    kinds = set()
    for file in home.rglob("*.warc.gz"):
        with file.open("rb") as warc:
            kinds |= {record.rec_type for record in ArchiveIterator(warc, check_digests="raise")}
    assert kinds == {"response", "revisit"}


def test_a_site_that_is_down_for_a_night_keeps_its_text(run, query, server):
    server.pages["/a"] = html("a")
    run(server.url("/a"))
    server.pages["/robots.txt"] = Reply("", 503)
    assert run(server.url("/a"), fetch_retries=0) == [(server.url("/a"), "failed", "robots.txt unreachable: http 503")]
    assert query("SELECT text FROM corpus") == [(text_of("a"),)]


def test_what_the_budget_leaves_is_first_the_next_night(run, server, tmp_path):
    urls = [server.url(f"/{n}") for n in range(4)]
    (tmp_path / "urls.txt").write_text("\n".join(urls))
    server.pages |= {f"/{n}": html(n) for n in range(4)}
    run(*urls[:2])
    late = run(tmp_path / "urls.txt", fetch_budget=0.001)
    assert late == [(url, "skipped", "time budget: left for the next run") for url in urls]
    server.requests.clear()
    run(tmp_path / "urls.txt", host_delay=0.001)
    assert [request.path for request in server.requests if request.path[1:].isdigit()] == ["/2", "/3", "/0", "/1"]


def endless(start, pause):
    yield start
    while True:
        time.sleep(pause)
        yield b"<p>more</p>" * (1 if pause else 9999)


def test_each_line_of_an_unruly_list_has_its_outcome(run, query, server, home, tmp_path):
    bomb = gzip.compress(bytes(1 << 20)) * 200
    cases = {
        "/good": (html("good"), "stored", None),
        "/hop": (Reply("", 302, headers={"Location": "/busy"}), "failed", "http 429"),
        "/paper": (lambda _: Reply(endless(b"%PDF-", 0), content_type="application/pdf"), "skipped", "not HTML"),
        "/endless": (lambda _: Reply(endless(b"<html>", 0)), "failed", "too large"),
        "/slow": (lambda _: Reply(endless(b"<html>", 0.1)), "failed", "timeout"),
        "/bomb": (Reply(bomb, headers={"Content-Encoding": "gzip"}), "failed", "too large"),
        "/refresh": ('<meta http-equiv="refresh" content="0; url=/other">', "stored", None),
    }
    server.pages |= {path: reply for path, (reply, *_) in cases.items()}
    server.pages |= {"/busy": Reply("", 429, headers={"Retry-After": 0}), "/other": html("other")}
    lines = ["Pages;", *(server.url(path).replace("//", "//ann:hunter2@") for path in cases)]
    lines += ["", "# again", server.url("/good").upper().replace("GOOD", "good"), server.url("/good")[7:], "no URL"]
    (tmp_path / "urls.csv").write_text("\r\n".join(lines), encoding="utf-16", newline="")

    outcomes = run(tmp_path / "urls.csv", fetch_timeout=3, fetch_retries=1)
    assert [(status, reason and reason.partition(":")[0]) for _, status, reason in outcomes] == [
        *((status, reason) for _, status, reason in cases.values()),
        *[("skipped", "repeat")] * 2,
        ("failed", "bad line"),
    ]
    assert "line 13 " in outcomes[-1][2]
    assert sorted(query("SELECT text FROM corpus")) == sorted([(text_of("good"),), (text_of("other"),)])
    assert "hunter2" not in repr([query(f"SELECT * FROM {table}") for table in ("runs", "inputs", "captures", "pages")])
    assert not any(b"hunter2" in gzip.decompress(file.read_bytes()) for file in home.rglob("*.warc.gz"))


def test_a_shell_is_filled_through_the_fetcher(run, query, server):
    fill = "fetch('/story.json').then(r => r.json()).then(s => app.innerHTML = s.map(p => `<p>${p}</p>`).join(''))"
    server.pages |= {
        "/": '<title>Story</title><div id="app"></div><script src="/app.js"></script>',
        "/app.js": Reply(fill, content_type="text/javascript"),
        "/story.json": Reply(json.dumps(paragraphs("first")), content_type="application/json"),
    }
    assert run(server.url(), reader="browser") == [(server.url(), "stored", None)]
    assert query("SELECT text FROM corpus") == [(text_of("first"),)]
    server.pages["/story.json"].body = json.dumps(paragraphs("second"))
    run(server.url(), reader="browser")
    assert query("SELECT text FROM corpus") == [(text_of("second"),)]


@pytest.mark.slow
def test_pages_that_overwhelm_the_browser_spare_their_neighbours(run, server):
    server.pages |= {
        "/before": html("before"),
        "/script": '<div id="app"></div><script>for (;;);</script>',
        "/table": "<table>" + "<tr><td>cell</td></tr>" * 1_000_000,
        "/after": html("after"),
    }
    before, script, table, after = run(*map(server.url, server.pages), reader="browser")
    assert (before[1], after[1]) == ("stored", "stored")
    assert script[1] in ("empty", "failed") and script[2]
    assert table[1] == "failed" and table[2]

import gzip
import io
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from itertools import pairwise

import pytest

from etl.db.engine import transaction
from etl.db.fetch_state import drop_fetch_state
from etl.records.fetching import FetchRequest
from etl.web.robots_text import product_token
from tests.support.server import Reply, Server

PAGE = '<link rel=stylesheet href="/s.css"><p>Text'


def robots(text):
    return {"/robots.txt": Reply(text, content_type="text/plain")}


def least_gap(requests):
    return min(later.time - earlier.time for earlier, later in pairwise(requests))


def test_the_delay_holds_across_workers_and_shared_files_are_asked_for_once(server, fetcher, database):
    server.pages |= {f"/{worker}{n}": PAGE for worker in "abc" for n in range(4)}

    def work(worker):
        with fetcher(run_id=1, host_delay=0.05) as opened:
            return opened.pages([FetchRequest(server.url(f"/{worker}{n}")) for n in range(4)], io.BytesIO())

    with ThreadPoolExecutor() as pool:
        assert {result.status for results in pool.map(work, "abc") for result in results} == {"fetched"}
    assert sorted(request.path for request in server.requests) == sorted([*server.pages, "/robots.txt", "/s.css"])
    assert least_gap(server.requests) >= 0.05


def test_hosts_are_asked_side_by_side(server, fetch):
    both_asked = threading.Barrier(2, timeout=20)
    with Server("127.0.0.2") as other:
        server.pages["/"] = other.pages["/"] = lambda _: f"<p>{both_asked.wait()}"
        assert [r.status for r in fetch(server.url(), other.url(), host_delay=0.01)] == ["fetched", "fetched"]


def test_crawl_delay_outranks_a_shorter_host_delay(server, fetch):
    server.pages |= robots("User-agent: *\nCrawl-delay: 0.15") | {"/a": PAGE, "/b": PAGE}
    fetch(server.url("/a"), server.url("/b"))
    assert len(server.requests) == 4
    assert least_gap(server.requests) >= 0.15


def test_a_crawl_delay_of_hours_gives_one_page_and_defers_the_rest(server, fetch):
    server.pages |= robots("User-agent: *\nCrawl-delay: 7200") | {"/a": PAGE, "/b": PAGE}
    first, second = fetch(server.url("/a"), server.url("/b"))
    assert (first.status, second.status, second.reason.partition(":")[0]) == ("fetched", "deferred", "crawl delay")


RULES = "\ufeffUser-agent: *\nDisallow: /\n\nUser-agent: PageCut\nDisallow: /a\nAllow: /a/open\nDisallow: /*.php$\n"


@pytest.mark.parametrize(
    "reply",
    [Reply(RULES), Reply(gzip.compress(RULES.encode()), headers={"Content-Encoding": "gzip"})],
    ids=["plain", "gzip"],
)
def test_robots_rules_hold_for_pages_redirects_and_stylesheets(server, fetch, reply):
    server.pages |= {
        "/robots.txt": Reply("", 301, headers={"Location": "/rules"}),
        "/rules": reply,
        "/a/open": '<link rel=stylesheet href="/a.css">',
        "/x.php?y": "<p>x",
        "/hop": Reply("", 302, headers={"Location": "/a/shut"}),
    }
    results = fetch(*map(server.url, ("/a/open", "/x.php?y", "/a/shut", "/x.php", "/hop")))
    assert [r.reason for r in results] == [None, None] + ["robots.txt: disallowed"] * 3
    assert {r.status for r in results[2:]} == {"skipped"}
    assert {r.path for r in server.requests} == set(server.pages)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Reply("Disallow: /", 403), None),
        (Reply("", 302, headers={"Location": "/robots.txt"}), None),
        (Reply("<html>A page for every path</html>"), None),
        (Reply("#" * 600_000 + "\nUser-agent: *\nDisallow: /"), None),
        (Reply("#" * 500_000 + "\nUser-agent: *\nDisallow: /"), "robots.txt: disallowed"),
        (Reply("", 503), "robots.txt unreachable: http 503"),
        (Reply("", 429), "robots.txt unreachable: http 429"),
    ],
    ids=["403", "loop", "html", "past the limit", "within the limit", "503", "429"],
)
def test_odd_robots_files(server, fetch, reply, reason):
    server.pages |= {"/robots.txt": reply, "/": "<p>x"}
    assert fetch(server.url())[0].reason == reason


def test_the_user_agent_is_sent_and_only_its_product_counts_in_robots(server, fetch):
    agent = "Tidebot/2 (+https://archive.example/about)"
    server.pages |= robots("User-agent: archive\nDisallow: /\n\nUser-agent: tidebot\nDisallow: /b") | {"/a": "<p>x"}
    assert [r.status for r in fetch(server.url("/a"), server.url("/b"), user_agent=agent)] == ["fetched", "skipped"]
    assert {request.headers["User-Agent"] for request in server.requests} == {agent}
    assert product_token("Mozilla/5.0 (compatible; Tidebot/2)") == "Tidebot"


@pytest.mark.parametrize("status", [429, 503])
def test_a_redirect_to_a_busy_page_is_retried_after_the_time_it_names(server, fetch, status):
    server.pages |= {
        "/": Reply("", 302, headers={"Location": "/busy"}),
        "/busy": Reply("", status, headers={"Retry-After": 1}),
    }
    [result] = fetch(server.url(), fetch_retries=1)
    tries = [request for request in server.requests if request.path == "/busy"]
    assert (result.status, result.reason, len(tries)) == ("failed", f"http {status}", 2)
    assert least_gap(tries) >= 1


@pytest.mark.parametrize(
    "later",
    ["3600", "9" * 400, format_datetime(datetime.now(UTC) + timedelta(days=1), True)],
    ids=["seconds", "huge", "date"],
)
def test_a_long_retry_after_is_not_waited_for_and_three_spare_the_site(server, fetch, later):
    busy = Reply("", 429, headers={"Retry-After": later})
    server.pages |= {"/0": busy, "/1": "<p>x", "/2": busy, "/3": busy, "/4": busy, "/5": "<p>x"}
    results = fetch(*map(server.url, server.pages), host_delay=0.001)
    assert [r.status for r in results] == ["failed", "fetched", "failed", "failed", "failed", "deferred"]
    assert len(server.requests) == 6


def test_a_site_that_is_down_is_not_asked_for_every_url(server, fetch):
    server.pages |= {f"/{n}": Reply("", 503) for n in range(40)}
    results = fetch(*map(server.url, server.pages), host_delay=0.001, fetch_retries=0)
    assert [r.status for r in results] == ["failed"] * 12 + ["deferred"] * 28


def test_a_spent_budget_defers_without_a_request(server, fetch):
    started = datetime.now(UTC) - timedelta(seconds=61)
    [result] = fetch(server.url(), started_at=started, fetch_budget=60)
    assert (result.status, result.reason) == ("deferred", "time budget: left for the next run")
    assert not server.requests


def test_the_budget_cuts_a_hosts_queue_at_its_end(server, fetch):
    server.pages |= {f"/{n}": "<p>x" for n in range(30)}
    statuses = [r.status for r in fetch(*map(server.url, server.pages), host_delay=0.1, fetch_budget=1)]
    assert statuses == sorted(statuses, reverse=True)
    assert statuses[-1] == "deferred"


def test_the_end_of_a_run_drops_its_cache(server, fetch, database, query):
    server.pages["/"] = PAGE
    fetch(server.url(), run_id=1)
    assert query("SELECT count(*) FROM cached_responses") == [(2,)]
    with transaction() as connection:
        drop_fetch_state(connection, 1)
    assert query("SELECT count(*) FROM cached_responses") == [(0,)]

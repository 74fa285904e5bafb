"""A night is judged by what was due, and every URL gets its turn."""

from contextlib import ExitStack

import pytest

from etl.fetch.schedule import fair_order
from tests.nights.conftest import command
from tests.support.pages import articles, write_warc
from tests.support.server import Reply, Server
from tests.support.sites import news


def robots(rules):
    return Reply(f"User-agent: *\n{rules}", content_type="text/plain")


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [
        ({f"/{n}": Reply("", 503) for n in range(30)}, "site unavailable"),
        ({"/robots.txt": robots("Allow: /sitemap.xml\nDisallow: /")}, "34 robots.txt"),
        ({"/sitemap.xml": Reply("<urlset></urlset>", content_type="text/xml")}, "is empty or unreadable"),
        ({f"/{n}": Reply("", 410) for n in range(10)}, "the corpus shrank from 34 to 24 pages"),
    ],
)
def test_a_night_that_lost_much_is_red_with_its_cause(site, trouble, cause):
    site.publish(*range(34))
    site.night()
    assert not site.is_red
    site.pages |= trouble
    site.night()
    assert site.is_red and "Passed" not in site.printed
    assert any(line.startswith("FAILED") and cause in line for line in site.printed.splitlines())


def test_pages_that_left_a_feed_do_not_hide_its_death(site):
    for night in range(5):
        site.listed = []
        site.publish(*(f"{night}-{n}" for n in range(4)))
        site.night()
    site.pages["/sitemap.xml"] = news("maintenance")
    site.night()
    assert site.is_red and "is empty or unreadable" in site.printed


def test_a_run_that_read_nothing_never_passes(site, tmp_path):
    site.night()
    assert site.is_red and "FAILED: nothing was read" in site.printed
    warc = write_warc(tmp_path / "a.warc", articles(3))
    printed, is_red = command("run", warc, "--host", "other.example", "--captured-from", "2024-01-01")
    assert is_red and "FAILED: nothing was read: 3 filtered" in printed
    printed, is_red = command("run", warc, "--host", "other.example", "--captured-from", "2025-01-01")
    assert not is_red and printed.endswith("Nothing to do: the date interval has no captures.\n")
    command("run", warc)
    assert command("run", warc)[0].endswith("Nothing to do: all of it was loaded before.\n")


def test_urls_that_always_fail_do_not_keep_the_others_out(site):
    site.listed = [f"/bad/{n}" for n in range(300)]
    site.pages |= dict.fromkeys(site.listed, Reply("", 500))
    site.publish(*range(30))
    site.night()
    assert len(site.asked()) < 50
    for _ in range(3):
        site.night()
        assert len(site.corpus()) == 30 and site.asked() >= set(site.listed[300:])


def test_a_slow_host_delays_only_itself(database, query, tmp_path):
    with ExitStack() as stack:
        slow, *others = servers = [stack.enter_context(Server(f"127.0.0.{n}")) for n in range(2, 6)]
        for server in servers:
            server.pages |= {f"/{n}": news(server.url(f"/{n}")) for n in range(12)}
        (tmp_path / "urls.txt").write_text("\n".join(server.url(path) for server in servers for path in server.pages))
        slow.pages["/robots.txt"] = robots("Crawl-delay: 2")
        options = ("--allow-private", "--host-delay", 0.01, "--fetch-budget", 7, "--chunk-pages", 8)
        assert not command("run", tmp_path / "urls.txt", *options)[1]
    stored = dict(query("SELECT host, count(*) FROM outcomes WHERE status = 'stored' GROUP BY host"))
    assert 1 <= stored.pop("127.0.0.2") <= 4 and list(stored.values()) == [12] * len(others)
    assert query("SELECT count(*) FROM outcomes") == query("SELECT sum(inputs) FROM chunks") == [(48,)]
    assert query("TABLE crawl_delays") == [("127.0.0.2", 2)]


def test_the_stalest_go_first_across_hosts_as_far_as_their_delays_allow():
    stalest_first = list(enumerate("aaaabbcc"))
    assert list(fair_order(stalest_first, lambda _: 0, 1)) == list(range(8))
    assert list(fair_order(stalest_first, {"a": 3, "b": 1, "c": 1}.get, 1)) == [0, 4, 5, 1, 6, 7, 2, 3]

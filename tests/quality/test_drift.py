import random

import pytest

from tests.quality.runs import run, story
from tests.support.server import Reply

SHELL = '<html><body><div id="app"></div></body></html>'


def sites(hosts=10, pages=4, first=0, make=None):
    """`make` gives other pages for the first host."""
    return {
        f"https://site{host}.example/{n}": (make if make and host == 0 else story)(f"{host}/{n}")
        for host in range(hosts)
        for n in range(first, first + pages)
    }


def drifts(summary):
    return [(drift.host, drift.direction) for drift in summary.drifts]


@pytest.mark.parametrize(
    ("redesign", "direction"),
    [
        (lambda seed: story(seed, 1), "collapsed"),
        (lambda seed: SHELL, "collapsed"),
        (lambda seed: story("one notice, as long as an article"), "collapsed"),
        (lambda seed: story(seed, 16), "jumped"),
    ],
    ids=["teaser", "shell", "notice", "swollen"],
)
def test_the_one_host_among_ten_whose_template_broke_is_named(night, metrics, redesign, direction):
    assert drifts(night(sites())) == []
    edited = {url: story(url, 6) for url in list(sites())[4::3]}
    summary = night(sites(make=redesign) | edited)

    assert drifts(summary) == [("site0.example", direction)]
    assert [example.url[:22] for example in summary.drifts[0].examples] == ["https://site0.example/"] * 3
    assert metrics(2, "site0.example")[f"drift.{direction}"] == 4
    assert summary.as_json()["drifted_hosts"] == ["site0.example"]
    assert any(line.startswith(f"Drift: site0.example {direction}: 4 of 4") for line in summary.lines())
    assert summary.faults == []


def test_a_host_is_named_on_the_night_it_changes_and_not_again(night):
    night(sites(2))
    assert len(night(sites(2, make=lambda seed: SHELL), max_drifted_hosts=0).faults) == 1
    assert drifts(night(sites(2, make=lambda seed: SHELL))) == []


def test_new_urls_are_compared_with_what_is_usual_on_their_host(night):
    night(sites(3, 6))
    summary = night(sites(3, 6, first=6, make=lambda seed: story(seed, 1)))
    assert drifts(summary) == [("site0.example", "collapsed")]


def test_steady_hosts_with_articles_of_very_different_lengths_raise_nothing(night):
    generator = random.Random(1)
    for day in range(5):
        urls = sites(8, 6, first=6 * day)
        assert drifts(night({url: story(url, 1 + int(generator.lognormvariate(1.3, 0.8))) for url in urls})) == []


def test_one_changed_page_or_one_edit_seen_under_several_urls_is_no_drift(night):
    mirrors = [f"https://b.example/?from={n}" for n in range(3)]
    night({"https://a.example/": story(1, 8)} | dict.fromkeys(mirrors, story(2)))
    assert drifts(night({"https://a.example/": story(1, 1)} | dict.fromkeys(mirrors, story(2, 6)))) == []


def test_a_host_that_starts_to_refuse_is_named_with_the_reason(database, server):
    server.pages = {f"/{n}": story(n) for n in range(3)}
    urls = [server.url(path) for path in server.pages]
    run(*urls)
    server.pages = dict.fromkeys(server.pages, Reply("No", 403))
    (drift,) = run(*urls).drifts
    assert (drift.direction, drift.evidence) == ("failing", "3 of 3 pages now give no text (http 403)")


def test_a_reextraction_that_ruins_a_host_is_drift_and_counts_its_changed_bodies(night):
    night(sites(2, 5, make=lambda seed: story(seed, 8)))
    summary = run(kind="reextract", drop=("site0.example=p + p",))
    assert drifts(summary) == [("site0.example", "collapsed")]
    assert any(line.startswith("Bodies changed: 5 of") for line in summary.lines())

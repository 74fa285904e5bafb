"""Corrections, moves and removals reach the corpus."""

import json

import pytest

from tests.nights.conftest import command
from tests.support.pages import paragraphs
from tests.support.server import Reply, Server
from tests.support.sites import body_of, news, redesigned, redirect


def story(title="Quay to close", author="Ann Reed", date="2024-05-01", link="/plan?id=5&token=a1"):
    head = f'<meta name="author" content="{author}"><meta property="article:published_time" content="{date}">'
    last = f'The engineers have set out their reasons in <a href="{link}">the harbour plan</a>, which came out in May.'
    return news("a", [*paragraphs("a"), last], title, head)


@pytest.mark.parametrize(
    ("correction", "is_change"),
    [
        ({"title": "Quay to stay open"}, True),
        ({"author": "Anne Read"}, True),
        ({"date": "2024-05-02"}, True),
        ({"link": "/plans/2024?id=5&token=a1"}, True),
        ({"link": "/plan?id=6&token=a1"}, True),
        ({"link": "/plan?id=5&doc=1234567891&token=a1"}, True),
        ({"link": "/plan?id=5&token=b2&x=9f86d081884c&_=1714564800"}, False),
    ],
)
def test_a_correction_outside_the_text_is_a_new_version(site, query, correction, is_change):
    site.listed, site.pages["/a"] = ["/a"], story()
    site.night()
    site.pages["/a"] = story(**correction)
    assert site.night() == {"/a": "stored" if is_change else "unchanged"}
    assert query("SELECT count(*), count(DISTINCT text) FROM pages") == [(1 + is_change, 1)]
    changes = [json.loads(line) for line in command("export", "--since", 1)[0].splitlines()]
    assert [row["change"] for row in changes] == ["changed"] * is_change
    assert all(value in site.corpus("corpus::text")["/a"] for value in correction.values()) == is_change


def test_a_page_that_left_its_sitemap_is_asked_for_until_it_is_gone(site):
    site.publish(*"abcd")
    site.night()
    site.listed = ["/a"]
    site.pages |= {"/b": Reply("", 410), "/c": Reply("", 404)}
    asked = {}
    for night in range(1, 11):
        if night == 6:
            assert site.corpus().keys() == {"/a", "/d"}
            del site.pages["/d"]
        site.night()
        assert not site.is_red
        for path in site.asked() - {"/a"}:
            asked.setdefault(path, []).append(night)
    assert asked == {"/b": [1], "/c": [1, 2], "/d": [1, 2, 3, 4, 8, 9]}
    assert site.corpus().keys() == {"/a"}


@pytest.mark.parametrize("stays_listed", [False, True])
def test_of_an_article_that_moved_only_the_new_one_stays(site, query, stays_listed):
    site.listed, site.pages["/a"] = ["/a"], news("a", [*paragraphs("a"), "The mayor was arrested on the spot."])
    site.night()
    site.listed = ["/2024/05/a-longer-name"] + ["/a"] * stays_listed
    site.pages |= {"/a": redirect(site.listed[0], 301), site.listed[0]: news("a")}
    for _ in range(2):
        site.night()
        assert site.corpus() == {site.listed[0]: body_of("a")}
    assert query("SELECT why_gone FROM urls WHERE gone") == [("moved",)]

    site.pages |= {site.listed[0]: redirect("/a", 301), "/a": news("a")}
    site.listed = ["/a"]
    site.night()
    assert site.corpus() == {"/a": body_of("a")}


def test_an_article_that_moved_to_an_unlisted_url_stays_under_its_old_one(site):
    site.publish("a")
    site.night()
    site.pages |= {"/a": redirect("/b", 301), "/b": news("a", paragraphs("a")[:4])}
    site.night()
    assert site.corpus() == {"/a": "\n\n".join(paragraphs("a")[:4])}


def test_of_a_page_and_its_alias_the_canonical_one_stays(site):
    canonical = "/2024/05/a-longer-name"
    link = f'<link rel="canonical" href="{canonical}">'
    site.listed = ["/a", canonical]
    longer = [*paragraphs("a"), "Thank you for reading this story."]
    site.pages |= {"/a": news("a", longer, head=link), canonical: news("a", head=link)}
    site.night()
    assert site.corpus() == {canonical: body_of("a")}


def test_a_cookie_set_on_another_port_comes_back(site):
    with Server() as gate:
        site.listed = ["/a"]
        site.pages["/a"] = lambda r: news("a") if r.headers["Cookie"] == "seen=1" else redirect(gate.url("/in"))
        gate.pages["/in"] = lambda _: (reply := redirect(site.server.url("/a"))).headers.update(COOKIE) or reply
        assert site.night() == {"/a": "stored"}


COOKIE = {"Set-Cookie": "seen=1; Path=/; HttpOnly"}


def test_headings_are_stored_with_their_anchors(site, query):
    site.publish("a")
    site.pages["/a"] = site.pages["/a"].replace("</p><p>", '</p><h2 id="tides">High "tides"</h2><p>', 1)
    site.night()
    [(headings,)] = query("SELECT headings FROM pages")
    assert headings[1:] == [{"level": 2, "text": 'High "tides"', "anchor": "tides"}]


@pytest.mark.parametrize("design", [news, redesigned], ids=["with a footer", "without"])
def test_a_connection_that_closes_early_is_no_edit(site, design):
    whole = design("a")
    site.listed, site.pages["/a"] = ["/a"], whole
    site.night()
    cut = whole.index(paragraphs("a")[3]) + len(paragraphs("a")[3].split()[0])
    site.pages["/a"] = Reply([whole[:cut].encode()])  # in parts, and so with no length
    assert site.night() == {"/a": "held: broken off"}
    assert site.corpus() == {"/a": body_of("a")}

    site.pages["/a"] = design("a", paragraphs("a")[:3])
    assert site.night() == {"/a": "stored"}
    assert site.corpus() == {"/a": "\n\n".join(paragraphs("a")[:3])}


def test_dry_runs_use_up_no_check_of_a_page_that_left_its_sitemap(site):
    site.publish("a", "b")
    site.night()
    site.listed, site.pages["/b"] = ["/a"], Reply("", 410)
    for _ in range(5):
        site.night("--dry-run")
    site.night()
    assert site.corpus().keys() == {"/a"}

import os
import re
import signal
import subprocess
import time
from urllib.parse import parse_qsl, urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from etl.render.shells import may_make_links
from etl.render.tree import read_tree
from etl.web.scopes import crawled_form, scope_of
from tests.crawl.conftest import page
from tests.nights.conftest import command
from tests.support import sites
from tests.support.commands import PAGECUT, wait_for
from tests.support.rows import query
from tests.support.server import Reply


def test_links_are_followed_once_within_the_folder_and_only_with_the_flag(site, public):
    site.robots("User-agent: *\nDisallow: /docs/private")
    links = ["a", "a#part", "a?utm_source=menu", "b.html?PHPSESSID=abc", "/blog/", "private", "gone", "file.pdf", "out"]
    links += [public.url("/docs/x"), '<a rel="nofollow" href="reply">Reply</a>', "logout?token=abc", "mailto:a@b.c"]
    site.pages |= {
        "/docs/": page("Docs", *links),
        "/docs/a": page("A", "./", "deep/c", "a-print"),
        "/docs/a-print": page("A", head='<link rel="canonical" href="a">'),
        "/docs/b.html": page("B", '<iframe src="framed"></iframe>', head='<link rel="next" href="b2">'),
        "/docs/out": sites.redirect(public.url("/")),
        **{f"/docs/{name}": page(name) for name in ("deep/c", "b2", "framed")},
    }
    assert site.run("/docs/") == ["/docs/"]
    assert "--crawl" in site.printed
    found = ["/docs/", "/docs/a", "/docs/b.html", "/docs/b2", "/docs/deep/c", "/docs/framed"]
    assert sorted(site.crawl("/docs/")) == sorted([*found, "/docs/a-print", "/docs/gone", "/docs/out"])
    assert (site.corpus(), site.is_red, public.requests) == (found, False, [])
    assert query("SELECT count(*) FROM outcomes WHERE loss IS NOT NULL") == [(0,)]


def test_sitemaps_and_feeds_give_pages_that_nothing_links_to(site):
    url = site.server.url
    site.robots(f"Sitemap: {url('/maps/one')}")
    site.pages |= {
        "/": page("Home", head='<link rel="alternate" type="application/rss+xml" href="/news">'),
        "/maps/one": sites.sitemap([url("/mapped"), "http://elsewhere.invalid/"]),
        "/sitemap.xml": sites.sitemap([url("/usual")]),
        "/news": Reply("<rss><channel><item><link>/fed</link></item></channel></rss>", content_type="text/xml"),
        "/mapped": page("Mapped", "/behind"),
        **{f"/{name}": page(name) for name in ("usual", "fed", "behind")},
    }
    site.crawl("/")
    assert site.corpus() == ["/", "/behind", "/fed", "/mapped", "/usual"]


def test_a_sitemap_that_is_given_beside_the_root_has_its_pages_fetched_once_and_followed(site):
    site.pages |= {"/": page("Home", "/a"), "/a": page("A", "/b"), "/b": page("B")}
    site.pages["/own-sitemap.xml"] = sites.sitemap([site.server.url("/a")])
    site.run("/own-sitemap.xml")
    assert sorted(site.crawl("/", "/own-sitemap.xml")) == ["/", "/a", "/b"]


def test_later_nights_find_new_pages_behind_unchanged_ones_and_lose_removed_ones(site):
    def cached(html):
        return lambda request: (
            Reply("", 304) if request.headers["If-None-Match"] else Reply(html, headers={"ETag": "1"})
        )

    site.pages |= {
        "/": cached(page("Home", "/a")),
        "/a": cached(page("A", "/b")),
        "/b": page("B", "/c"),
        "/c": page("C"),
    }
    site.crawl("/")
    site.pages |= {"/b": page("B", "/new"), "/new": page("New")}
    del site.pages["/c"]
    asked = [site.crawl("/") for _ in range(7)]
    assert site.corpus() == ["/", "/a", "/b", "/new"]
    assert ["/c" in night for night in asked] == [True] * 5 + [False] * 2
    assert not site.is_red
    site.pages["/"] = Reply("", 500)
    assert "/new" in site.crawl("/")


def test_a_calendar_and_filters_end_while_a_long_pagination_is_followed_to_its_end(site):
    def month(request):
        number = int(request.path.rpartition("/")[2])
        return page("Events", f"/month/{number - 1}", f"/month/{number + 1}", text=f"No events in month {number}.")

    def shop(request):
        chosen = dict(parse_qsl(request.path.partition("?")[2]))
        narrower = [urlencode(chosen | {facet: value}) for facet in "abcde" for value in ("red", "blue", "green")]
        return page(
            "Shop", *(f"/shop?{each}" for each in narrower), text=f"Kettles for sale: {' '.join(chosen.values())}"
        )

    site.pages |= {"/": page("Home", "/month/500", "/shop", "/list/0"), "/month/*": month, "/shop*": shop}
    for number in range(20):
        site.pages[f"/list/{number}"] = page("Posts", f"/post/{number}", f"/list/{number + 1}", text="Older posts")
        site.pages[f"/post/{number}"] = page(f"Post {number}")
    # The newest posts are known from the sitemap, so the pages that list them lead to nothing new.
    site.pages["/sitemap.xml"] = sites.sitemap(site.server.url(f"/post/{number}") for number in range(8))
    asked = site.crawl("/")
    assert {f"/post/{number}" for number in range(20)} <= set(site.corpus())
    assert sum("month" in path for path in asked) < 10
    assert sum("shop" in path for path in asked) < 20
    assert "no new text" in site.printed
    assert len(site.crawl("/")) == len(asked)


def test_numbered_pages_of_known_entries_are_followed_until_they_repeat(site):
    teasers = [f"Here is the opening of the long post about the {letter} side of the harbour." for letter in "abcdefgh"]

    def numbered(request):
        number = int(request.path.rpartition("/")[2])
        links = ["/oldest"] * (number == 7) + [f"/page/{number + 1}"]
        return page("Posts", *links, text=teasers[min(number, 7)])

    site.pages |= {"/": page("Home", "/page/1", text="<p>".join(teasers)), "/page/*": numbered, "/oldest": page("Old")}
    asked = site.crawl("/")
    assert "/oldest" in asked and len(asked) < 15


def test_limits_say_so_and_the_next_run_begins_with_what_was_left(site):
    site.pages["/"] = page("Home", *(f"/{number}" for number in range(9)))
    site.pages |= {f"/{number}": page(f"Page {number}", f"/{number}/deep") for number in range(9)}
    first = site.crawl("/", "--max-pages", 6, "--max-depth", 1)
    assert len(first) == 6
    assert "max-pages (6) was reached; the next run begins with 4 more URLs" in site.printed
    assert "max-depth (1) was reached; not fetched: 5 more URLs" in site.printed
    site.crawl("/", "--max-pages", 6, "--max-depth", 1)
    assert len(site.corpus()) == 10


def test_a_forgotten_page_is_not_fetched_or_kept_in_the_frontier(site):
    site.pages |= {"/": page("Home", "/jane", "/a"), "/jane": page("Jane"), "/a": page("A")}
    site.crawl("/")
    command("forget", site.server.url("/jane"))
    assert sorted(site.crawl("/")) == ["/", "/a"]
    assert query("SELECT count(*) FROM frontier WHERE url LIKE '%jane'") == [(0,)]


def test_a_dry_run_counts_the_known_pages_and_changes_no_crawl(site):
    site.pages |= {"/": page("Home", "/a", "/b"), "/a": page("A"), "/b": page("B")}
    site.crawl("/")
    del site.pages["/b"]
    site.crawl("/")
    before = query("TABLE crawls"), query("SELECT * FROM frontier ORDER BY url")
    site.crawl("/", "--dry-run")
    assert re.search(r"\b2 +to crawl", site.printed)
    assert (query("TABLE crawls"), query("SELECT * FROM frontier ORDER BY url")) == before


def test_a_crawl_goes_on_after_a_dry_run_of_its_site(site):
    def during_a_dry_run(request):
        arguments = ["--crawl", "--dry-run", "--allow-private", "--host-delay", "0"]
        subprocess.run([PAGECUT, "run", site.server.url("/"), *arguments], check=True)
        return page("A", "/b")

    site.pages |= {"/": page("Home", "/a"), "/a": during_a_dry_run, "/b": page("B")}
    site.crawl("/")
    assert site.corpus() == ["/", "/a", "/b"]


def test_a_killed_crawl_resumes_on_all_workers(site):
    def slow(request):
        time.sleep(0.02)
        number = int(request.path[3:])
        return page(f"Page {number}", *(f"/p/{child}" for child in range(4 * number + 1, min(4 * number + 5, 150))))

    site.pages |= {"/": page("Home", "/p/0"), "/p/*": slow}
    options = ["--workers", "2", "--chunk-pages", "10"]
    arguments = ["--crawl", "--allow-private", "--host-delay", "0", "--reader", "markup", *options]
    with subprocess.Popen([PAGECUT, "run", site.server.url("/"), *arguments], start_new_session=True) as killed:
        wait_for(lambda: query("SELECT count(*) FROM pages")[0][0] > 50, pause=0.02)
        os.killpg(killed.pid, signal.SIGKILL)
    time.sleep(0.5)
    loaded = {url.removeprefix(site.server.url("")) for [url] in query("SELECT url FROM pages")}
    assert set(site.crawl("/", *options)) & loaded == {"/"}
    assert len(site.corpus()) == 151


def test_links_that_scripts_make_are_followed(site):
    menu = "document.querySelector('nav').innerHTML += '<' + 'a href=/made>Made</a>'"
    site.pages |= {"/": page("Home") + '<script src="/menu.js"></script>', "/menu.js": sites.script(menu)}
    site.pages |= {"/made": sites.shell("App"), "/app.js": sites.script(f"app.innerHTML = `{page('App', '/last')}`")}
    site.pages["/last"] = page("Last")
    site.crawl("/", "--reader", "browser")
    assert site.corpus() == ["/", "/last", "/made"]


@pytest.mark.parametrize(("href", "wanted"), [("'#' + id", False), ("'#/install'", True), ("'/page/' + n", True)])
def test_scripts_are_not_run_for_a_link_to_a_place_on_the_page(href, wanted):
    script = f"<script>link = document.createElement( 'a' );\nlink.href = {href};</script>"
    assert may_make_links(read_tree(page("Post", "/a", "/b", "/c", head=script), "http://a.example/")) == wanted


def test_a_scripts_link_to_a_page_counts_beside_one_to_a_place():
    script = """<script>menu.innerHTML = '<a href="/more">More</a> <a href="#top">Top</a>'</script>"""
    assert may_make_links(read_tree(page("Post", "/a", "/b", "/c", head=script), "http://a.example/"))


def test_page_links_has_every_link_with_its_role(site):
    site.pages["/"] = sites.news(
        "Tides", body=[*sites.paragraphs(1), 'See <a href="//B.example:8/x">the "tables"</a> too.']
    )
    site.run("/")
    rows = query("SELECT text, target_host, role FROM page_links ORDER BY position")
    assert (len(rows), rows[0], rows[5]) == (
        8,
        ("News", "127.0.0.1", "navigation"),
        ('the "tables"', "b.example", "body"),
    )
    assert query("SELECT text FROM links") == [('the "tables"',)]


@pytest.mark.parametrize(
    ("root", "final", "links", "folder"),
    [
        ("/", "/en/index.html", [], "/"),
        ("/docs", "/docs/intro", [], "/docs/"),
        ("/docs", "/docs", ["/docs/a"], "/docs/"),
        ("/docs/index.html", "/docs/index.html", ["/"], "/docs/"),
        ("/blog/post", "/blog/post", ["/blog/post#top", "/blog/post-2"], "/blog/"),
        ("/latest/", "/3.1/", [], "/3.1/"),
    ],
)
def test_scope(root, final, links, folder):
    scope = scope_of(
        f"http://a.example{root}", f"https://www.a.example{final}", [f"https://a.example{x}" for x in links]
    )
    assert (scope.origin, scope.folder) == ("https://www.a.example", folder)
    assert not scope.holds(f"https://b.a.example{folder}")


@given(
    st.lists(st.sampled_from([*"/?&=#;.%[ é", "..", "%2e", "docs", "a.example", "utm_x=1", "sid=", "@"])).map("".join)
)
def test_any_link_is_followed_inside_the_scope_or_not_at_all(rest):
    scope = scope_of("http://a.example/docs/", "http://a.example/docs/")
    url = crawled_form(f"http://a.example/docs/{rest}")
    assert url is None or not scope.holds(url) or "/../" not in url.partition("?")[0].partition("#")[0]

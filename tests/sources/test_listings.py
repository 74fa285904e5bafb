import gzip

import pytest

from etl.errors import PagecutError, PageError
from etl.records.capture import Resource
from etl.sources import list_formats
from etl.sources.listings import is_listing, listed_urls
from tests.support.shared import SHARED, needs_shared

SITE = "https://a.example"


def index(*names):
    return (
        f"<sitemapindex>{''.join(f'<sitemap><loc>{SITE}/{n}</loc></sitemap>' for n in names)}</sitemapindex>".encode()
    )


def sitemap(name):
    return f"<urlset><url><loc>{SITE}/{name}</loc></url></urlset>".encode()


def downloads(files):
    def download(url):
        if (name := url.removeprefix(f"{SITE}/")) not in files:
            raise PageError("http 404")
        return Resource(url, "", files[name])

    return download


def test_an_index_leads_to_each_sitemap_once_and_a_failing_one_is_a_fault():
    files = {
        "a.xml.gz": gzip.compress(sitemap("one")),
        "inner": index("root", "a.xml.gz", "b.txt"),
        "b.txt": f"{SITE}/two".encode(),
        "page": b"<!doctype html><p>Moved",
    }
    found = listed_urls(f"{SITE}/root", index("a.xml.gz", "lost", "inner", "page"), downloads(files))
    assert [tuple(v and v.replace(f"{SITE}/", "") for v in (e.source, e.url, e.fault)) for e in found] == [
        ("a.xml.gz", "one", None),
        ("root", "lost", "sitemap unread: http 404"),
        ("b.txt", "two", None),
        ("root", "page", "sitemap unread: page is not a list of URLs, a sitemap or a feed"),
    ]


def test_indexes_without_end_end():
    [entry] = listed_urls("root", index(0), downloads({str(n): index(n + 1) for n in range(99)}))
    assert entry.fault.startswith("sitemap unread: past 4 nested indexes")


def test_a_gzip_bomb_is_refused(monkeypatch):
    monkeypatch.setattr(list_formats, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(PagecutError, match="too large"):
        listed_urls("list.gz", gzip.compress(bytes(2000)), None)


def test_a_cut_gzip_list_does_not_end_in_half_a_url():
    packed = gzip.compress("".join(f"{SITE}/{n**9}.html\n" for n in range(99)).encode())
    with pytest.raises(PagecutError, match="damaged"):
        listed_urls("list.gz", packed[:-40], None)


@pytest.mark.parametrize(
    ("content_type", "body", "expected"),
    [
        ("text/html", sitemap("one"), True),
        ("text/html", f"{SITE}/one\n{SITE}/two".encode(), True),
        ("application/gzip", gzip.compress(sitemap("one")), True),
        ("text/csv", f"id,url\n1,{SITE}/one".encode("utf-16"), True),
        ("text/html", f"<p>See\n{SITE}/one\n".encode(), False),
        ("application/xhtml+xml", b'<?xml version="1.0"?><html><feed/></html>', False),
        ("text/plain", b"Only a few words.", False),
        ("application/pdf", b"%PDF-1.4", False),
        ("application/gzip", b"\x1f\x8bnot gzip", False),
    ],
)
def test_a_listing_is_known_by_its_content(content_type, body, expected):
    assert is_listing(Resource(SITE, content_type, body)) is expected


@needs_shared
@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("atom.xml", 1, "http://example.org/2003/12/13/atom03.html"),
        ("sitemap.ns.xml", 2, "http://www.example.com/1"),
        ("sitemap-with-bom.txt", 2, "http://www.domain.com/page1.html"),
        ("sitemap.txt.gz", 5, "http://www.example.com/"),
    ],
)
def test_files_of_other_tools(name, count, first):
    found = list(listed_urls(name, (SHARED / "formats" / name).read_bytes(), None))
    assert (len(found), found[0].url, {entry.fault for entry in found}) == (count, first, {None})


@needs_shared
def test_an_index_that_leaves_out_loc():
    content = (SHARED / "formats/sitemap.index.xml").read_bytes()
    found = list(listed_urls("index", content, lambda url: Resource(url, "", sitemap("one"))))
    assert len(found) == content.count(b"<sitemap>")
    assert found[0].source == "https://example.com/sitemap.jss?portalCode=***&lang=***"


@pytest.mark.parametrize(
    "feed",
    [
        '<feed><link rel="next" href="two?a&amp;b"/>'
        '<entry><link rel="enclosure" href="x.mp3">x</link><link href="a"/></entry></feed>',
        '<rss xmlns="urn:r"><channel><link rel="next" href="two?a&amp;b"/><item><link>a</link></item></channel></rss>',
        '{"version": "https://jsonfeed.org/version/1.1", "next_url": "two?a&b", "items": [{"id": "1", "url": "./a"}]}',
    ],
)
def test_a_feed_that_has_moved_is_read_to_its_last_page(feed):
    second = b'<feed><link rel="next" href="two?a&amp;b"/><entry><link href="b"/></entry></feed>'
    assert is_listing(Resource(SITE, "text/plain", feed.encode()))
    found = listed_urls(f"{SITE}/old", feed.encode(), downloads({"new/two?a&b": second}), f"{SITE}/new/feed")
    assert [(entry.url, entry.fault) for entry in found] == [(f"{SITE}/new/a", None), (f"{SITE}/new/b", None)]

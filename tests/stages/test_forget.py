import gzip
import subprocess

import pytest
from warcio.archiveiterator import ArchiveIterator

from etl.db.engine import database_url
from etl.records.layout import Layout
from etl.records.work import Pending
from etl.store.files import Store
from etl.store.packing import unpack
from tests.support.commands import pagecut
from tests.support.pages import article, articles, paragraphs, record, write_warc
from tests.support.server import Reply, Server


def everything_stored(home):
    dump = subprocess.run(["pg_dump", database_url()], capture_output=True, text=True, check=True).stdout
    warcs = [gzip.decompress(file.read_bytes()).decode() for file in home.glob("store/warc/*/*")]
    items = [
        item
        for file in home.glob("store/layouts/*/*")
        for item in Store().read_records(str(file.relative_to(home / "store")))
    ]
    return "\n".join(
        [dump, *warcs, *(str(unpack(item.content, Layout).texts) for item in items if isinstance(item, Pending))]
    )


def test_forgotten_url_leaves_no_copy_and_stays_out(run, query, server, home):
    server.pages = {"/secret": Reply(status=302, headers={"Location": "/1"}), "/1": article(1), "/2": article(2)}
    urls = server.url("/secret"), server.url("/2")
    run(*urls)
    run(*urls)
    assert paragraphs(1)[0] in everything_stored(home)

    assert "2 captures deleted" in pagecut("forget", urls[0]).stdout
    stored = everything_stored(home)
    assert paragraphs(1)[0] not in stored and "/secret" not in stored and paragraphs(2)[0] in stored
    server.requests.clear()
    assert run(*urls)[0] == (None, "skipped", "forgotten")
    assert "/secret" not in [request.path for request in server.requests]

    [(file, offset)] = query("SELECT file, record_offset FROM captures ORDER BY captured_at LIMIT 1")
    with open(file, "rb") as warc:
        assert urls[1] in [record.rec_headers["WARC-Target-URI"] for record in ArchiveIterator(warc)]
        warc.seek(offset)
        assert next(ArchiveIterator(warc)).content_stream().read().decode() == article(2)

    pagecut("forget", "--undo", urls[0])
    assert run(urls[0])[0][1] == "stored"


def test_forgotten_host_is_kept_out_of_backfills(run, query, tmp_path, home):
    warc = write_warc(tmp_path / "a.warc", articles(6))
    run(warc)
    pagecut("forget", "SITE1.example")
    assert [reason for _, _, reason in run(warc)].count("forgotten") == 2
    assert query("SELECT DISTINCT host FROM corpus ORDER BY 1") == [("site0.example",), ("site2.example",)]
    assert paragraphs(1)[0] not in everything_stored(home)
    assert {status for _, status, _ in run(kind="reextract", selector="rules")} <= {"stored", "unchanged"}


def test_retention_removes_old_warcs_and_only_unneeded_layouts(run, query, server, home):
    for version in (1, 2):
        server.pages["/"] = article(version)
        run(server.url())
    query("UPDATE runs SET finished_at = now() - interval '10 days'")
    run(server.url(), keep_days=7)
    assert query("SELECT file IS NOT NULL, layout_file IS NOT NULL FROM captures ORDER BY captured_at") == [
        (False, False),
        (False, True),
        (True, True),
    ]
    assert len(list(home.glob("store/warc/*"))) == 1 and query("SELECT count(*) FROM pages") == [(2,)]
    assert [status for _, status, _ in run(kind="reextract", selector="rules")].count("skipped") == 1


def test_a_page_is_forgotten_under_all_its_names_even_later_ones(run, query, server, home):
    edited = article("jane").replace("</article>", "<p>She has since moved to another town on the coast.</p></article>")
    server.pages = {path: article("jane") for path in ("/jane", "/jane?utm_source=rss", "/people/7")}
    server.pages |= {
        "/jane/": edited,
        "/go": Reply(status=301, headers={"Location": "/jane"}),
        "/john": article("john"),
    }
    run(*map(server.url, server.pages))
    counted = pagecut("forget", "--dry-run", server.url("/jane")).stdout
    assert "5 captures would be deleted, of 5 URLs" in counted and query("SELECT count(*) FROM captures") == [(6,)]
    assert "to 1 page" in pagecut("forget", server.url("/jane")).stdout

    server.pages |= {"/jane?utm_source=mail": edited.replace("coast", "moor"), "/print/7": article("jane")}
    outcomes = run(*map(server.url, server.pages))
    assert [outcome for outcome in outcomes if outcome[0]] == [(server.url("/john"), "unchanged", None)]
    stored = everything_stored(home)
    assert paragraphs("jane")[0] not in stored

    pagecut("forget", "--undo", server.url("/jane"))
    assert "forgotten" not in [reason for _, _, reason in run(*map(server.url, server.pages))]


def test_a_public_suffix_is_refused_and_no_match_is_said(run, query, tmp_path):
    run(write_warc(tmp_path / "a.warc", [record("http://a.co.uk/", article(1))]))
    for suffix in ("co.uk", ".uk", "github.io"):
        assert "is a public suffix" in pagecut("forget", suffix, check=False).stderr
    missed = pagecut("forget", "b.co.uk", check=False)
    assert missed.returncode == 1 and "nothing stored matches; later runs skip it" in missed.stdout
    assert query("SELECT count(*) FROM corpus") == [(1,)]


def test_other_pages_are_not_taken_for_aliases(run, query, server):
    notice = "<title>Removed</title><article><p>This page has been taken down by its author.</p></article>"
    server.pages = {
        path: article(path) for path in ("/p?ref=1", "/p?ref=2", "/p?lang=de", "/a", "/b", "/old", "/other")
    }
    urls = list(map(server.url, server.pages))
    run(*urls)
    for changes in ({"/a": notice}, {"/b": notice, "/old": Reply(status=301, headers={"Location": "/other"})}):
        server.pages |= changes
        run(*urls)
    assert "the same page" not in pagecut("forget", *map(server.url, ("/p?ref=1", "/a", "/old"))).stdout
    assert query("SELECT count(*) FROM latest_pages") == [(4,)]


@pytest.mark.parametrize("whole_host", [False, True])
def test_what_is_stored_under_a_redirect_goes_too(run, server, home, whole_host):
    with Server("127.0.0.2") as other:
        other.pages["/jane/"] = article("jane")
        server.pages = dict.fromkeys(("/go", "/later"), Reply(status=302, headers={"Location": other.url("/jane/")}))
        run(server.url("/go"))
        pagecut("forget", "127.0.0.2" if whole_host else other.url("/jane"))
        assert run(server.url("/go"), server.url("/later")) == [(None, "skipped", "forgotten")] * 2
    assert paragraphs("jane")[0] not in everything_stored(home)

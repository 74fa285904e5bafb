import gzip
import subprocess

from warcio.archiveiterator import ArchiveIterator

from etl.db.engine import database_url
from etl.records.layout import Layout
from etl.records.work import Pending
from etl.store.files import Store
from etl.store.packing import unpack
from tests.support.commands import pagecut
from tests.support.pages import article, articles, paragraphs, write_warc
from tests.support.server import Reply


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

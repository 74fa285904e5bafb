"""Archives and lists in the forms in which people have them, through a whole run."""

import gzip
import io
import os
import random
import re
import tarfile
import zipfile

import pytest
import zstandard

from etl import remote_files
from etl.errors import PagecutError
from tests.support.commands import pagecut
from tests.support.pages import article, articles, record, write_warc
from tests.support.server import Reply

RECORDS = articles(6)


def stored(outcomes):
    assert {status for _, status, _ in outcomes} == {"stored"}, outcomes
    return len(outcomes)


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", compression) as package:
        for name, data in files.items():
            package.writestr(name, data)
    return content.getvalue()


def with_dictionary(is_compressed):
    dictionary = zstandard.train_dictionary(4096, articles(60))
    content = zstandard.compress(dictionary.as_bytes()) if is_compressed else dictionary.as_bytes()
    frames = map(zstandard.ZstdCompressor(dict_data=dictionary).compress, RECORDS)
    return b"".join([b"\x5d\x2a\x4d\x18", len(content).to_bytes(4, "little"), content, *frames])


def wacz(records):
    return zipped({"datapackage.json": "{}", "archive/data.warc.gz": b"".join(map(gzip.compress, records))})


def after_continue(each):
    head, _, block = each.partition(b"\r\n\r\n")
    interim = b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n"
    head = re.sub(rb"Length: (\d+)", lambda size: b"Length: %d" % (int(size[1]) + len(interim)), head)
    return head + b"\r\n\r\n" + interim + block


ARCHIVES = {
    "frames.warc.zst": lambda: b"".join(map(zstandard.compress, RECORDS)),
    "whole.warc.zst": lambda: zstandard.compress(b"".join(RECORDS)),
    "dictionary.warc.zst": lambda: with_dictionary(False),
    "packed-dictionary": lambda: with_dictionary(True),
    "interim.warc": lambda: b"".join(map(after_continue, RECORDS)),
    "multi.wacz": lambda: zipped({"datapackage.json": "{}", "a.wacz": wacz(RECORDS[:2]), "b.wacz": wacz(RECORDS[2:])}),
}


@pytest.mark.parametrize("name", ARCHIVES)
def test_an_archive_gives_its_pages_by_name_and_in_a_folder(run, tmp_path, name):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / name).write_bytes(ARCHIVES[name]())
    assert stored(run(tmp_path / "in")) == 6
    assert [reason for *_, reason in run(tmp_path / "in" / name)] == ["already loaded"] * 6


def test_damage_in_zstd_costs_one_record(run, tmp_path):
    frames = [bytearray(zstandard.ZstdCompressor(write_checksum=True).compress(each)) for each in RECORDS]
    frames[2][200:210] = bytes(10)
    (tmp_path / "a.warc.zst").write_bytes(b"".join(frames))
    assert sorted(status for _, status, _ in run(tmp_path / "a.warc.zst")) == ["failed"] + ["stored"] * 5


@pytest.mark.parametrize(("name", "kind"), [("WET", "conversion"), ("WAT", "metadata")])
def test_derived_files_are_said_to_hold_no_html(run, tmp_path, name, kind):
    derived = [record("http://a.example/", "{}", WARC_Type=kind, Content_Type="application/json")]
    [(_, status, reason)] = run(write_warc(tmp_path / f"a.warc.{name.lower()}.gz", derived))
    assert (status, reason.partition(",")[0]) == ("failed", f"no HTML: a {name} file holds no HTML")


@pytest.mark.parametrize("name", ["pages.zip", "pages.tar", "pages.tar.gz", "pages.tar.xz"])
def test_a_package_of_saved_pages_with_their_styles(run, query, tmp_path, name):
    styled = article(1, head='<link rel="stylesheet" href="one_files/a.css">')
    files = {"in/one.html": styled, "in/one_files/a.css": "nav{display:none}", "in/one_files/ad.html": article(3)}
    files |= {"two.htm": article(2), "__MACOSX/._two.htm": "\0"}
    if name.endswith("zip"):
        (tmp_path / name).write_bytes(zipped(files))
    else:
        with tarfile.open(tmp_path / name, f"w:{name[10:]}") as package:
            for member, text in files.items():
                info = tarfile.TarInfo(f"./{member}")
                info.size = len(text)
                package.addfile(info, io.BytesIO(text.encode()))
    assert stored(run(tmp_path / name, reader="browser" if name.endswith("gz") else "markup")) == 2
    assert query("SELECT bool_or(hidden) FROM blocks") == [(name.endswith("gz"),)]


def test_odd_names_and_links(run, tmp_path):
    folder, elsewhere = tmp_path / "odd [2024]", tmp_path / "elsewhere"
    folder.mkdir(), elsewhere.mkdir()
    (folder / "X.HTML.GZ").write_bytes(gzip.compress(article(1).encode()))
    (folder / os.fsdecode(b"caf\xe9.html")).write_text(article(2))
    (elsewhere / "c.html").write_text(article(3))
    (folder / "linked").symlink_to(elsewhere)
    (elsewhere / "loop").symlink_to(folder)
    assert stored(run(folder)) == 3
    assert len(run(folder / "*.html")) == 1


def test_a_list_on_standard_input(database, server):
    server.pages["/a"] = article(1)
    done = pagecut("run", "-", "--reader", "markup", "--allow-private", "--host-delay", 0, input=server.url("/a"))
    assert "1 stored" in done.stdout


def ranged(content, sent):
    def reply(request):
        first, last = map(int, re.findall(r"\d+", request.headers["Range"]))
        part = content[first : last + 1]
        sent.append(len(part))
        return Reply(part, 206, None, {"Content-Range": f"bytes {first}-{first + len(part) - 1}/{len(content)}"})

    return reply


def test_a_paths_file_stands_for_archives_that_are_read_by_range_and_no_page_is_fetched(run, server, home, monkeypatch):
    monkeypatch.setattr(remote_files, "_BLOCK_BYTES", 3000)
    records = [record(server.url(f"/{n}"), article(n)) for n in range(40)]
    files = {f"crawl-data/CC/segments/{n}.warc.gz": b"".join(map(gzip.compress, records[n::2])) for n in range(2)}
    files["crawl-data/CC/warc.paths.gz"] = gzip.compress("\n".join([*files, "crawl-data/CC/lost.warc.gz"]).encode())
    sent = []
    server.pages |= {f"/{name}": ranged(content, sent) for name, content in files.items()}
    *pages, lost = run(server.url("/crawl-data/CC/warc.paths.gz"), kind="backfill", workers=2, host_delay=60)
    assert (stored(pages), lost[1]) == (40, "failed")
    assert sum(sent) == sum(map(len, files.values()))
    assert all("crawl-data" in request.path for request in server.requests)
    assert list((home / "remote").iterdir()) == []


def test_a_server_without_ranges_is_asked_once_and_the_guard_applies(run, server):
    server.pages["/a.warc"] = b"".join(RECORDS) + record(
        "http://a.example/x", random.randbytes(5 << 20), content_type="a/b"
    )
    with pytest.raises(PagecutError, match="private address"):
        run(server.url("/a.warc"), allow_private=False)
    with pytest.raises(PagecutError, match="no password or token") as refusal:
        run(server.url("/a.warc?token=hunter2"))
    assert "hunter2" not in str(refusal.value)
    assert (stored(run(server.url("/a.warc"))), len(server.requests)) == (6, 1)

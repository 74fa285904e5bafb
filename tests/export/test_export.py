import json
from datetime import datetime

import duckdb
import pandas as pd
import pytest

import etl
from etl.errors import PagecutError
from etl.export.output import output
from tests.quality.runs import run, story
from tests.support.server import Reply

A, B, C = "https://a.example/", "https://news.b.example/", "https://c.example/"


@pytest.fixture
def export(cli):
    def rows(*arguments, of=("url", "title")):
        records = map(json.loads, cli("export", *arguments).splitlines())
        return sorted(tuple(record[name] for name in of) for record in records)

    return rows


def test_each_way_to_choose_pages(night, export, tmp_path):
    night({A: story(1), B: story(2)})
    night({A: story(3), f"{C}copy/of/b": story(2)})
    night({A: "<p></p>"})
    old, new, b, copy = (A, "Story 1"), (A, "Story 3"), (B, "Story 2"), (f"{C}copy/of/b", "Story 2")

    assert export() == [new, copy, b]
    assert export("--run", 1) == export("--as-of", "2024-05-01") == [old, b]
    assert export("--as-of", "2024-05-01T11:59") == []
    assert export("--all-captures", "--as-of", "2024-05-02", "--host", "a.example") == [old, new]
    assert export("--corpus") == [new, b]
    assert export("--corpus", "--run", 1) == export("--host", "B.example") == export("--url-pattern", "news") == [b]
    assert export("--captured-from", "2024-05-02") == [new, copy]
    assert export("--captured-before", "2024-05-02", "--language", "en-GB", "--language", "de") == [b]
    assert export("--language", "de") == []
    history = export("--all-captures", of=("file", "record_offset", "record_id"))
    assert len(history) == 5
    for file, offset, record_id in history:
        assert record_id.strip("<>").encode() in (tmp_path / file).read_bytes()[offset:].split(b"\r\n\r\n")[0]


def test_in_python_too_a_bare_date_means_the_end_of_that_day(night):
    night({A: story(1)})

    assert [row["url"] for row in etl.pages(as_of="2024-05-01")] == [A]
    assert list(etl.pages(as_of="2024-05-01T11:59")) == list(etl.pages(as_of=datetime(2024, 5, 1))) == []


def test_in_python_too_a_number_of_words_asks_for_passages(night, cli):
    night({A: story(1)})

    passages = list(map(json.loads, cli("export", "--chunk-words", 20).splitlines()))
    assert list(etl.pages(chunk_words=20)) == passages


def test_since_gives_additions_changes_and_removals_whatever_their_cause(database, server, export):
    server.pages = {f"/{name}": story(name) for name in ("same", "edited", "removed", "reverted")}

    def fetch(**options):
        run(*map(server.url, server.pages), **options)

    def since(run_id):
        return [(url.rpartition("/")[2], change) for url, change in export("--since", run_id, of=("url", "change"))]

    fetch()
    server.pages |= {"/edited": story(1), "/removed": Reply("", 410), "/reverted": story(2), "/new": story(3)}
    fetch()
    server.pages["/reverted"] = story("reverted")
    fetch()
    assert since(1) == [("edited", "changed"), ("new", "added"), ("removed", "removed")]
    assert since(2) == [("reverted", "changed")]
    assert [change for _, change in since(0)] == ["added"] * 4

    selector = {"drop": ("*=p + p",)}
    fetch(**selector)
    assert export("--url-pattern", "same", of=("word_count",))[0][0] < 80
    assert since(3) == [(name, "changed") for name in ("edited", "new", "reverted", "same")]
    assert run(kind="reextract", **selector).figures.count("status.stored") > 0
    assert since(4) == []  # it changed only captures that are no URL's latest


@pytest.mark.parametrize("name", ["pages.jsonl", "pages.jsonl.gz", "pages.csv", "pages.parquet"])
def test_files_open_in_pandas_and_duckdb(night, cli, query, tmp_path, name):
    night(
        {
            A: story(1, title="=cmd()", more='<p>She said "yes, 潮水\u2028and so on" and a long time passed by.</p>'),
            B: story(2),
        }
    )
    path, form = tmp_path / name, name.split(".")[1]
    cli("export", "--blocks", "-o", path)
    readers = {"jsonl": lambda file: pd.read_json(file, lines=True), "csv": pd.read_csv, "parquet": pd.read_parquet}
    for frame in (readers[form](path), duckdb.sql(f"FROM '{path}'").df()):
        assert list(zip(frame.url, frame.text, strict=True)) == query("SELECT url, text FROM pages ORDER BY page_id")
        assert frame.title[0] == ("'=cmd()" if form == "csv" else "=cmd()")
        blocks = json.loads(frame.blocks[0]) if form == "csv" else frame.blocks[0]
        stored = query(
            "SELECT position, role, text FROM blocks JOIN urls USING (page_id) WHERE host = 'a.example' ORDER BY 1"
        )
        assert [(block["position"], block["role"], block["text"]) for block in blocks] == stored


@pytest.mark.parametrize("form", ["jsonl", "csv", "parquet"])
def test_lists_stay_lists(night, cli, query, tmp_path, form):
    tags = ['a "b", {c}', "back\\slash", "NULL", "潮"]
    metas = "".join(f"<meta property=article:tag content='{tag}'>" for tag in tags)
    night({A: story(1, more=f"{metas}<meta name=robots content=noindex>"), B: story(2)})
    assert query("SELECT tags, opt_outs FROM corpus ORDER BY url") == [(tags, ["noindex"]), ([], [])]
    path = tmp_path / f"pages.{form}"
    cli("export", "--corpus", "-o", path)
    rows = duckdb.sql(f"SELECT tags, opt_outs FROM '{path}' ORDER BY url").fetchall()
    if form == "csv":
        rows = [tuple(map(json.loads, row)) for row in rows]
    assert rows == [(tags, ["noindex"]), ([], [])]


def test_a_new_opt_out_is_a_new_version_and_a_new_date_of_change_is_not(night, query):
    def stating(day, robots="all"):
        metas = {"article:modified_time": f"2024-05-0{day}", "description": f"Read {day} times", "robots": robots}
        return story(1, more="".join(f"<meta name={name} content='{value}'>" for name, value in metas.items()))

    night({A: stating(1)})
    night({A: stating(2)})
    assert query("SELECT modified::text, description, opt_outs FROM pages") == [("2024-05-01", "Read 1 times", [])]
    night({A: stating(3, "noai")})
    assert query("SELECT modified::text, opt_outs FROM latest_pages") == [("2024-05-03", ["noai"])]


def test_an_empty_export_keeps_its_columns(cli, tmp_path):
    cli("export", "--format", "parquet", "-o", tmp_path / "none.csv")
    assert ",".join(pd.read_parquet(tmp_path / "none.csv").columns) + "\n" == cli("export", "--format", "csv")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--run", 9], "there is no run 9"),
        (["--corpus", "--as-of", "2024-01-01"], "keeps no history"),
        (["--url-pattern", "("], "invalid regular expression"),
        (["-o", "absent/pages.csv"], "cannot write absent/pages.csv: No such file"),
    ],
)
def test_a_failed_export_says_why_and_leaves_the_old_file(night, cli, tmp_path, arguments, message):
    night({A: story(1)})
    (folder := tmp_path / "out").mkdir()
    (folder / "pages.csv").write_text("old")
    with pytest.raises(PagecutError, match=message):
        cli("export", "-o", folder / "pages.csv", *arguments)
    assert [file.read_text() for file in folder.iterdir()] == ["old"]


def test_a_replaced_file_keeps_its_link_and_its_permissions(tmp_path):
    (real := tmp_path / "real").touch(0o600)
    (link := tmp_path / "link").symlink_to(real)
    with output(link) as file:
        file.write(b"new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, "new", 0o600)

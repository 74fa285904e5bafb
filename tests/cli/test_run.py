import json
import subprocess
import sys
import zipfile

import pytest
from pyarrow import parquet

import etl
from tests.support.commands import free_port, pagecut
from tests.support.pages import article, articles, paragraphs, write_warc
from tests.support.s3 import s3_server
from tests.support.shared import SHARED, needs_shared


def one_line_of(*arguments):
    done = pagecut(*arguments, check=False)
    assert done.returncode != 0 and not done.stdout
    [line] = done.stderr.splitlines()
    return line


def test_first_run_on_a_new_home_starts_its_own_database(tmp_path):
    (tmp_path / "page.html").write_text(article(1))
    assert "stored" in pagecut("run", "page.html", cwd=tmp_path).stdout
    assert "has stopped" in pagecut("db", "stop").stdout
    assert paragraphs(1)[0] in json.loads(pagecut("export").stdout)["text"]
    pagecut("export", "-o", tmp_path / "pages.parquet")
    assert parquet.read_table(tmp_path / "pages.parquet")["title"].to_pylist() == ["Report 1"]
    url = pagecut("db", "url").stdout.strip()
    count = subprocess.run(["psql", url, "-Atc", "SELECT count(*) FROM pagecut.pages"], capture_output=True, text=True)
    assert count.stdout == "1\n"
    assert "MISSING" not in pagecut("doctor").stdout


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("absent.warc.gz", None, "no such file"),
        ("a.pdf", b"%PDF-1.7\n\xe2\xe3\0\1", "not a list of URLs"),
        ("a.warc", b"Dear reader, this is a letter.", "not a WARC"),
        ("empty.warc.gz", b"", "it is empty"),
        ("a.html", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not an HTML file"),
        ("a.wacz", b"PK\x03\x04 cut short", "not a whole WACZ"),
    ],
)
def test_wrong_file_gets_one_line(query, tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    line = one_line_of("run", tmp_path / name)
    assert name in line and cause in line
    assert query("SELECT state FROM runs") == [("failed",)]


def test_unreachable_database_gets_one_line_without_its_password(monkeypatch, tmp_path):
    monkeypatch.setenv("PAGECUT_DATABASE_URL", f"postgresql://user:hunter2@127.0.0.1:{free_port()}/corpus")
    for command in (["run", tmp_path], ["export"], ["sql", "SELECT 1"]):
        line = one_line_of(*command)
        assert "cannot reach the database" in line and "hunter2" not in line


@pytest.mark.parametrize("option", [["--reader", "eyes"], ["--url-pattern", "("], ["--captured-from", "soon"]])
def test_wrong_option_gets_one_line(database, tmp_path, option):
    assert f"option {option[0][2:]}" in one_line_of("run", tmp_path, *option)


def test_missing_browser_stops_the_run_and_doctor_names_it(query, tmp_path, monkeypatch):
    monkeypatch.setenv("PAGECUT_CHROMIUM", "/absent")
    assert "chromium-headless-shell" in one_line_of("run", write_warc(tmp_path / "a.warc", articles(1)))
    assert "MISSING  Chromium" in pagecut("doctor", check=False).stdout
    assert query("SELECT count(*) FROM pages") == [(0,)]


def test_private_address_is_refused_by_default(query, server):
    server.pages["/"] = article(1)
    assert "--allow-private" in pagecut("run", server.url(), check=False).stdout
    assert not server.requests
    pagecut("run", server.url(), "--allow-private", "--host-delay", 0, "--reader", "markup")
    assert query("SELECT status FROM outcomes ORDER BY run_id") == [("failed",), ("stored",)]


def test_backfill_from_s3_with_the_store_there_too(query, tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "b.wacz", "w") as package:
        package.writestr("archive/b.warc", b"".join(articles(30)[20:]))
    with s3_server() as s3:
        s3.put(str(write_warc(tmp_path / "a.warc.gz", articles(20))), "bucket/crawl/2024/a.warc.gz")
        s3.put(str(tmp_path / "b.wacz"), "bucket/crawl/b.wacz")
        s3.pipe("bucket/crawl/page.html", article(99).encode())
        monkeypatch.setenv("PAGECUT_STORE", "s3://bucket/store")
        pagecut("run", "s3://bucket/crawl", "--reader", "markup")
        pagecut("reextract", "--selector", "rules")
        assert "no such file" in one_line_of("run", "s3://bucket/absent.warc")
        assert s3.find("bucket/store/layouts") and not s3.find("bucket/store/work")
    assert query("SELECT count(*), bool_and(file LIKE 's3://bucket/crawl/%') FROM captures WHERE has_text") == [
        (31, True)
    ]


@needs_shared
def test_files_of_other_tools_load(query):
    files = [
        file for file in (SHARED / "formats").iterdir() if file.name.startswith(("example", "valid", "whirl", "chr"))
    ]
    pagecut("run", *files)
    assert query("SELECT count(*) FROM captures WHERE has_text") == [(21,)]
    assert query("SELECT count(*) FROM outcomes WHERE status IN ('failed', 'empty')") == [(0,)]


@pytest.mark.parametrize("reader", ["browser", "markup"])
def test_extract_page_needs_no_database(reader, home):
    document = etl.extract_page(article(1).encode("utf-16"), url="http://a.example/", reader=reader)
    assert (document.title, document.reader) == ("Report 1", reader)
    assert "\n\n".join(paragraphs(1)) in document.text and "Privacy" not in document.text
    assert not home.exists()


def test_importing_the_package_loads_nothing_heavy():
    probe = "import sys, etl; print(sorted({'numpy', 'psycopg2', 'airflow', 'click'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "[]\n"

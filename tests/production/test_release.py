"""What the last release stored still opens, and what its manual says still works.

The release is installed from git and builds a database, a store and a model. Each test works on a copy of them.
"""

import gzip
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import psycopg2
import pytest

from tests.support import sites
from tests.support.commands import PAGECUT, pagecut
from tests.support.pages import article, articles, paragraphs, record, write_warc
from tests.support.s3 import s3_server
from tests.support.server import Reply, Server
from tests.support.shared import ROOT

pytestmark = pytest.mark.slow

RELEASE = "c22ebf6e9b4a16ac3fd670a2474f353d6597ad53"
UV = PAGECUT.with_name("uv")
LIVE = ("--allow-private", "--host-delay", 0, "--fetch-retries", 0)
RELATIONS = "runs outcomes run_metrics urls captures pages latest_pages blocks links corpus left_out"
OPTIONS = ("--granularity", 4, "--gap-threshold", "percentile:60", "--drop", "site1.example=p:nth-of-type(2)")
SNAKE_CASE = " ".join(f"word_{n} is_{n * 7}" for n in range(60))


@dataclass
class Release:
    command: Path
    folder: Path  # its sources, labels and model, and its store
    database: str
    server: Server

    def pagecut(self, *arguments):
        environment = os.environ | {"PAGECUT_DATABASE_URL": self.database, "PAGECUT_HOME": str(self.folder / "home")}
        environment.pop("PYTHONPATH", None)  # or it would run today's code
        command = [self.command, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, cwd=self.folder, env=environment)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


def git(*arguments):
    return subprocess.check_output(["git", *arguments], cwd=ROOT, text=True)


def install(folder):
    if subprocess.call(["git", "cat-file", "-e", RELEASE], cwd=ROOT):
        pytest.skip("this clone is too shallow to hold the release")
    (folder / "lock").write_text(git("show", f"{RELEASE}:requirements.lock"))
    subprocess.check_call([UV, "venv", "--quiet", "--python", sys.executable, folder / "venv"])
    package = f"pagecut @ git+{ROOT.as_uri()}@{RELEASE}"
    subprocess.check_call([UV, "pip", "install", "--quiet", "--python", "venv", "-c", "lock", package], cwd=folder)
    return folder / "venv/bin/pagecut"


def serve_site(server):
    fill = "fetch('/story.json').then(r => r.json()).then(s => app.innerHTML = s.map(p => `<p>${p}</p>`).join(''))"
    names = ("steady", "edited", "shell", "removed")
    entries = "".join(f"<url><loc>{server.url(f'/{name}')}</loc></url>" for name in names)
    server.pages = {f"/{name}": article(name, head="<link rel=stylesheet href=/site.css>") for name in names} | {
        "/sitemap.xml": Reply(f"<urlset>{entries}</urlset>", content_type="text/xml"),
        "/site.css": Reply("p { margin: 1em }", content_type="text/css"),
        "/shell": '<title>Story</title><div id="app"></div><script src="/app.js"></script>',
        "/app.js": Reply(fill, content_type="text/javascript"),
        "/story.json": Reply(json.dumps(paragraphs("shell")), content_type="application/json"),
    }


def write_labels(folder):
    """The labels want only the note in the margin, which the shipped model would not choose."""
    (folder / "ours").mkdir()
    with (folder / "ours.truth.jsonl").open("w") as labels:
        for seed in range(12):
            *story, note = paragraphs(seed)
            html = f"<article><h1>Story</h1><p>{'<p>'.join(story)}</article><aside><p>{note}</aside>"
            (folder / f"ours/{seed}.html").write_text(html)
            print(json.dumps({"url": f"{seed}.html", "text": note}), file=labels)


def with_snake_case(url, more=""):
    return record(url, article("snake").replace("<p>", f"<p>The keys are {SNAKE_CASE}{more}. ", 1))


@pytest.fixture(scope="module")
def built(postgres, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    with Server() as server:
        release = Release(install(folder), folder, postgres(), server)
        serve_site(server)
        write_labels(folder)
        copy, blank = record("http://copy.example/", article(0)), record("http://blank.example/", "<html></html>")
        write_warc(folder / "crawl.warc.gz", [*articles(12), copy, blank, with_snake_case("http://snake.example/")])
        release.pagecut("run", "crawl.warc.gz", *OPTIONS)
        for _ in range(2):
            release.pagecut("run", server.url("/sitemap.xml"), *LIVE, *OPTIONS)
        release.pagecut("forget", "http://site2.example/11")
        release.pagecut("train", "ours.truth.jsonl", "--reader", "markup", "-o", "ours.model")
        shutil.copytree(folder / "home/store", folder / "store as built")
        yield release


@pytest.fixture
def release(built, postgres, monkeypatch):
    """Today's commands get a copy of the release's database, and its store as it was built."""
    copy = postgres()
    dump = subprocess.check_output(["pg_dump", built.database])
    subprocess.run(["psql", "--quiet", "--set", "ON_ERROR_STOP=1", copy], input=dump, check=True, capture_output=True)
    shutil.rmtree(built.folder / "home/store")
    shutil.copytree(built.folder / "store as built", built.folder / "home/store")
    serve_site(built.server)
    monkeypatch.setenv("PAGECUT_DATABASE_URL", copy)
    monkeypatch.setenv("PAGECUT_STORE", str(built.folder / "home/store"))
    return built


def rows_of(database, statement):
    with closing(psycopg2.connect(database, options="-c search_path=pagecut")) as connection:
        cursor = connection.cursor()
        cursor.execute(statement)
        return [column.name for column in cursor.description], cursor.fetchall()


def today(statement):
    return rows_of(os.environ["PAGECUT_DATABASE_URL"], statement)[1]


def last_outcomes():
    return dict(today("SELECT url, status FROM inputs WHERE run_id = (SELECT max(run_id) FROM runs) ORDER BY position"))


def test_the_database_opens_whole(release, tmp_path):
    for export in (["--blocks", "--all-captures"], ["--corpus"], ["--since", 1]):
        old, new = release.pagecut("export", *export), pagecut("export", *export).stdout
        for old_row, new_row in zip(*(map(json.loads, text.splitlines()) for text in (old, new)), strict=True):
            assert old_row.items() <= new_row.items()
    for relation in RELATIONS.split():
        columns, rows = rows_of(release.database, f"SELECT * FROM {relation}")
        assert sorted(today(f"SELECT {', '.join(columns)} FROM {relation}"), key=repr) == sorted(rows, key=repr)
    for run_id in (1, 2, 3):
        pagecut("report", run_id, "-o", tmp_path / "report.html")


def with_title(title, markdown):
    """The release left an article's title out of its Markdown."""
    return markdown if markdown.startswith(f"# {title}\n") else f"# {title}\n \n{markdown}"


def test_its_layouts_are_extracted_again_to_the_same_text(release):
    before = today("SELECT url, title, text, markdown FROM corpus ORDER BY url")
    pagecut("reextract", *OPTIONS)
    assert set(last_outcomes().values()) == {"unchanged", "empty"} and len(last_outcomes()) == 18
    titled = [(url, title, text, with_title(title, markdown)) for url, title, text, markdown in before]
    assert today("SELECT url, title, text, markdown FROM corpus ORDER BY url") == titled


def test_the_next_night_follows_on(release):
    server = release.server
    server.pages |= {"/edited": article("edited again"), "/removed": Reply("", 410), "/sitemap.xml": Reply("", 503)}
    pagecut("run", server.url("/sitemap.xml"), *LIVE, *OPTIONS, check=False)
    assert {url.removeprefix(server.url("/")): status for url, status in last_outcomes().items()} == {
        "sitemap.xml": "failed",
        "steady": "unchanged",
        "shell": "unchanged",
        "edited": "stored",
        "removed": "failed",
    }
    changes = map(json.loads, pagecut("export", "--since", 3).stdout.splitlines())
    assert {row["url"]: row["change"] for row in changes} == {
        server.url("/edited"): "changed",
        server.url("/removed"): "removed",
        server.url("/steady"): "changed",  # the Markdown of these two now begins with the title
        server.url("/shell"): "changed",
    }


def test_the_next_night_heals_the_faults_that_it_stored(built, postgres, monkeypatch):
    with Server() as server:
        release = Release(built.command, built.folder, postgres(), server)
        stories = {f"/{name}": sites.news(name) for name in "abcde"}
        scripted = {"/shell": sites.shell("Story", "Ladataan"), "/app.js": sites.script()}
        server.pages = stories | scripted | {"/shell.json": sites.data("Story", paragraphs("shell"))}
        server.pages["/latest"] = sites.news("maintenance")
        night = ("run", *map(server.url, [*stories, "/shell", "/latest"]), *LIVE)
        release.pagecut(*night)
        server.pages |= dict.fromkeys(stories, sites.stand_in()) | {"/app.js": Reply("", 503)}
        server.pages["/latest"] = sites.sitemap([server.url("/new")])
        release.pagecut(*night)
        assert rows_of(release.database, "SELECT count(*) FROM corpus")[1] == [(3,)]

        monkeypatch.setenv("PAGECUT_DATABASE_URL", release.database)
        server.pages["/new"] = sites.news("new")
        pagecut(*night, check=False)
    expected = {server.url(f"/{name}"): sites.body_of(name) for name in [*"abcde", "shell", "new"]}
    assert dict(today("SELECT url, text FROM corpus")) == expected


def test_its_keys_keep_their_meaning(release, tmp_path):
    again = [
        record("http://site2.example/11", article(11), "2025-01-01T00:00:00Z"),
        record("HTTP://SITE0.example:80/3", article(3), "2025-01-01T00:00:00Z"),
        record("http://mirror.example/a-copy", article(6).replace("<p>", "<p>Reprinted. ", 1)),
        with_snake_case("http://mirror.example/snake", " and one_more"),
    ]
    pagecut("run", write_warc(tmp_path / "again.warc", again), *OPTIONS)
    assert list(last_outcomes().values()) == ["skipped", "unchanged", "stored", "stored"]
    assert today("SELECT count(*) FROM left_out WHERE reason = 'near duplicate'") == [(2,)]


def test_forget_reaches_its_files(release):
    def stored():
        return b"".join(gzip.decompress(file.read_bytes()) for file in release.folder.glob("home/store/warc/*/*"))

    assert paragraphs("shell")[0].encode() in stored()
    pagecut("forget", release.server.url("/shell"))
    assert paragraphs("shell")[0].encode() not in stored() and paragraphs("steady")[0].encode() in stored()
    pagecut("reextract", "--selector", "rules")
    assert "failed" not in last_outcomes().values()


def test_its_model_scores_as_it_did(release):
    command = ("evaluate", "ours.truth.jsonl", "--reader", "markup", "--model", "ours.model", "--json")
    scores = json.loads(pagecut(*command, cwd=release.folder).stdout)
    assert scores == json.loads(release.pagecut(*command)) and scores["all"] > 0.99


def test_its_options_are_all_still_there(release):
    for command in ("run", "reextract", "export", "inspect", "evaluate", "train", "report", "forget", "sql"):
        old, new = release.pagecut(command, "--help"), pagecut(command, "--help").stdout
        assert set(re.findall(r"--[a-z][a-z-]+[a-z]\b(?!-)", old)) <= set(re.findall(r"--[a-z-]+", new))


def manual():
    pages = git("ls-tree", "--name-only", RELEASE, "README.md", "docs/").split()
    return "\n".join(git("show", f"{RELEASE}:{page}") for page in pages if page.endswith(".md"))


def test_the_commands_of_its_manual_still_work(release, postgres, tmp_path, monkeypatch):
    """The manual's sites, buckets and folders are replaced by this test's own."""
    write_warc(tmp_path / "data/crawls/a.warc", articles(2))
    (tmp_path / "urls.txt").write_text(release.server.url("/steady"))
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copy(release.folder / "crawl.warc.gz", tmp_path)
    shutil.copy(release.folder / "ours.model", tmp_path / "data/mine.model")
    for name in ("ours", "held-back"):
        shutil.copytree(release.folder / "ours", tmp_path / name)
        shutil.copy(release.folder / "ours.truth.jsonl", tmp_path / f"{name}.truth.jsonl")
    monkeypatch.setenv("PATH", f"{PAGECUT.parent}:{os.environ['PATH']}")
    monkeypatch.setenv("NEW_DATABASE_URL", postgres())
    monkeypatch.setenv("PAGECUT_ALLOW_PRIVATE", "true")
    monkeypatch.setenv("PAGECUT_HOST_DELAY", "0")

    def shell(command, **options):
        done = subprocess.run(["bash", "-c", command], cwd=tmp_path, capture_output=True, text=True, **options)
        assert done.returncode == 0, f"{command}\n{done.stdout[-3000:]}{done.stderr[-3000:]}"

    text = manual().replace("\\\n", " ").replace("/data/", f"{tmp_path}/data/")
    indented = re.findall(r"^    ((?:pagecut|pg_dump|pg_restore) .*)", text, re.MULTILINE)
    fenced = re.findall(r"^pagecut .*", "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)), re.MULTILINE)
    # `pagecut airflow` alone serves for ever, as in tests/dags; the shipped model takes minutes and the shared sets.
    commands = [line for line in indented + fenced if not re.match(r"pagecut (airflow *(#|$)|train \.\./shared)", line)]
    assert len(commands) == 25
    with s3_server() as s3:
        s3.put(str(tmp_path / "crawl.warc.gz"), "bucket/crawls/2024/05/crawl.warc.gz")
        shell("pagecut airflow dags reserialize")
        for command in commands:
            on_own_site = command.replace("https://example.org", release.server.url(""))
            shell(on_own_site.replace("example.com", "site1.example"))
    for statements in re.findall(r"```sql\n(.*?)```", text, re.DOTALL):
        shell("pagecut sql -", input=statements)
    shell("pagecut export --blocks -o pages.jsonl && pagecut export --blocks -o pages.parquet")
    for program in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        shell("python -", input=f"import duckdb, pandas\nhtml = {article(1)!r}\n{program}")

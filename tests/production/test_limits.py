"""Each limit of docs/limits.md from both sides, through the command, under a cap on memory and time."""

import base64
import gzip
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

from etl.records.layout import Layout
from etl.render import limits
from etl.store.files import Store
from etl.store.packing import unpack
from etl.web.html import MAX_DEPTH, MAX_TAGS
from etl.web.media import MAX_BODY_BYTES
from tests.render.helpers import png
from tests.support.commands import PAGECUT
from tests.support.pages import article, paragraphs, record, write_warc
from tests.support.server import Reply

pytestmark = pytest.mark.slow

CAP_BYTES, CAP_SECONDS = 3 * 2**30, 300
OUTCOMES = """
    SELECT status, split_part(coalesce(reason, ''), ':', 1), reader, strpos(text, %s) > 0
    FROM inputs LEFT JOIN captures USING (capture_id) LEFT JOIN pages USING (page_id) ORDER BY position
"""
RENDERED, READ_FROM_MARKUP = ("stored", "", "browser", True), ("stored", "", "markup", True)


def failed(reason):
    return "failed", reason, None, None


def capped_run(*arguments):
    deadline = time.monotonic() + CAP_SECONDS
    with psutil.Popen([PAGECUT, "run", *map(str, arguments), "--workers", "1"], stdout=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with suppress(psutil.Error):
                    assert sum(each.memory_info().rss for each in process.children(recursive=True)) < CAP_BYTES
                assert time.monotonic() < deadline
                time.sleep(0.1)
        finally:
            with suppress(psutil.Error):
                process.kill()
    assert process.returncode == 0


@pytest.fixture
def outcomes_of(query, tmp_path):
    """Of the given bodies; an ordinary page follows them in their chunk, and must be stored."""

    def run(*bodies, headers="", extra=(), options=()):
        records = [record(f"http://a.example/{n}", body, headers=headers) for n, body in enumerate(bodies)]
        capped_run(
            write_warc(tmp_path / "a.warc", [*records, record("http://b.example/", article(1)), *extra]), *options
        )
        *outcomes, neighbour = query(OUTCOMES, paragraphs(1)[1])
        assert neighbour == RENDERED
        return outcomes

    return run


def of_size(size):
    return article(1, head=f"<!--{'x' * (size - len(article(1)) - 7)}-->").encode()


def ending_in(markup):
    return article(1).replace("</body>", f"{markup}</body>")


def nested(depth):
    """The paragraphs lie at this depth, counting from <html>."""
    return article(1).replace("<main>", "<div>" * (depth - 5) + "<main>")


def test_page_bytes(outcomes_of):
    assert outcomes_of(of_size(MAX_BODY_BYTES), of_size(MAX_BODY_BYTES + 1)) == [RENDERED, failed("too large")]


def test_decompressed_bytes(outcomes_of):
    bodies = [gzip.compress(of_size(size)) for size in (MAX_BODY_BYTES, MAX_BODY_BYTES + 1)]
    bomb = gzip.compress(b" " * 2**26) * 200
    outcomes = outcomes_of(bodies[0], bodies[0], bodies[1], bomb, headers="Content-Encoding: gzip\r\n")
    assert outcomes == [RENDERED, RENDERED, failed("too large"), failed("too large")]


def test_nodes_in_the_browser(outcomes_of):
    bodies = [ending_in("<div><b>x</b></div>" * ((limits.MAX_BROWSER_NODES + step) // 3)) for step in (-100, 100)]
    assert [outcome[:3] for outcome in outcomes_of(*bodies)] == [RENDERED[:3], READ_FROM_MARKUP[:3]]


def test_tags(outcomes_of):
    bodies = [ending_in("<table>" + "<tr><td>x</td></tr>" * ((MAX_TAGS + step) // 4)) for step in (-100, 100)]
    assert [outcome[:3] for outcome in outcomes_of(*bodies)] == [READ_FROM_MARKUP[:3], failed("too large")[:3]]


def test_depth(outcomes_of):
    depths = limits.MAX_BROWSER_DEPTH, limits.MAX_BROWSER_DEPTH + 1, MAX_DEPTH, MAX_DEPTH + 1
    assert outcomes_of(*map(nested, depths)) == [RENDERED, READ_FROM_MARKUP, READ_FROM_MARKUP, failed("too deep")]


def test_page_height(outcomes_of, query):
    heights = limits.MAX_PICTURE_HEIGHT - 2000, 5_000_000
    image = f'<img src="data:image/png;base64,{base64.b64encode(png(200, 50)).decode()}">'
    bodies = [
        ending_in(f'{image}<div style="height: {height}px"></div><p>The end of the page.</p>') for height in heights
    ]
    assert outcomes_of(*bodies, options=["--ocr", "on"]) == [RENDERED, RENDERED]
    tops = query("SELECT y + height FROM blocks WHERE text LIKE '%The end of the page.%' ORDER BY 1")
    assert [top > height for (top,), height in zip(tops, heights, strict=True)] == [True, True]
    [(file,)] = query("SELECT DISTINCT layout_file FROM captures")
    assert [len(unpack(item.content, Layout).picture) for item in Store().read_records(file)] == [16, 16, 0]


def test_resources(outcomes_of, query):
    counts = limits.MAX_RESOURCES, limits.MAX_RESOURCES + 7
    sheets = [record(f"http://a.example/{n}.css", f".c{n} {{}}", content_type="text/css") for n in range(counts[1])]
    bodies = [article(1, head="".join(f"<link rel=stylesheet href={n}.css>" for n in range(count))) for count in counts]
    assert outcomes_of(*bodies, extra=sheets) == [RENDERED, RENDERED]
    assert query("SELECT missing_resources FROM pages WHERE host = 'a.example' ORDER BY url") == [(0,), (7,)]


def test_seconds_of_a_script(outcomes_of, query):
    def shell(work):
        return f"<div id=app></div><script>{work}; app.innerHTML = {article(1)!r}</script>"

    outcomes = outcomes_of(shell("for (let n = 0; n < 1e8; n++);"), shell("for (;;);"))
    assert [outcome[0] for outcome in outcomes] == ["stored", "empty"]
    assert query("SELECT split_part(fallback_reason, ':', 1) FROM pages WHERE text = ''") == [("scripts",)]


def test_seconds_and_bytes_of_a_response(query, server):
    def after(seconds):
        time.sleep(seconds)
        yield article(1).encode()

    server.pages = {
        "/slow": lambda _: Reply(after(2)),
        "/too-slow": lambda _: Reply(after(30)),
        "/large": of_size(MAX_BODY_BYTES),
        "/too-large": of_size(MAX_BODY_BYTES + 1),
    }
    capped_run(*map(server.url, server.pages), "--allow-private", "--host-delay", 0, "--fetch-timeout", 10)
    assert query(OUTCOMES, paragraphs(1)[1]) == [RENDERED, failed("timeout"), RENDERED, failed("too large")]

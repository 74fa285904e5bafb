"""The fast path puts text where ordinary navigation does."""

from contextlib import closing
from itertools import islice
from pathlib import Path

import pytest

from etl.runners.single_page import captures_of
from tests.render.helpers import page, png
from tests.render.navigation import Navigator, compare
from tests.support.shared import SHARED, needs_shared

FONT = Path("/usr/share/fonts/truetype/liberation/LiberationMono-Regular.ttf")
WORDS = "Words that wrap over several lines of a narrow column. " * 6
FILES = {
    "/css/site.css": """@import "grid.css"; @font-face { font-family: Own; src: url(own.eot); src: url(own.ttf) }
    h1, .own { font-family: Own, serif } nav li { display: inline-block; padding: 1em } nav li ul { display: none }
    li:first-child a::before { content: "» " } @media (max-width: 600px) { main { display: none } }""",
    "/css/grid.css": "main { display: grid; grid-template-columns: 2fr 1fr; gap: 2em } main img { max-width: 100% }",
    "/css/own.ttf": FONT.read_bytes() if FONT.exists() else None,
    "/wide.png": png(2000, 500),
    "/small.png": png(90, 120),
}
BODY = f"""<link rel=stylesheet href=css/site.css><nav><ul><li><a href=/>Home</a><li>News<ul><li>Hidden</ul></ul></nav>
<h1>A headline in its own font</h1><main><article><img src=wide.png><p><img src=small.png align=left hspace=9>{WORDS}
<iframe src=x></iframe><video width=320 height=180></video>After the players<p class=own>{WORDS}<p lang=zh>中文段落。
<table border=1 cellpadding=5 width=80%><tr><th colspan=2>Head<tr><td align=right>One<td><font size=5>Two</table>
</article><aside><input value=Search><button>Go</button><select><option>Choice</select>{WORDS}</aside></main>End"""


@pytest.fixture(scope="module")
def navigator():
    with closing(Navigator()) as started:
        yield started


@pytest.mark.parametrize("doctype", ["<!doctype html>", ""], ids=["standards", "quirks"])
def test_own_page(render, navigator, doctype):
    capture = page(doctype + BODY, FILES)
    texts, shown, near, wrongly_shown, clipped = compare(render(capture), navigator.texts(capture))
    assert (texts - shown, near, wrongly_shown, clipped) == (2, shown, 0, 0)


@needs_shared
def test_styled_manuals(render, navigator):
    captures = islice(captures_of(str(SHARED / "corpus/styled.warc.gz")), 0, None, 8)
    _, shown, near, wrongly_shown, _ = sum(compare(render(each), navigator.texts(each)) for _, each in captures)
    assert near >= 0.99 * shown > 1000
    assert wrongly_shown == 0

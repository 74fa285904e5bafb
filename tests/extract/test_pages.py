"""Each folder of tests/pages has a page, and the exact text and Markdown that it must give under both readers."""

import json
from pathlib import Path

import pytest

from etl import extract_page
from tests.extract.helpers import URL, document
from tests.support.pages import paragraphs

PAGES = Path(__file__).parents[1] / "pages"
FOLDERS = sorted(page.parent for page in PAGES.glob("*/page.html"))
HIDDEN_BY_CSS = ("hidden-copy", "hidden-message")  # which only the browser applies


def expected(folder, suffix):
    return (folder / f"expected.{suffix}").read_text(encoding="utf-8").removesuffix("\n")


@pytest.mark.parametrize(
    ("name", "reader"),
    [(folder.name, "browser") for folder in FOLDERS]
    + [(folder.name, "markup") for folder in FOLDERS if folder.name not in HIDDEN_BY_CSS],
)
def test_page(name, reader):
    folder = PAGES / name
    result = extract_page((folder / "page.html").read_bytes(), URL, reader=reader)
    assert (result.reader, result.text, result.markdown) == (reader, expected(folder, "txt"), expected(folder, "md"))


@pytest.mark.parametrize("file", sorted(PAGES.glob("*/metadata.json")), ids=lambda file: file.parent.name)
@pytest.mark.parametrize("reader", ["markup", "browser"])
def test_metadata_of_page(file, reader):
    result = extract_page(file.with_name("page.html").read_bytes(), URL, reader=reader)
    wanted = json.loads(file.read_text(encoding="utf-8"))
    values = {name: getattr(result, name) for name in wanted}
    assert {name: value and str(value) for name, value in values.items()} == wanted


@pytest.mark.parametrize("label", ["meta", "nowhere", "after 20 KB"])
@pytest.mark.parametrize(
    ("name", "codec", "declared"),
    [("short-chinese", "gbk", "gb2312"), ("big5", "big5", "big5"), ("ruby", "shift_jis", "Shift_JIS")],
)
def test_legacy_encodings(name, codec, declared, label):
    head = {"meta": f'<meta charset="{declared}">', "nowhere": "", "after 20 KB": f"<!--{'x' * 20_000}-->"}[label]
    html = (PAGES / name / "page.html").read_text(encoding="utf-8").replace('<meta charset="utf-8">', head)
    assert document(html.encode(codec, "xmlcharrefreplace")).text == expected(PAGES / name, "txt")


def test_a_result_does_not_depend_on_the_pages_before_it():
    pages = [(folder / "page.html").read_bytes() for folder in FOLDERS]
    assert [document(page) for page in pages] == [document(page) for page in reversed(pages)][::-1]


@pytest.mark.parametrize("depth", [20, 100, 3000])
def test_wrappers_change_nothing(depth):
    folder = PAGES / "three-wrappers"
    html = (folder / "page.html").read_text(encoding="utf-8")
    wrapped = html.replace("<main>", "<div>" * depth + "<main>").replace("</main>", "</main>" + "</div>" * depth)
    assert document(wrapped).text == expected(folder, "txt")


@pytest.mark.parametrize("reader", ["markup", "browser"])
def test_a_page_with_no_body_gives_no_text_and_not_its_menus(reader):
    html = (PAGES / "false-date/page.html").read_text(encoding="utf-8")
    frame = html[: html.index("<article>")] + html[html.index("</main>") :]
    result = extract_page(frame, URL, reader=reader)
    assert (result.text, result.markdown, result.confidence) == ("", "", 0)
    assert {"navigation", "footer"} <= {block.role for block in result.blocks}


@pytest.mark.parametrize("reader", ["markup", "browser"])
@pytest.mark.parametrize("notice", ["Closed today.", "The tide turns twice a day", "本日休業"])
@pytest.mark.parametrize(
    "frame",
    [
        "{}",
        "<nav><a href=/>Home</a></nav><h1>Notice</h1><p>{}</p><footer>© 2024 The Courier</footer>",
        "<body class=has-sidebar><div class=menu><a href=/>Home</a></div><div>{}</div><div id=footer>Privacy</div>",
    ],
)
def test_a_body_of_a_few_words_is_not_taken_for_none(frame, notice, reader):
    assert extract_page(frame.format(notice), URL, reader=reader).text == notice


def test_a_very_long_page_keeps_every_paragraph():
    prose = [paragraph for seed in range(1100) for paragraph in paragraphs(seed)]
    assert document(f"<main><h1>Manual</h1><p>{'<p>'.join(prose)}</main>").text.endswith("\n\n".join(prose))

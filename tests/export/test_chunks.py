import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from pyarrow import parquet

from etl.export.passages import passages_of_body
from tests.extract.helpers import everything
from tests.nights.conftest import command
from tests.support.pages import articles, paragraphs, record, write_warc


def passages(html, words=300):
    page = everything(html)
    headings = [{"text": each.text, "anchor": each.anchor} for each in page.headings]
    return list(passages_of_body("key", page.text, page.markdown, headings, words))


def prose(seed, count):
    return "".join(f"<p>{each}</p>" for each in paragraphs(seed, count))


def test_passages_are_cut_at_headings_and_know_where_they_are():
    code = "<pre># no heading\n\n# nor this</pre>"
    html = f'<h1 id="t">Tides</h1>{prose(1, 1)}<h2 id="a">A*</h2><h3 id="b">B</h3>{code}<h2>C</h2>{prose(2, 14)}'
    found = passages(html)
    places = [(each.headings, each.anchor) for each in found]
    assert places == [(["Tides"], "t"), (["Tides", "A*", "B"], "b"), *[(["Tides", "C"], "t")] * 3]
    assert "\n\n".join(each.text for each in found) == everything(html).text
    assert all(225 <= each.word_count <= 360 for each in found[2:-1])


def test_an_edit_leaves_most_ids_as_they_were():
    before, after = (passages(f"<h1>Long</h1>{extra}{prose(1, 200)}") for extra in ("", prose(2, 2)))
    assert len({each.chunk_id for each in before} - {each.chunk_id for each in after}) < len(before) / 4
    twice = passages(f"<h2>Note</h2>{prose(1, 1)}" * 2)
    assert len({each.chunk_id for each in twice}) == 2


@pytest.mark.parametrize(
    ("html", "token"),
    [
        ("<pre>" + "one two\n\n" * 100 + "</pre>", "fence"),
        ("<table><tr><th>a<th>b" + "<tr><td>one<td>two" * 100 + "</table>", "table_open"),
        ("<ul>" + "<li>one<ul><li>two</ul>" * 100 + "</ul>", "bullet_list_open"),
        ("<p>" + "One <code>two. &lt;img src=x&gt;</code>. " * 45, "paragraph_open"),
    ],
    ids=["code", "table", "list", "prose"],
)
def test_only_what_is_too_large_is_split_and_each_piece_is_whole(html, token):
    assert len(passages(html, 160)) == 1
    pieces = passages(html, 50)
    assert len(pieces) >= 4
    for piece in pieces:
        parser = MarkdownIt().enable("table")
        assert [each.type for each in parser.parse(piece.markdown) if each.level == 0 and each.nesting >= 0] == [token]
        assert "<img" not in parser.render(piece.markdown)
        assert piece.word_count <= 60


_PARTS = [
    "<h2>",
    "<h3>",
    "<p>",
    "<pre>",
    "</pre>",
    "<ul><li>",
    "<li>",
    "</ul>",
    "<blockquote>",
    "<table><tr><td>",
    "<td>",
]
_PARTS += ["<tr><td>", "</table>", "</h2>", "\n\n", "```", "# ", "one two three. " * 4, "潮汐" * 9, "<br>", "<b>"]


@given(st.lists(st.sampled_from(_PARTS), max_size=30).map("".join))
def test_no_word_of_any_body_is_lost(html):
    found = passages(html, 10)
    letters = iter("".join(each.text for each in found))
    assert all(letter in letters for letter in "".join(everything(html).text.split()))
    assert len({each.chunk_id for each in found}) == len(found)


def exported(*options):
    return [json.loads(line) for line in command("export", *options)[0].splitlines()]


def test_an_index_stays_in_step_by_since(database, tmp_path):
    def page(second):
        return f'<title>Tides</title><main><h1>Tides</h1>{prose(1, 3)}<h2 id="b">More</h2>{prose(second, 3)}</main>'

    command("run", write_warc(tmp_path / "1.warc", [record("http://a.example/", page(2)), *articles(2)]))
    before = exported("--corpus", "--chunks", "--host", "a.example")
    command("run", write_warc(tmp_path / "2.warc", [record("http://a.example/", page(3), "2024-06-01T00:00:00Z")]))
    command("forget", "site0.example")
    *after, removed = exported("--corpus", "--chunks", "--since", 1)
    assert [(row["anchor"], row["headings"]) for row in after] == [(None, ["Tides"]), ("b", ["Tides", "More"])]
    assert [old["chunk_id"] == new["chunk_id"] for old, new in zip(before, after, strict=True)] == [True, False]
    assert removed.keys() == {"change", "url_key"}


def test_shards_replace_the_earlier_ones_and_leave_other_files(database, tmp_path):
    command("run", write_warc(tmp_path / "1.warc", articles(9)))
    folder = tmp_path / "out"
    command("export", "--chunks", "-o", f"{folder}/", "--shard-mb", 0.008)
    assert len(list(folder.iterdir())) > 2
    assert parquet.read_table(folder)["chunk_id"].to_pylist() == [row["chunk_id"] for row in exported("--chunks")]
    (folder / "README.md").write_text("Mine")
    command("export", "-o", f"file://{folder}", "--format", "jsonl")
    assert sorted(file.name for file in folder.iterdir()) == ["README.md", "pagecut-00000.jsonl.gz"]
    assert len(gzip.decompress((folder / "pagecut-00000.jsonl.gz").read_bytes()).splitlines()) == 9

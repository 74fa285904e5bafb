"""What both readers must give."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from etl.errors import PageError
from etl.records.layout import BOLD, HIDDEN, PREFORMATTED, Layout
from etl.render import limits
from etl.render.markup import read_markup
from etl.store.packing import pack, unpack
from etl.web.html import MAX_DEPTH
from tests.render.helpers import element, page, shown, text_of


@pytest.fixture(params=["browser", "markup"])
def read(request, render):
    def by_browser(html):
        layout = render(page(html))
        assert layout.fallback_reason is None
        return layout

    return by_browser if request.param == "browser" else lambda html: read_markup(html, "https://site.example/")


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>one <b>two</b> <i>three</i><p>four<br>five<br> <br>six", "one two three|four/five|six"),
        ("<pre>\n<b>if</b> <b>x</b>:\n<span>  </span><b>y</b></pre>", "if x:\n  y"),
        ("<pre><span>  </span><b>indented</b></pre>", "  indented"),
        ("<table><tr><td><p>a <font>b <i>c<nobr> d<td>e<p>f</table>", "a b c d|e|f"),
        ("<ul><li style=display:inline>a<li style=display:inline>b</ul>", "a|b"),
        ("<p><span style=float:left>O</span>nce <img style=float:right width=9 height=9>more", "Once more"),
        ("<p>a<script>1</script><style>b{}</style><template>c</template><!-- d -->e", "ae"),
        ("<p>a\0b\ud800c&#xd800;", "abc\ufffd"),
        ("\ufeff<!doctype html><title>t</title><p>a", "a"),
        ('<?xml version="1.0"?><html><head><title/><script src="a"/></head><body><p>a<a id="x"/>b</p>', "ab"),
        ("<frameset><frame src=a><noframes>No frames</noframes></frameset>", "No frames"),
        ('<p>a <x"y a"b=1>b</x"y> <fb:like>c</fb:like>', "a b c"),
        ("<div>" * 300 + "deep", "deep"),
        ("", ""),
    ],
)
def test_text_and_breaks(read, html, text):
    layout = read(html)
    assert text_of(unpack(pack(layout), Layout)) == text


SHADOW = """<x-card><template shadowrootmode=open><h2><slot name=title>Fallback</slot></h2><x-box><template
shadowrootmode=open><p>Box <slot></slot></p></template><slot></slot></x-box><slot name=empty>Default</slot></template
><b slot=title>Title</b>body<i id=lost slot=nowhere>Unslotted</i></x-card>"""


def test_shadow_roots_and_slots_are_flattened(read):
    layout = read(SHADOW)
    assert text_of(layout) == "Title|Box body|DefaultUnslotted"
    assert layout.flags[element(layout, "lost")] & HIDDEN
    assert layout.geometry is None or shown(layout) == ["Title", "Box", "body", "Default"]


def test_flags_pass_down(read):
    layout = read(
        "<body hidden><h1><span id=a>a</span></h1><pre><span id=b>b</span></pre><div hidden><p id=c>c</p></div>"
        "<details><summary id=d>d</summary><p id=e>e</p></details>"
    )
    found = [layout.flags[element(layout, name)] & (BOLD | PREFORMATTED | HIDDEN) for name in "abcde"]
    assert found == [BOLD, PREFORMATTED, HIDDEN, 0, HIDDEN]


def test_the_head(read):
    layout = read(
        '<base href="/docs/"><title> A\n title </title><meta property=OG:Title content=x><link rel=Canonical href=/c>'
        '<body><svg><title>Icon</title></svg><script type="application/ld+json">{}</script>'
    )
    head = layout.head
    assert (layout.url, head.title, head.json_ld) == ("https://site.example/docs/", "A title", ["{}"])
    assert (head.metas, head.links) == ([("og:title", "x")], [("canonical", "/c")])


_TAGS = "a b br button details div font form h1 img li math noscript object option p pre select svg table td tr video"
_SOUP = st.lists(
    st.sampled_from([f"<{slash}{tag}>" for tag in _TAGS.split() for slash in ("", "/")])
    | st.sampled_from(["word", " ", "\n", "字", "<p hidden>", "<iframe></iframe>", "<!-- -->"]),
    max_size=40,
).map("".join)


@settings(max_examples=120)
@given(_SOUP)
def test_tag_soup_loses_no_text_and_is_one_tree_to_both(render, html):
    by_browser, by_markup = render(page(html)), read_markup(html, "")
    assert by_browser.reader == "browser"
    for layout in (by_browser, by_markup):
        assert "".join("".join(layout.texts).split()) == "".join(LexborHTMLParser(html).root.text().split())
    for column in ("tags", "parents", "ends", "first_texts", "text_ends", "text_parents"):
        assert list(getattr(by_browser, column)) == list(getattr(by_markup, column))
    hidden = by_browser.flags & HIDDEN != 0
    assert hidden[1:][hidden[by_browser.parents[1:]]].all()
    assert np.isnan(by_browser.geometry.text_boxes[hidden[by_browser.text_parents]]).all()


@pytest.mark.parametrize(
    ("html", "reason"),
    [
        ("<table>" + "<tr><td>1" * 1_000_000, "too large"),
        ("<div>" * 100_000, "too deep"),
        ("<div></span>" * 100_000, "too deep"),
        ("<div>" * (MAX_DEPTH - 1), "too deep"),
    ],
    ids=["rows", "nested", "stray end tags", "just too deep"],
)
def test_a_page_past_a_limit_is_refused(read, html, reason):
    with pytest.raises(PageError, match=reason):
        read(html)


def test_many_unclosed_tags_that_do_not_nest_are_read():
    assert len(read_markup("<table>" + "<tr><td><font>1" * 12_000, "").texts) == 12_000


@pytest.mark.parametrize(
    ("html", "reader"),
    [
        ("<div>" * (limits.MAX_BROWSER_DEPTH - 2), "browser"),
        ("<div>" * (limits.MAX_BROWSER_DEPTH - 1), "markup"),
        ("<div>" * (MAX_DEPTH - 2), "markup"),
        ("<p>a" * (limits.MAX_BROWSER_NODES // 2) + "<p>", "markup"),
    ],
    ids=["deepest", "too deep", "deepest of all", "too many"],
)
def test_markup_takes_a_page_past_the_browsers_limits(render, html, reader):
    layout = render(page(html + "end"))
    assert (layout.reader, layout.texts[-1], layout.fallback_reason is None) == (reader, "end", reader == "browser")

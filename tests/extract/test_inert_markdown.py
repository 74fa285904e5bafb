"""Whatever a page's text says, a CommonMark parser finds in the Markdown no HTML, link or image that the page lacks."""

from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.extract.helpers import everything

PARSERS = [MarkdownIt("commonmark"), MarkdownIt("commonmark").enable(["table", "strikethrough"])]
LINKS = ["https://a.example/own", "https://a.example/?a&copy;b"]
PICTURE = "https://a.example/own.png"
PAYLOADS = ["<img src=x>", "![i](https://b.example/)", "[l](//b.example)", "<https://b.example/>", "x@b.example>"]
FRAGMENTS = [*"`!<>[]()\\|*_$&: \n\u200b\xad\ufeff\u2003", "``", "```", "![", "]:", "](https://b.example/)", "word"]
WRAPPERS = [
    *(f"<{tag}>{{}}</{tag}>" for tag in ("code", "kbd", "b", "i", "span", "p", "h2", "li", "blockquote", "pre")),
    *(f'<a href="{escape(href)}">{{}}</a>' for href in [*LINKS, "mailto:x@a.example", "javascript:go()"]),
    "<span hidden>{}</span>",
    "{}<br>",
    *(f"<{tag}>{{}}</{tag}>" for tag in ("del", "sup", "dt", "dd", "summary")),
    '<div class="note">{}</div>',
    '<div style="white-space: pre-wrap">{}</div>',
    '<ol start="10"><li><input type="checkbox">{}</ol>',
    "<li>a<pre>{}&#13;&#13;&lt;img src=x&gt;</pre></li>",
    "<table><tr><th>a<th>b<tr><td>{}<td>c</table>",
]

TEXTS = st.lists(st.sampled_from(PAYLOADS + FRAGMENTS), min_size=1, max_size=3).map("".join).map(escape)
FORMULAS = TEXTS.map('<math alttext="{}"><mi>x</mi></math>'.format)
MARKUP = st.recursive(
    TEXTS | TEXTS.map("<code>{}</code>".format) | FORMULAS,
    lambda inner: st.builds(str.format, st.sampled_from(WRAPPERS), st.lists(inner, max_size=3).map("".join)),
    max_leaves=6,
)


def assert_inert(markdown, pictures=frozenset()):
    for parser in PARSERS:
        blocks = parser.parse(markdown, environment := {})
        tokens = [token for block in blocks for token in (block, *(block.children or ()))]
        assert not {token.type for token in tokens} & {"html_block", "html_inline"}, markdown
        assert {token.attrs["src"] for token in tokens if token.type == "image"} <= pictures, markdown
        assert {token.attrs["href"] for token in tokens if token.type == "link_open"} <= set(LINKS), markdown
        assert not environment.get("references"), markdown


@settings(max_examples=500)
@given(st.lists(MARKUP, min_size=2, max_size=4).map("".join))
def test_no_markup_becomes_live(html):
    assert_inert(everything(f"<body>{html}").markdown)


@settings(max_examples=150)
@given(MARKUP, TEXTS, MARKUP, TEXTS)
def test_a_picture_and_a_title_bring_nothing_else_to_life(before, alt, after, title):
    result = everything(f'<title>{title}</title><body><p>a{before}<img src="{PICTURE}" alt="{alt}">{after}')
    assert_inert(result.markdown, pictures={PICTURE})
    assert result.text.count("\n\n") == result.markdown.count("\n\n")


@pytest.mark.parametrize(
    "html",
    [
        '<code>a``b<a href="mailto:office@a.example">&lt;img src=x&gt;</a></code>',
        "<code>``</code>\u200b<code>&lt;img src=x&gt;</code>",
        "<code>``</code><span hidden>tip</span><code>&lt;img src=x&gt;</code>",
        "<code>`\xad`&lt;img src=x&gt;</code>",
        f'Look!\u200b<a href="{LINKS[0]}">here</a>',
        f'<a href="{LINKS[0]}"><math alttext="!["><mi>x</mi></math></a>',
        f'<a href="{LINKS[0]}"><code>a]: b</code></a>',
        f'<a href="{escape(LINKS[1])}">entity</a>',
        '<math alttext="a<"><mi>x</mi></math>x@b.example&gt;',
        '<math alttext="[a]\u200b(https://b.example/)"><mi>x</mi></math>',
    ],
)
def test_what_touches_stays_text(html):
    assert_inert(everything(f"<p>{html}").markdown)

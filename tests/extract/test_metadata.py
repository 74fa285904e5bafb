import json
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from etl.extract.metadata.dates import first_date
from etl.extract.metadata.published import parse_date
from tests.extract.helpers import PROSE, document


def story(head="", byline="", **options):
    return document(
        f"<title>Bridge reopens | Post</title>{head}<article><h1>Bridge reopens</h1>{byline}{PROSE}</article>",
        **options,
    )


def linked(value):
    return f'<script type="application/ld+json">{json.dumps(value)}</script>'


def test_what_the_page_does_not_state_is_none():
    result = document(f"{PROSE}<footer>© 2021 The Post</footer>")
    assert (result.title, result.author, result.published) == (None, None, None)
    empty = document("")
    assert (empty.text, empty.language, empty.page_type, empty.confidence, empty.blocks) == ("", None, None, 0, [])


@pytest.mark.parametrize(
    ("html", "title"),
    [
        (
            "<title>Bridge reopens - The Post</title><h1><a href=/>Post</a></h1><h2>Bridge reopens</h2>",
            "Bridge reopens",
        ),
        ("<title>Bridge reopens | The Post</title>", "Bridge reopens"),
        ("<title>Rome - a short history</title>", "Rome - a short history"),
        ("<title>大桥重新开放_新闻网</title>", "大桥重新开放"),
    ],
)
def test_title(html, title):
    assert document(html + PROSE).title == title


@pytest.mark.parametrize(
    ("head", "byline", "author"),
    [
        (
            linked({"@graph": [{"@type": "Article", "author": {"@id": "#a"}}, {"@id": "#a", "name": "Ada Roe"}]}),
            "",
            "Ada Roe",
        ),
        (linked({"@type": "NewsArticle", "author": [{"name": "Ada Roe"}, "Bo Li"]}), "", "Ada Roe, Bo Li"),
        ('<meta name="author" content="Ada Roe">', "", "Ada Roe"),
        ('<meta property="article:author" content="https://social.example/ada">', "", None),
        ("", "<p>By Ada Roe on March 3, 2021</p>", "Ada Roe"),
        ("", "<p>2021年3月3日 作者：李波 来源：本站</p>", "李波"),
        ("", '<span class="author-name">Ada Roe</span>', "Ada Roe"),
        ("", "<p>By the way, it rained</p>", None),
    ],
)
def test_author(head, byline, author):
    assert story(head, byline).author == author


@pytest.mark.parametrize(
    ("head", "byline"),
    [
        (linked({"@type": "Article", "datePublished": "2021-03-04T23:30:00-08:00", "dateModified": "2022-01-01"}), ""),
        ('<meta property="article:published_time" content="2021-03-04">', ""),
        ("", '<time datetime="2021-03-04">yesterday</time>'),
        ("", "<p>Updated 1 May 2022</p><p>Published March 4th, 2021</p>"),
        ("", "<p>4. März 2021</p>"),
        ("", "<p>4 марта 2021</p>"),
        ("", "<p>2021年3月4日 10:00</p>"),
        ("", "<p>04.03.2021</p>"),
    ],
)
def test_published(head, byline):
    assert story(head, byline).published == date(2021, 3, 4)


def test_a_date_in_the_address_counts_and_an_impossible_one_does_not():
    assert story(url="https://news.example/2021/03/04/bridge").published == date(2021, 3, 4)
    assert first_date("30 February 2021") is None


def test_the_text_overrules_a_template_language_unless_it_is_too_short_to_tell():
    german = "<p>Die alte Drehbrücke wurde am Dienstag wieder geöffnet.</p>" * 3
    assert document(f'<html lang="en-US">{german}').language == "de"
    assert document('<html lang="pt-BR"><p>Olá</p>').language == "pt"


KEYS = st.sampled_from(
    ["@type", "@id", "@graph", "author", "name", "headline", "datePublished", "articleBody", "review"]
)
LEAVES = st.none() | st.integers() | st.sampled_from(["Article", "Product", "\ud800", "\0", ""])


@given(
    st.recursive(
        LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3), max_leaves=10
    )
)
def test_any_json_ld_is_harmless(value):
    result = story(linked(value) + linked({"@type": "Article", "author": value, "datePublished": value}))
    assert result.title == "Bridge reopens"
    assert b"\0" not in (result.author or "").encode()

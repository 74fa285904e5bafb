import json
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from etl import extract_page
from etl.extract.metadata.dates import first_date
from etl.extract.metadata.published import parse_date
from tests.extract.helpers import PROSE, document, everything
from tests.support.pages import paragraphs

ALL_BUT_TDM = ["noai", "noarchive", "noindex"]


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
        ("<title>Tidy</title><main><aside><h1>Tidy</h1></aside><h1><a href=#top>Install</a></h1>", "Install"),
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
        ("", "<p>Sorted 30 by weight</p>", None),
        ("", "<p>March 3, 2021 by jdoe</p>", "jdoe"),
        ("", '<p class="byline">Published 03/04/2020</p>', None),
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


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Tuesday, 12th of March 2024", "en"),
        ("03/12/2024", "en"),
        ("12/03/2024", "en-GB"),
        ("12/03/2024", "pt_BR"),
        ("12/03/2024", None),
        ("12 de março de 2024", "pt"),
        ("12. maaliskuuta 2024", "fi"),
        ("2024. március 12.", "hu"),
        ("12 MART 2024", "tr"),
        ("ngày 12 tháng 3 năm 2024", "vi"),
        ("12 मार्च 2024", "hi"),
        ("১২ মার্চ ২০২৪", "bn"),
        ("12 มี.ค. 2567", "th"),
        ("12 มีนาคม พ.ศ. 2567", "th"),
        ("12/03/2567", "th"),
        ("الثلاثاء ١٢ آذار ٢٠٢٤", "ar"),
        ("2 رمضان 1445 هـ", "ar"),
        ("۲۲ اسفند ۱۴۰۲", "fa"),
        ("۱۴۰۲/۱۲/۲۲", "fa"),
        ("令和6年3月12日", "ja"),
        ("民國113年3月12日", "zh"),
        ("March 12, 2024", "no such language"),
    ],
)
def test_dates_in_other_languages_and_calendars(text, language):
    assert parse_date(text, language) == date(2024, 3, 12)


@pytest.mark.parametrize(
    "text",
    ["Top 10 Novels 2023", "5 one 2021", "March 2024", "12 March 1402", "1402/12/22", "12/03/2567", "3 days ago"],
)
def test_what_only_looks_like_a_date(text):
    assert parse_date(text, "en") is None


@given(
    st.lists(st.sampled_from([*"0139 /.-年月٣²", "1499", "1300", "2567", "2024", "31", "رجب", "اسفند", "May", "令和"])),
    st.sampled_from([None, "", "en", "ar", "fa", "th", "x-"]),
)
def test_any_text_gives_a_recent_date_or_none(parts, language):
    found = parse_date("".join(parts), language)
    assert found is None or 1880 < found.year < 3100


@pytest.mark.parametrize(
    ("root", "host", "month"),
    [("en", "news.example", 3), ("en-AU", "news.example", 4), ("en-US", "news.example.co.uk", 4)],
)
def test_the_region_settles_the_order_of_day_and_month(root, host, month):
    page = story(f"<html lang={root}>", "<p>03/04/2020</p>", url=f"https://{host}/story")
    assert page.published.month == month


@pytest.mark.parametrize(
    ("head", "byline"),
    [
        (linked({"@type": "Article", "datePublished": "2021-03-04", "dateModified": "2022-05-01"}), ""),
        ("", "<p>Published 4 March 2021, updated 1 May 2022</p>"),
        ("<p id=footer-info-lastmod>Diese Seite wurde zuletzt am 1. Mai 2022 bearbeitet.</p>", "<p>4.3.2021</p>"),
    ],
)
def test_modified(head, byline):
    page = story(head, byline)
    assert (page.published, page.modified) == (date(2021, 3, 4), date(2022, 5, 1))


def test_a_byline_may_be_a_row_of_labels_below_the_post():
    labels = ["Posted", "March 4, 2021", "in", "<a rel=tag href=/boats>Boats</a>", "by", "Ada Roe"]
    footer = "".join(f"<div>{label}</div>" for label in labels)
    page = document(f"<article><h1>Bridge reopens</h1>{PROSE}</article><footer>{footer}</footer>")
    assert (page.author, page.published, page.tags) == ("Ada Roe", date(2021, 3, 4), ["Boats"])


@pytest.mark.parametrize(("tag", "count"), [("div", 3), ("article", 1)])
def test_a_listing_does_not_take_the_metadata_of_its_entries(tag, count):
    meta = "<p>By Ada Roe on <time datetime=2021-03-04>March 4, 2021</time> <a rel=tag href=/boats>Boats</a></p>"
    entries = "".join(f"<{tag}><h2><a href=/{n}>Story {n}</a></h2>{meta}{PROSE}</{tag}>" for n in range(count))
    page = document(f"<title>Harbour | Post</title><h1>Category: Harbour</h1>{entries}")
    assert (page.author, page.published, page.tags) == (None, None, [])


def test_the_date_of_a_source_is_not_the_pages():
    page = everything(f"<h1>Bridge</h1>{PROSE}<ol><li>Port authority, annual report, 12 March 1998.</ol>")
    assert page.published is None


@pytest.mark.parametrize(
    "post", ["The office is closed on Monday.", f"The office is closed on Monday, {'and so ' * 4}on."]
)
def test_a_short_post_is_not_drowned_by_its_comments(post):
    replies = "".join(
        f"<li class=comment><div class=comment-author>Reader {n}</div><p>{text}</p><a href=/r>Reply</a></li>"
        for n, text in enumerate(paragraphs(1))
    )
    entry = f"<article><h1>Closed on Monday</h1><div class=entry-content><p>{post}</p></div></article>"
    page = document(f"<title>Closed on Monday</title>{entry}<div id=comments><ol>{replies}</ol></div>")
    assert (page.text, page.page_type) == (post, "article")


@pytest.mark.parametrize(
    ("head", "field", "value"),
    [
        ("<meta name=description content=' A  bridge'>", "description", "A bridge"),
        (linked({"@type": "Article", "description": "A bridge"}), "description", "A bridge"),
        ("<link rel=Canonical href=/bridge>", "canonical_url", "https://news.example/bridge"),
        ("<link rel=canonical href=//ann:pw@b.example/x>", "canonical_url", "https://b.example/x"),
        ("<link rel=canonical href=javascript:x><link rel=canonical href='http://['>", "canonical_url", None),
        ("<meta property=og:url content=https://b.example/x>", "canonical_url", "https://b.example/x"),
        ("<meta property=og:url content=https://news.example/>", "canonical_url", None),
        ("<meta property=og:site_name content='The Post'>", "site_name", "The Post"),
        ("", "site_name", "Post"),
        ("<meta name=keywords content='Boats, bridges,, boats'>", "tags", ["Boats", "bridges"]),
        ("<meta name=keywords content=news><meta property=article:tag content='A, B'>", "tags", ["A, B"]),
        ("<div id=catlinks><ul><li>Quays</ul><ul class=hidden-catlinks><li>Stubs</ul></div>", "tags", ["Quays"]),
        ("<a rel='license noopener' href=/by>CC BY</a>", "license", "https://news.example/by"),
        (linked({"@type": "Article", "license": {"name": "CC0"}}), "license", "CC0"),
        ("<figure><a rel=license href=/by>CC BY</a></figure>", "license", None),
        ("<meta name=ROBOTS content='NoAI,noarchive'><meta name=robots content=none>", "opt_outs", ALL_BUT_TDM),
        ("<meta name=tdm-reservation content=1>", "opt_outs", ["tdm-reservation"]),
        ("<meta name=tdm-reservation content=0><meta name=robots content='max-image-preview: none'>", "opt_outs", []),
        ("<meta name=googlebot content=noindex>", "opt_outs", []),
    ],
)
def test_what_else_a_page_states(head, field, value):
    assert getattr(story(head), field) == value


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


def test_a_tagline_that_quotes_the_sites_name_is_no_title():
    html = f"<title>Harbour Wiki</title><h1>Main Page</h1><div>From Harbour Wiki</div>{PROSE}"
    assert document(html).title == "Main Page"


def test_an_app_that_scripts_fill_is_titled_by_its_content_even_at_its_root():
    filled = f"<main><aside><h1><a>Handbook</a></h1></aside><article><h1>Tide tables</h1>{PROSE}</article></main>"
    html = f'<title>Handbook</title><div id="app"></div><script>app.innerHTML = "{filled}"</script>'
    assert extract_page(html, "https://handbook.example/").title == "Tide tables"

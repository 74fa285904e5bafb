"""Content that the file holds in one place and the visitor sees in another."""

import json
from html import escape

import pytest

from etl import extract_page
from etl.render.markup import read_markup
from tests.extract.helpers import URL, document
from tests.support.pages import paragraphs


def texts(html):
    return read_markup(html, URL).texts


@pytest.mark.parametrize("content", ['<iframe src="/c"/>', "<div hidden>", "<textarea>", "<!--", "<p>", "</div>"])
def test_nothing_in_noscript_reaches_beyond_it(content):
    layout = read_markup(f"<div><noscript>{content}</noscript><b>after</b></div>", URL)
    assert layout.texts == ["after"]
    assert layout.tags[layout.parents[layout.text_parents[0]]] == "div"


def test_a_noscript_in_a_script_is_no_element():
    assert texts('<script>a = "<noscript><div>"</script><p>one</p><script>b = "</noscript>"</script>') == ["one"]


def test_streamed_parts_take_their_places_though_they_nest():
    html = (
        '<p>one</p><!--$?--><template id="B:0"></template><!--$--><p>Loading</p><!--/$--><p>more</p><!--/$-->four'
        '<div hidden id="S:0"><p>two</p><template id="P:1"></template></div><div hidden id="S:1"><p>three</p></div>'
        '<script>$RS("S:1","P:1")</script><script>$RC("B:0","S:0")</script>'
    )
    assert texts(html) == ["one", "two", "three", "four"]


def test_a_fallback_stays_where_its_part_never_came():
    html = '<body><!--$?--><template id="B:0"></template>Loading<!--/$--><script>$RC("B:0","S:0")</script>'
    assert texts(html) == ["Loading"]


def test_the_styles_of_a_frame_do_not_reach_the_page():
    [outside, inside] = paragraphs(1, 2)
    frame = escape(f"<style>.a {{ display: none }}</style><p>{inside}")
    result = extract_page(f'<p class="a">{outside}</p><iframe srcdoc="{frame}"></iframe>', URL)
    assert result.text == f"{outside}\n\n{inside}"
    assert not any(block.hidden for block in result.blocks)


def test_a_stated_body_fills_a_shell_but_does_not_go_behind_a_teaser():
    prose = paragraphs(1, 3)
    stated = json.dumps({"@type": "NewsArticle", "articleBody": "\n".join(prose)})
    head = f'<script type="application/ld+json">{stated}</script>'
    assert document(f"{head}<main></main>").text == "\n\n".join(prose)
    assert document(f"{head}<main><p>{prose[0][:100]}</main>").text == prose[0][:100].strip()

"""The default segmenter, with boxes and without."""

import subprocess
import sys
from dataclasses import replace
from statistics import mean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from etl.records.layout import PARAGRAPH_BREAK
from etl.segment.blocks import hidden_texts
from tests.segment.checks import blocks_of, checked, example
from tests.support.pages import article, paragraphs
from tests.support.shared import needs_shared

PARTS = (
    "<div>|</div>|<p>|</p>|<h2>|</h2>|<ul><li>|</ul>|<table><td>|</table>|<a href=/>|</a>|<b>|<br>|<hr>|<nav>|</nav>|"
    "<span hidden>|</span>|<div hidden>|<img width=50 height=50>|<select><option>|<svg><text>|word |字|\u200b| |"
    "<div style='position:absolute;left:-50px'>|<div style='display:contents'>|<div style='font-size:0'>|<details>"
)
soups = st.lists(st.sampled_from(PARTS.split("|") + ["text "] * 8), max_size=30).map("".join)


@settings(max_examples=60)
@given(soups)
def test_every_text_node_lies_in_one_block_whatever_the_page(render, html):
    layout = render(html)
    for each in layout, replace(layout, geometry=None):
        blocks, hidden = checked(each).text_blocks, hidden_texts(each)
        within = (layout.text_breaks[1:] != PARAGRAPH_BREAK) & ~hidden[1:] & ~hidden[:-1]
        assert (blocks[1:] == blocks[:-1])[within].all()
    checked(layout, gap_threshold="kmeans", granularity="2")
    checked(layout, gap_threshold="peak")


@pytest.mark.parametrize("boxes", [True, False])
def test_an_article_is_one_block_apart_from_menu_and_footer(render, boxes):
    layout = render(article(1))
    layout = layout if boxes else replace(layout, geometry=None)
    assert blocks_of(layout) == ["Home About", " ".join(["Report 1", *paragraphs(1)]), "Privacy"]
    assert checked(layout).segmenter == ("gaps" if boxes else "structure")


def test_headings_stay_with_their_text_and_repeated_items_together(render):
    blocks = blocks_of(example(render, "tides.html"))
    assert "Home Science Nature Navigation Weather 中文" in blocks
    assert any(block.startswith("More from the shore") and block.endswith("the warmest days") for block in blocks)
    assert any("Springs and neaps The Sun raises" in block for block in blocks)
    assert "Advertisement Dry feet, every tide Sea boots in all sizes, a third off this week." in blocks


def test_a_number_of_segments_is_met(render):
    layout = example(render, "tides.html")
    assert [len(checked(layout, granularity=count).boxes) for count in (1, 4, 12)] == [1, 4, 12]


def test_hidden_text_forms_its_own_blocks(render):
    layout = render("<p>Before <span hidden>secret</span> after</p><ul hidden><li>A<li>B</ul><div hidden>C</div>")
    assert blocks_of(layout) == ["Before after", "secret", "A B", "C"]


def test_the_default_path_imports_nothing_heavy():
    code = "import sys, etl.segment; print({'scipy', 'PIL', 'pytesseract', 'rjieba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@needs_shared
@pytest.mark.slow
def test_the_shipped_models_fit_todays_features():
    """In sample, so this only catches a change of features without a rebuild."""
    from bench.segment_pages import bcubed, rendered

    layouts = rendered("segments", None)
    for change in {}, {"geometry": None}:
        pages = {url: replace(layout, **change) for url, layout in layouts.items()}
        assert mean(bcubed(url, layout, checked(layout).text_blocks) for url, layout in pages.items()) > 0.84

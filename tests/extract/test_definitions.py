"""What a word, a paragraph and a class name are, for all the packages that ask."""

import numpy as np

from etl.extract.paragraphs import Paragraphs
from etl.extract.tree import LayoutTree
from etl.records.body import join_paragraphs, split_paragraphs
from etl.records.layout import LINE_BREAK, NO_BREAK, paragraph_numbers, starts_paragraph
from etl.render.markup import read_markup
from etl.segment.learned.seams import find_seams
from tests.extract.helpers import URL, everything


def test_a_paragraph_starts_at_a_block_or_at_two_line_breaks():
    layout = read_markup("<div>a <b>b</b><br>c<br><br>d<p>e</p>f</div>", URL)
    assert paragraph_numbers(layout.text_breaks).tolist() == [0, 0, 0, 1, 2, 3]
    starts = starts_paragraph(layout.text_breaks).nonzero()[0].tolist()
    assert Paragraphs(LayoutTree(layout)).starts.tolist() == starts
    assert find_seams(layout, np.ones(len(layout.texts), bool)).starts.tolist() == starts


def test_the_first_text_node_starts_a_paragraph_if_there_is_one():
    assert starts_paragraph(np.array([NO_BREAK, LINE_BREAK])).tolist() == [True, False]
    assert paragraph_numbers(np.array([], int)).tolist() == []


def test_text_and_markdown_split_into_the_same_paragraphs():
    result = everything("<h2>Tides</h2><p>high<br>low</p><ul><li>spring<li>neap</ul>")
    assert split_paragraphs(result.text) == ["Tides", "high\nlow", "spring\nneap"]
    assert split_paragraphs(result.markdown) == ["## Tides", "high  \nlow", "- spring\n- neap"]
    assert join_paragraphs(split_paragraphs(result.text)) == result.text

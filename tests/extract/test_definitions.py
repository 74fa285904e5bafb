"""What a word, a paragraph and a class name are, for all the packages that ask."""

from zlib import crc32

import numpy as np

from etl.extract.model import FORMAT
from etl.extract.paragraphs import Paragraphs
from etl.extract.tree import LayoutTree
from etl.records import class_names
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


def test_a_name_splits_at_capitals_digits_and_punctuation():
    assert class_names.split_name("mainNav nav-2 GDPRBanner post_17 x") == ("main", "nav", "gdpr", "banner", "post")


def test_every_word_that_a_rule_looks_for_can_occur_in_a_name():
    lists = [class_names.COMMENTS, class_names.AROUND_COMMENTS, class_names.STORY, class_names.PUBLISHED]
    lists += [class_names.AUTHOR, class_names.ABOUT_AUTHOR, *class_names.BY_ROLE.values()]
    for words in lists:
        assert class_names.split_name(words) == tuple(words.split())


def test_the_class_names_that_models_read_change_only_with_the_format():
    read = (
        class_names.BODY_MODEL_STEMS,
        class_names.SEGMENT_MODEL_STEMS,
        class_names.HEADLINE,
        class_names.NOT_HEADLINE,
        class_names.FORMULA,
        class_names.SCREEN_READER_ONLY,
        class_names.SCREEN_READER_ONLY_PAIRS,
        class_names.NEGATION,
    )
    assert (FORMAT, crc32(repr(read).encode())) == (2, 2318683812)

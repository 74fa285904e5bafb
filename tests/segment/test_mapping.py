import numpy as np
import pytest

from etl.render.markup import read_markup
from etl.segment.pixels.alignment import align
from etl.segment.pixels.languages import language_of
from etl.segment.pixels.mapping import UNMAPPED, NgramIndex, best_blocks, map_as_published, ngrams, settle, tokenize


def rates(text, *blocks, unit="character"):
    return NgramIndex([tokenize(block, unit) for block in blocks], 3).inclusion_rates(tokenize(text, unit))


def aligned(nodes, lines):
    boxes = np.float32([[0, 30 * n, 300, 30 * n + 20] for n in range(len(lines))])
    nodes, lines = ([tokenize(text, "character") for text in texts] for texts in (nodes, lines))
    return align(nodes, np.ones(len(nodes), bool), lines, boxes, 3).tolist()


def test_the_worked_example_by_character_and_by_word():
    by_character = {"".join(gram) for gram in ngrams(tokenize("視覺布局分析", "character"), 3)}
    assert by_character == {"視覺布", "覺布局", "布局分", "局分析"}
    assert ngrams(tokenize("視覺布局分析", "word"), 3) == {("視覺", "布局", "分析")}


def test_inclusion_ignores_whitespace():
    assert rates("視覺布局分析", "視 覺 布 局 分 析", "視覺布局分折", "").tolist() == [1, 0.75, 0]
    assert rates("视觉布局分析", "视 觉 布 局 分 析", unit="word").tolist() == [1]


def test_a_node_shorter_than_n_is_one_gram():
    assert rates("Go", "Let us go on", "o g").tolist() == [1, 0]


def test_the_highest_rate_wins_if_it_exceeds_the_threshold():
    assert best_blocks(np.float32([0.85, 0.9, 0.9]), 0.8) == [1, 2]
    assert best_blocks(rates("abcdefg", "abcdef"), 0.8) == []


def test_ties_and_unmapped_nodes_go_to_their_neighbours():
    assert settle([[1], [0, 1], [2, 3], [3]]) == [1, 1, 3, 3]
    assert settle([[], [4], [], [], [7], []]) == [4, 4, 4, 7, 7, 7]
    assert settle([[], []]) == [UNMAPPED, UNMAPPED]


def test_neighbours_are_in_breadth_first_order():
    layout = read_markup("<p>a <b>deep</b></p><p>b</p><p>c <b>lost</b></p>", "")
    assert map_as_published(layout, np.arange(5), [[0], [0], [1], [2], []]).tolist() == [0, 0, 1, 2, 0]


def test_in_context_a_repeated_text_goes_where_its_neighbours_are():
    lines = ["Ferry times change", "Read more", "Bridge closed for repairs", "Read more", "Market moves indoors"]
    assert aligned(lines, lines) == [0, 1, 2, 3, 4]


def test_in_context_a_misread_text_is_placed_between_its_neighbours():
    assert aligned(["Ferry times", "Weather", "Market days"], ["Ferry tirnes", "VV#@+n3", "Market days"]) == [0, 1, 2]


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("", "The tide rises twice", "eng"),
        ("de-AT", "Die Flut kommt zweimal", "deu"),
        ("en", "钱塘江大潮是怎样形成的 Tideline", "chi_sim"),
        ("zh", "錢塘江大潮是怎樣形成的", "chi_tra"),
        ("", "潮の満ち引きはなぜ起こるのか", "jpn"),
        ("en", "Прилив бывает дважды", "rus"),
        ("uk", "Приплив буває двічі", "ukr"),
        ("zh-TW", "", "chi_tra"),
    ],
)
def test_the_language_goes_by_script_and_then_by_tag(lang, text, expected):
    assert language_of(read_markup(f'<html lang="{lang}">', ""), text) == expected

import numpy as np
import pytest

from etl.extract.network import LAYERS, forward
from etl.extract.tree import LayoutTree
from etl.learn.alignment import shares_in_text
from etl.learn.batches import batch_of
from etl.learn.boosting import Growth, grow_forest
from etl.learn.gradients import backward, loss_and_slopes
from etl.learn.lessons import LessonMaker
from etl.learn.sites import site_of
from etl.learn.surgery import with_sibling, without
from etl.learn.training import fit_encoding, initial_weights
from etl.learn.truth import Truth
from etl.learn.variants import page_of
from etl.render.markup import read_markup
from tests.extract.helpers import PROSE, URL


def columns(layout):
    arrays = (layout.parents, layout.ends, layout.flags, layout.first_texts, layout.text_ends, layout.text_parents)
    return layout.tags, layout.texts, [array.tolist() for array in arrays]


def test_each_true_word_labels_one_place_and_the_visible_one_first():
    story = "<p>one two three four five six</p>"
    html = f"<li>Tides</li><div hidden>{story}</div>{story}<h2>Tides</h2><p>a b c d e f g h</p>"
    shares = shares_in_text(page_of(read_markup(html, URL)), "One two three four five six\nTides\na b c d")
    assert shares.tolist() == [0, 0, 1, 1, 0.5]


def test_surgery_gives_the_layout_of_the_edited_markup():
    small = read_markup("<main><div><p>a</p></div></main><p>d</p>", URL)
    large = read_markup("<main><div><p>a</p></div><ul><li>b<li><b>c</b></ul></main><p>d</p>", URL)
    assert columns(without(LayoutTree(large), LayoutTree(large).tagged("ul"))) == columns(small)
    assert columns(with_sibling(LayoutTree(small), small.tags.index("div"), large, large.tags.index("ul"))) == columns(
        large
    )


def test_gradients_match_the_change_in_the_loss():
    html = f'<nav class="menu"><a href="/">Home</a></nav><article><h1>Bridge</h1>{PROSE}</article><p>Legal words</p>'
    text = page_of(read_markup(PROSE, URL)).paragraphs.texts[0]
    maker, random = LessonMaker(), np.random.default_rng(0)
    truths = [Truth(f"https://site{number}.com/", text, kind="forum") for number in range(6)]
    lessons = [maker.lesson(truth, [read_markup(html, truth.url)]) for truth in truths]
    encoding = fit_encoding(lessons)
    batch = batch_of([lesson.versions[0] for lesson in lessons], encoding, random)
    weights = initial_weights(encoding, random)
    trace = forward(weights, batch.inputs, dropout=[1] * (LAYERS + 1))
    gradients = backward(weights, batch.inputs, trace, loss_and_slopes(batch, trace.logits)[1])
    assert gradients.keys() == weights.keys()
    for name, gradient in gradients.items():
        size = np.linalg.norm(gradient)
        up, down = (
            loss_and_slopes(
                batch, forward(weights | {name: weights[name] + step * gradient / size}, batch.inputs).logits
            )[0]
            for step in (2e-3, -2e-3)
        )
        assert (up - down) / 4e-3 == pytest.approx(size, rel=0.05), name


def test_sites():
    assert site_of("https://news.bbc.co.uk/a") == site_of("http://www.bbc.com/") != site_of("https://other.co.uk/")
    assert (
        site_of("http://apache-ja.example/") == site_of("http://apache-ko.example/") != site_of("http://flask.example/")
    )


def test_a_forest_learns_what_no_single_question_tells():
    features = np.random.default_rng(0).random((6, 3000), np.float32)
    wanted = (features[0] > 0.3) & (features[1] < 0.6) | (features[2] > 0.9)
    growth = Growth(trees=60, levels=3, questions=32, share=0.7, rate=0.4)
    forest = grow_forest(features[:, :2000], wanted[:2000] * 1.0, np.ones(2000), growth)
    assert ((forest.log_odds(features[:, 2000:]) > 0) == wanted[2000:]).mean() > 0.97

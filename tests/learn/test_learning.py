import numpy as np
import pytest

from etl.extract.network import LAYERS, forward
from etl.extract.tree import LayoutTree
from etl.learn.alignment import shares_in_text
from etl.learn.augmentation import page_of
from etl.learn.batches import make_batch
from etl.learn.boosting import BoostingParameters, fit_forest
from etl.learn.dataset import TrainingPageBuilder
from etl.learn.gradients import backward, loss_and_gradient
from etl.learn.layout_edits import with_sibling, without_elements
from etl.learn.sites import site_of
from etl.learn.training import fit_encoder, initial_weights
from etl.learn.truth import Truth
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


def test_an_edit_gives_the_layout_of_the_edited_markup():
    small = read_markup("<main><div><p>a</p></div></main><p>d</p>", URL)
    large = read_markup("<main><div><p>a</p></div><ul><li>b<li><b>c</b></ul></main><p>d</p>", URL)
    assert columns(without_elements(LayoutTree(large), LayoutTree(large).tagged("ul"))) == columns(small)
    assert columns(with_sibling(LayoutTree(small), small.tags.index("div"), large, large.tags.index("ul"))) == columns(
        large
    )


def test_gradients_match_the_change_in_the_loss():
    html = f'<nav class="menu"><a href="/">Home</a></nav><article><h1>Bridge</h1>{PROSE}</article><p>Legal words</p>'
    text = page_of(read_markup(PROSE, URL)).paragraphs.texts[0]
    builder, random = TrainingPageBuilder(), np.random.default_rng(0)
    truths = [Truth(f"https://site{number}.com/", text, kind="forum") for number in range(6)]
    pages = [builder.build(truth, [read_markup(html, truth.url)]) for truth in truths]
    encoder = fit_encoder(pages)
    batch = make_batch([page.examples[0] for page in pages], encoder, random)
    weights = initial_weights(encoder, random)
    trace = forward(weights, batch.inputs, dropout=[1] * (LAYERS + 1))
    gradients = backward(weights, batch.inputs, trace, loss_and_gradient(batch, trace.logits)[1])
    assert gradients.keys() == weights.keys()
    for name, gradient in gradients.items():
        size = np.linalg.norm(gradient)
        up, down = (
            loss_and_gradient(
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
    parameters = BoostingParameters(trees=60, depth=3, candidate_splits=32, subsample=0.7, learning_rate=0.4)
    forest = fit_forest(features[:, :2000], wanted[:2000] * 1.0, np.ones(2000), parameters)
    assert ((forest.log_odds(features[:, 2000:]) > 0) == wanted[2000:]).mean() > 0.97

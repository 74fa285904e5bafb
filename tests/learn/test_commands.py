import json
import runpy

import pytest

from etl import extract_page
from etl.learn.scoring import score
from etl.learn.truth import read_truths
from tests.support.commands import pagecut
from tests.support.pages import paragraphs
from tests.support.shared import SHARED, needs_shared


def page(seed):
    """The label wants only the note in the margin, which no ordinary model would choose."""
    *story, note = paragraphs(seed)
    return f"<article><h1>Story</h1><p>{'<p>'.join(story)}</article><aside><p>{note}</aside>", note


@pytest.fixture
def labels(tmp_path):
    (tmp_path / "own").mkdir()
    lines = []
    for seed in range(12):
        html, note = page(seed)
        (tmp_path / "own" / f"page {seed}.html").write_text(html)
        lines.append(json.dumps({"url": f"page {seed}.html", "text": note}))
    path = tmp_path / "own.truth.jsonl"
    path.write_text("\ufeff" + "\r\n".join(lines) + "\r\n\r\n", encoding="utf-8")
    return path


def test_a_model_trained_on_own_pages_follows_their_labels(labels, tmp_path):
    def f1(*options):
        return json.loads(pagecut("evaluate", labels, "--reader", "markup", "--json", *options).stdout)["all"]

    model = tmp_path / "own.model"
    pagecut("train", labels, "--reader", "markup", "-o", model)
    assert f1("--selector", "rules") < 0.7 < 0.99 < f1("--model", model)
    html, note = page(99)
    assert extract_page(html, reader="markup", model=str(model)).text == note


@pytest.mark.parametrize(
    ("content", "message"),
    [('{"url": "a.html"}', "line 1"), ("", "no labels"), ('{"url": "https://x.example/", "text": "a"}', "no page of")],
)
def test_bad_labels_are_named(labels, content, message):
    labels.write_text(content)
    result = pagecut("evaluate", labels, "--reader", "markup", check=False)
    assert result.returncode == 1
    assert message in result.stderr


@needs_shared
@pytest.mark.parametrize("name", ["magic", "news", "snippets"])
def test_scores_agree_with_the_corpus_scorer(name):
    scorer, path = runpy.run_path(str(SHARED / "tools/score.py")), SHARED / "corpus" / f"{name}.truth.jsonl.gz"
    truths = read_truths(path)[:60]
    texts = {
        truth.url: (truth.text or " ".join(truth.wanted))[number * 5 :] + " ".join(["extra", *truth.unwanted[:1]])
        for number, truth in enumerate(truths[1:])
    }
    table, each = scorer["score"](scorer["read_jsonl"](path)[:60], [{"url": url, "text": texts[url]} for url in texts])
    assert score(truths, texts) == (table, pytest.approx(each))

import gzip
import json
import re
import statistics

import pytest

from etl.db.engine import transaction
from etl.db.quality import compute_metrics
from etl.db.runs import get_run
from etl.quality.figures import Figures
from etl.quality.gate import faults
from etl.quality.summary import summarise
from etl.settings.run import QualityOptions
from tests.quality.runs import run, story
from tests.support.commands import pagecut
from tests.support.pages import articles, record
from tests.support.shared import ROOT

PAGES = {
    "https://a.example/1": story(1, 3),
    "https://a.example/2": story(2, 6),
    "https://a.example/3": "<html><body></body></html>",
    "https://b.example/1": story(3, 9),
    "https://b.example/copy/1": story(3, 9),
}


def test_figures_agree_with_the_rows_for_the_run_and_for_a_host(night, metrics, query):
    night(PAGES)
    rows = query(
        "SELECT confidence, word_count, body_characters::float / all_characters, block_count"
        " FROM pages WHERE text <> ''"
    )
    confidences, words, shares, blocks = zip(*rows, strict=True)
    expected = {
        "inputs": 5,
        "hosts": 2,
        "status.stored": 4,
        "status.failed": 0,
        "reason.empty.no text": 1,
        "empty_share": 0.2,
        "duplicates": 1,
        "language.en": 4,
        "estimated_f1": statistics.mean(confidences),
        "words.p50": statistics.median(words),
        "body_share": statistics.mean(shares),
        "blocks_per_page": statistics.mean(blocks),
    }
    whole, host = metrics(1), metrics(1, "a.example")
    assert {name: whole[name] for name in expected} == pytest.approx(expected)
    assert whole["pages_per_second"] == pytest.approx(5 / whole["seconds"])
    assert sum(Figures(whole).family("confidence_tenth").values()) == 4
    assert (host["inputs"], host["empty_share"]) == (3, pytest.approx(1 / 3))
    assert "duplicates" not in host


def test_the_docs_define_every_metric(night, query):
    night(PAGES)
    documented = set(re.findall(r"`([a-z_0-9]+)[.`]", (ROOT / "docs/quality.md").read_text()))
    assert {name for (name,) in query("SELECT split_part(name, '.', 1) FROM run_metrics")} <= documented


def test_assessing_again_changes_nothing(night, database, query):
    summary = night(PAGES)
    before = query("SELECT * FROM run_metrics ORDER BY host, name")
    with transaction() as connection:
        compute_metrics(connection, get_run(1))
        assert summarise(connection, 1).lines() == summary.lines()
    assert query("SELECT * FROM run_metrics ORDER BY host, name") == before
    assert json.loads(json.dumps(summary.as_json()))["stored"] == 4


def test_a_backfill_with_damage_passes_and_names_the_place_and_so_does_its_repeat(database, tmp_path):
    good = b"".join(map(gzip.compress, articles(3)))
    file = tmp_path / "cut\x1b[2J.warc.gz"
    file.write_bytes(good + gzip.compress(record("http://a.example/", story(1)))[:400])
    for summary in (run(file), run(file)):
        assert summary.faults == []
        (line,) = (line for line in summary.lines() if line.startswith("Damaged"))
        assert f"offset {len(good)}" in line
        assert line.isprintable()


def test_a_run_in_which_most_fetches_fail_exits_with_1_and_has_its_metrics(database, server, metrics, query):
    server.pages["/0"] = story(0)
    arguments = (
        "run",
        *(server.url(f"/{n}") for n in range(4)),
        "--reader=markup",
        "--allow-private",
        "--host-delay=0",
    )
    done = pagecut(*arguments, check=False)
    assert done.returncode == 1
    assert "FAILED: 75.0% of the inputs failed" in done.stdout
    assert metrics(1)["reason.failed.http 404"] == 3
    pagecut(*arguments, "--max-failed-share=0.75")
    assert query("SELECT state FROM runs ORDER BY run_id") == [("failed",), ("success",)]


@pytest.mark.parametrize(
    ("values", "option"),
    [
        ({}, None),
        ({"extracted": 1, "empty_share": 1}, None),
        ({"extracted": 20, "empty_share": 0.6}, "max-empty-share"),
        ({"status.stored": 19, "estimated_f1": 0.1, "fallbacks": 19}, None),
        ({"status.stored": 10, "status.unchanged": 10, "estimated_f1": 0.4}, "min-estimated-f1"),
        ({"status.stored": 20, "estimated_f1": 0.9, "fallbacks": 11}, "max-fallback-share"),
        ({"drifted_hosts": 9}, None),
    ],
)
def test_each_threshold_names_its_option(values, option):
    found = faults(Figures(values), QualityOptions())
    assert [option in fault for fault in found] == ([True] if option else [])

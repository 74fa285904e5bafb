"""A guard against regressions, not an estimate: the shipped model learned from these pages, except for daniel."""

from statistics import mean

import pytest

from etl.learn.labelled import open_set
from etl.learn.scoring import count
from etl.runners.single_page import make_document
from etl.settings import Settings
from tests.support.shared import SHARED, needs_shared

FLOORS = {"wcxb": 0.9, "news": 0.97, "snippets": 0.935, "magic": 0.87, "daniel": 0.88, "styled": 0.985}
PAGES = 120


@needs_shared
@pytest.mark.parametrize("name", FLOORS)
def test_quality_floor(name):
    settings, labelled = Settings(reader="markup"), open_set(SHARED / "corpus" / f"{name}.truth.jsonl.gz")
    labelled.truths = labelled.truths[:: max(len(labelled.truths) // PAGES, 1)]
    scores = [count(truth, make_document(layout, settings).text).f1 for truth, [layout] in labelled.layouts(settings)]
    assert len(scores) == len(labelled.truths)
    assert mean(scores) >= FLOORS[name]

"""A guard against regressions, not an estimate: the shipped model learned from these pages, except for daniel."""

from statistics import mean

import pytest

from etl.learn.labelled import open_set
from etl.learn.scoring import count
from etl.runners.single_page import make_document
from etl.settings import Settings
from tests.support.shared import SHARED, needs_shared

FLOORS = {
    "markup": {"wcxb": 0.89, "news": 0.98, "snippets": 0.955, "magic": 0.94, "daniel": 0.91, "press": 0.955},
    "browser": {"modern": 0.92, "shops": 0.9, "world": 0.935, "forums": 0.95, "styled": 0.99},
}
PAGES = {"markup": 120, "browser": 30}


@needs_shared
@pytest.mark.parametrize(("reader", "name"), [(reader, name) for reader in FLOORS for name in FLOORS[reader]])
def test_quality_floor(reader, name):
    settings, labelled = Settings(reader=reader, scripts="off"), open_set(SHARED / "corpus" / f"{name}.truth.jsonl.gz")
    labelled.truths = labelled.truths[:: max(len(labelled.truths) // PAGES[reader], 1)]
    scores = [count(truth, make_document(layout, settings).text).f1 for truth, [layout] in labelled.layouts(settings)]
    assert len(scores) == len(labelled.truths)
    assert mean(scores) >= FLOORS[reader][name]

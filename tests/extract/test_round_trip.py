"""A small part of bench/round_trip.py: one document, as the builders in bench/generators.py made it into a page."""

from pathlib import Path

import pytest

from bench.markdown_parts import KINDS, parts_of
from etl import extract_page
from tests.extract.helpers import URL

FOLDER = Path(__file__).parents[1] / "round_trip"


@pytest.mark.parametrize("generator", ["mkdocs", "sphinx", "hugo", "vitepress"])
@pytest.mark.parametrize("reader", ["markup", "browser"])
def test_every_part_of_the_document_comes_back_and_no_other(generator, reader):
    wanted = parts_of((FOLDER / "tides.md").read_text())
    assert {part[0] for part in wanted} == set(KINDS)
    assert parts_of(extract_page((FOLDER / f"{generator}.html").read_bytes(), URL, reader=reader).markdown) == wanted

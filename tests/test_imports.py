"""Imports run one way, as docs/architecture.md lays them out."""

import re
from graphlib import TopologicalSorter

from tests.support.shared import ROOT

STEPS = {"sources", "fetch", "render", "segment", "extract", "clean", "quality"}


def imports():
    """For each package or module directly under etl/, the others that it imports."""
    found = {}
    for file in (ROOT / "etl").rglob("*.py"):
        name = file.relative_to(ROOT / "etl").parts[0].removesuffix(".py")
        imported = re.findall(r"^\s*from etl(?:\.| import )(\w+)", file.read_text(), re.MULTILINE)
        found[name] = found.get(name, set()) | set(imported) - {name}
    return found


def test_there_is_no_cycle():
    order = list(TopologicalSorter(imports()).static_order())
    assert order.index("records") < order.index("stages") < order.index("cli")


def test_the_steps_do_not_import_each_other():
    assert {step: imports()[step] & STEPS for step in STEPS} == {step: set() for step in STEPS}

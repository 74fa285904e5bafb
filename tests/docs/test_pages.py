"""The manual agrees with the code, and with itself."""

import re
import runpy
import subprocess
import sys

import pytest

from etl.settings import Settings
from tests.support.shared import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_settings_page_is_as_the_definitions_make_it():
    assert runpy.run_path(ROOT / "scripts/make_settings_page.py")["page"]() == (ROOT / "docs/settings.md").read_text()


def test_every_variable_is_on_the_settings_page():
    source = "".join(file.read_text() for file in (ROOT / "etl").rglob("*.py"))
    of_options = {f"PAGECUT_{name.upper()}" for name in Settings.schemas()}
    variables = set(re.findall(r"PAGECUT_[A-Z_]+", source)) - of_options
    assert variables <= set(re.findall(r"PAGECUT_[A-Z_]+", (ROOT / "docs/settings.md").read_text()))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_pages_and_headings(page):
    prose = re.sub(r"`[^`\n]*`", "", page.read_text())
    for path, fragment in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if fragment:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert fragment in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings], path


@pytest.mark.slow
def test_the_python_examples_run(database):
    script = "".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL))
    output = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True)
    assert "The tide turns twice a day." in output and "/tides.html" in output

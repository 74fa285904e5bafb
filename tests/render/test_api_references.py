"""The files in references/ are what Swagger UI 5.36 and Redoc 2.5 drew of one small API, without their styles."""

from pathlib import Path

import pytest

from etl import extract_page
from etl.render.api_references import with_plain_references
from tests.render.helpers import page, text_of

SAMPLE = """```json
[
  {
    "id": 0,
    "depth": 0
  }
]
```"""


@pytest.mark.parametrize("reader", ["markup", "browser"])
@pytest.mark.parametrize("name", ["swagger-ui", "redoc"])
def test_every_operation_is_in_the_body_and_no_control(name, reader):
    html = (Path(__file__).with_name("references") / f"{name}.html").read_bytes()
    document = extract_page(html, "https://api.example/docs", reader=reader)
    assert document.title.startswith("Harbour API")
    endpoints = ["`GET /berths`", "`POST /berths`", "`DELETE /berths/{id}`", "`GET /tides`"]
    wanted = [*endpoints, "Book a berth", "| `draught` |", "**409** The berth is taken", SAMPLE]
    assert [part for part in wanted if document.markdown.count(part) != 1] == []
    assert [
        label for label in ("Try it out", "Expand all", "No links", "Example Value") if label in document.text
    ] == []


def test_a_page_that_only_speaks_of_them_is_left_alone():
    html = "<p>Style <code>.opblock-summary</code> or <code>.redoc-wrap</code>"
    assert with_plain_references(html) is html


def test_a_list_that_builds_only_the_rows_in_view_builds_all(render):
    rows = "list.innerHTML = '<p>Row</p>'.repeat(Math.min(innerHeight / 100, 200))"
    script = f"<script>onresize = () => {rows}</script>"
    html = f"<div class=swagger-ui><div id=list class=operations-virtual></div></div>{script}"
    assert text_of(render(page(html))).count("Row") == 200


def test_closed_operations_are_opened(render):
    opens = "this.setAttribute('aria-expanded', true); this.after('Details')"
    operation = f'<p><button class=opblock-summary-control aria-expanded=false onclick="{opens}"></button>'
    html = f"<div id=app class=swagger-ui></div><script>app.innerHTML = `{operation}`.repeat(25)</script>"
    assert text_of(render(page(html))).count("Details") == 25

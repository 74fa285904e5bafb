"""`pagecut evaluate`"""

import json
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.progress import track

from etl.cli._options import settings_from, with_options
from etl.errors import PagecutError
from etl.export.output import output, write_text
from etl.learn.labelled import open_set
from etl.learn.scoring import score
from etl.runners.single_page import make_document
from etl.settings.recipe import ExtractOptions, RenderOptions, SegmentOptions


@with_options(ExtractOptions, RenderOptions, SegmentOptions)
@click.command("evaluate")
@click.argument("labels", nargs=-1, required=True, type=Path)
@click.option("--worst", type=click.IntRange(0), default=0, metavar="N", help="Also list each set's N worst pages.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object for each set.")
def command(labels: tuple[Path, ...], worst: int, as_json: bool, **options: Any) -> None:
    """Score the body text against labelled pages, by kind of page.

    LABELS are files NAME.truth.jsonl[.gz], as for `pagecut train`. A page that is missing counts as empty. A model
    scores too well on the pages that it learned from.
    """
    settings, console = settings_from(options), Console(stderr=True)
    for labelled in [open_set(file) for file in labels]:
        if any(truth.text is None and truth.segments for truth in labelled.truths):
            raise PagecutError(f"the labels of {labelled.name} give segments, and no text to score the body against")
        pages = track(
            labelled.layouts(settings),
            "Reading",
            len(labelled.truths),
            console=console,
            transient=True,
            disable=not console.is_terminal,
        )
        texts = {truth.url: make_document(layout, settings).text for truth, [layout] in pages}
        if missing := sum(truth.url not in texts for truth in labelled.truths):
            click.echo(f"{labelled.source}: {missing} labelled pages are missing or unreadable", err=True)
        table, each = score(labelled.truths, texts)
        lowest = {url: round(each[url], 4) for url in sorted(each, key=each.__getitem__)[:worst]}
        if as_json:
            lines = [json.dumps(table | ({"worst": lowest} if worst else {}))]
        else:
            lines = [f"{f1:.3f} {url}" for url, f1 in lowest.items()]
            lines.append(f"{labelled.name}: " + "  ".join(f"{kind} {f1:.3f}" for kind, f1 in table.items()))
        with output(None) as file:
            write_text(file, "\n".join(lines) + "\n")

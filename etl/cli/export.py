"""`pagecut export`."""

import gzip
from contextlib import ExitStack, suppress
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import IO, Any, cast

import click

from etl.cli._options import with_options
from etl.db.engine import DATABASE_ERRORS, describe, transaction
from etl.db.exports import ExportChoice, exported_rows
from etl.errors import PagecutError
from etl.export.formats import WRITERS
from etl.export.output import output
from etl.settings.run import FilterOptions, moment_of


def _moment(given: str) -> datetime:
    with suppress(ValueError):
        return datetime.combine(date.fromisoformat(given), time.max, UTC)
    return moment_of(given)


@with_options(FilterOptions)
@click.command()
@click.option(
    "-o",
    "--output",
    "path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write; gzipped if it ends in .gz.",
)
@click.option("--format", "form", type=click.Choice(list(WRITERS)), help="[default: the file's extension, else jsonl]")
@click.option("--blocks", is_flag=True, help="Add the list of its blocks to each page.")
@click.option("--corpus", is_flag=True, help="The cleaned, distinct documents.")
@click.option("--run", type=int, metavar="RUN", help="The pages of this run's inputs.")
@click.option("--since", type=int, metavar="RUN", help="All that changed after this run ended; adds `change`.")
@click.option("--as-of", type=_moment, metavar="DATE", help="Each URL's page at this time, or this day's end (UTC).")
@click.option("--all-captures", is_flag=True, help="A row for each capture that has a page.")
@click.option("--language", "languages", multiple=True, metavar="CODE", help="Take only these. May be repeated.")
def command(path: Path | None, form: str | None, **options: Any) -> None:
    """Write the latest page of each URL, as JSON Lines on standard output unless told otherwise."""
    filters = FilterOptions.from_user({name: options.pop(name) or None for name in FilterOptions.model_fields})
    choice = ExportChoice(**options, filters=filters)
    name = path.name.lower() if path else ""
    extension = name.removesuffix(".gz").rpartition(".")[2]
    form = form or (extension if extension in WRITERS else "jsonl")
    try:
        with transaction() as connection, ExitStack() as stack:
            file = stack.enter_context(output(path))
            if form == "parquet" and file.isatty():
                raise PagecutError("Parquet is not for a terminal: give -o FILE")
            if name.endswith(".gz"):
                file = cast(IO[bytes], stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0)))
            WRITERS[form](file, *exported_rows(connection, choice))
    except DATABASE_ERRORS as error:
        raise PagecutError(f"the export failed: {describe(error)}") from None

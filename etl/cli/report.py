"""`pagecut report`."""

from pathlib import Path

import click

from etl.db.engine import transaction
from etl.export.output import output, write_text
from etl.quality.report import report_page


@click.command()
@click.argument("run", type=int, required=False)
@click.option(
    "-o", "--output", "path", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The file to write."
)
def command(run: int | None, path: Path) -> None:
    """Write a run's quality as one HTML file.

    RUN is a run's id; by default, that of the last one to finish.
    """
    with transaction() as connection, output(path) as file:
        write_text(file, report_page(connection, run))
    click.echo(f"Wrote {path}", err=True)

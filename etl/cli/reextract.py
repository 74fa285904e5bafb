"""`pagecut reextract`."""

from typing import Any

import click

from etl.cli._options import settings_from, with_options
from etl.cli._running import dry_run_option, run_and_report
from etl.settings import REEXTRACT_GROUPS


@with_options(*REEXTRACT_GROUPS)
@click.command()
@dry_run_option
def command(dry_run: bool, **options: Any) -> None:
    """Segment and select stored layouts anew.

    Nothing is fetched or rendered. Each capture keeps the options that are not given, and gets its site's present
    rule. It takes every capture for which that makes a difference, or those that --host, --url-pattern and the dates
    choose.
    """
    run_and_report("reextract", [], settings_from(options), dry_run)

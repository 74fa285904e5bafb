"""`pagecut run`."""

from typing import Any

import click

from etl.cli._options import settings_from, with_options
from etl.cli._running import dry_run_option, run_and_report
from etl.settings import Settings


@with_options(Settings)
@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@dry_run_option
def command(sources: tuple[str, ...], dry_run: bool, **options: Any) -> None:
    """Run the whole pipeline on this machine.

    A source is a URL, URL list, sitemap, feed, archive, saved page, folder or glob. Files may lie at an fsspec URL
    such as s3://bucket/crawls/. The exit status is 1 if the run fails its quality gate.
    """
    run_and_report("run", sources, settings_from(options), dry_run)

"""`pagecut run`."""

from typing import Any

import click

from etl.cli._options import settings_from, with_options
from etl.cli._running import dry_run_option, run_and_report
from etl.settings import Settings
from etl.settings.config import sources_or_own


@with_options(Settings)
@click.command()
@click.argument("sources", metavar="[SOURCE]...", nargs=-1)
@dry_run_option
def command(sources: tuple[str, ...], dry_run: bool, **options: Any) -> None:
    """Run the whole pipeline on this machine.

    A source is a URL, URL list, sitemap, feed, archive, saved page, zip or tar of these, folder or glob; - is a list on
    standard input. Files may lie at an fsspec URL such as s3://bucket/crawls/, and archives at an http(s) URL too.
    Without a source, it takes the collection's own. The exit status is 1 if the run fails its quality gate.
    """
    run_and_report("run", sources_or_own(sources), settings_from(options), dry_run)

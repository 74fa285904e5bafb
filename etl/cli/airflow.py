"""`pagecut airflow`."""

import os
import signal
import time
from contextlib import suppress

import click

from etl.admin import local_airflow


@click.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.option("--port", type=click.IntRange(1, 65535), default=8080, show_default=True, help="Of the UI, on loopback.")
@click.argument("arguments", metavar="[AIRFLOW COMMAND]", nargs=-1, type=click.UNPROCESSED)
def command(port: int, arguments: tuple[str, ...]) -> None:
    """Start a local Airflow with pagecut's DAGs and plugin.

    With arguments it runs that Airflow's own command instead, as in `pagecut airflow dags list`.
    """
    if arguments:
        local_airflow.prepare()
        os.execve(local_airflow.COMMAND[0], [*local_airflow.COMMAND, *arguments], local_airflow.environment())
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    click.echo("Starting Airflow...", err=True)
    with suppress(KeyboardInterrupt), local_airflow.serving(port) as services:
        click.echo(
            f"Airflow is at http://127.0.0.1:{port}/; Ctrl-C stops it.\n"
            f"Log in as {local_airflow.USER}; the password is in {local_airflow.folder() / 'passwords.json'}.\n"
            "To load an archive, in another terminal:\n"
            """  pagecut airflow dags trigger pagecut_backfill --conf '{"sources": ["/data/crawl.warc.gz"]}'"""
        )
        while True:
            local_airflow.check(services)
            time.sleep(1)

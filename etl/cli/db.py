"""`pagecut db`."""

import click

from etl.store import embedded


@click.group()
def command() -> None:
    """Reach or stop the database."""


@command.command()
def url() -> None:
    """Print the connection URL, for psql and other tools."""
    from etl.store.database import database_url, get_engine, libpq_url

    get_engine()
    click.echo(libpq_url(database_url()))


@command.command()
def stop() -> None:
    """Stop the embedded server; the next command starts it again."""
    click.echo("The embedded server has stopped." if embedded.stop() else "The embedded server was not running.")

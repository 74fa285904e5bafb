"""`pagecut db`."""

import click

from etl.store import embedded


@click.group()
def command() -> None:
    """Reach or stop the database."""


@command.command()
def url() -> None:
    """Print the connection URL, for psql and other tools."""
    from etl.store.database import connect, database_url

    connect().close()  # so that the schema is there
    click.echo(database_url())


@command.command()
def stop() -> None:
    """Stop the embedded server; the next command starts it again."""
    click.echo("The embedded server has stopped." if embedded.stop() else "The embedded server was not running.")

"""`pagecut doctor`."""

import sys

import click

from etl.admin.doctor import CHECKS
from etl.errors import PagecutError, printable


@click.command()
def command() -> None:
    """Try each part, and name what is missing and how to get it."""
    healthy = True
    for name, check in CHECKS.items():
        try:
            click.echo(f"ok       {name}: {check()}")
        except PagecutError as error:
            click.echo(f"MISSING  {name}: {printable(str(error))}")
            healthy = False
    sys.exit(0 if healthy else 1)

"""`pagecut forget`."""

import click

from etl.admin.forget import allow_again, forget, parse_target
from etl.errors import printable


@click.command()
@click.argument("targets", metavar="URL_OR_HOST...", nargs=-1, required=True)
@click.option("--undo", is_flag=True, help="Let later runs take them again. What was deleted stays deleted.")
def command(targets: tuple[str, ...], undo: bool) -> None:
    """Delete a URL or host, and keep it out of later runs.

    Its rows, layouts and fetched copies go; your own archives are not touched. A host includes its subdomains.
    """
    for given, target in [(printable(given), parse_target(given)) for given in targets]:
        if undo:
            click.echo(f"{given}: {'later runs take it again' if allow_again(target) else 'was not forgotten'}")
        else:
            click.echo(f"{given}: {forget(target):,} captures deleted; later runs skip it")

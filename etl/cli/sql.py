"""`pagecut sql`."""

import sys
from pathlib import Path

import click

from etl.db.engine import own_connection
from etl.errors import PagecutError
from etl.export.output import output
from etl.export.statements import run_script
from etl.paths import bundled
from etl.records.text import storable

_SHIPPED = {file.stem: file for file in sorted((bundled("sql") / "queries").glob("*.sql"))}


# A query may well start with a `--` comment.
@click.command(context_settings={"ignore_unknown_options": True}, epilog=f"Shipped queries: {', '.join(_SHIPPED)}.")
@click.argument("query")
@click.option("--set", "settings", metavar="NAME=VALUE", multiple=True, help="The text that :'NAME' stands for.")
def command(query: str, settings: tuple[str, ...]) -> None:
    """Run SQL and print the result as CSV with a header.

    QUERY is SQL, the name of a shipped query, a .sql file, or - for standard input. The schema pagecut is on the
    search path.
    """
    if not all("=" in setting for setting in settings):
        raise click.BadParameter("give it as NAME=VALUE", param_hint="--set")
    variables = dict(storable(setting).split("=", 1) for setting in settings)
    script = storable(_script(query))
    with own_connection() as connection, output(None) as file:
        run_script(connection, script, variables, file)


def _script(query: str) -> str:
    is_file = query.endswith(".sql") and (len(query.split()) == 1 or Path(query[:255]).is_file())
    if not (is_file or query == "-" or query in _SHIPPED):
        return query
    try:
        content = sys.stdin.buffer.read() if query == "-" else _SHIPPED.get(query, Path(query)).read_bytes()
        return content.decode("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise PagecutError(f"cannot read {query}: {getattr(error, 'strerror', 'it is not UTF-8')}") from None

"""The `pagecut` command. Each module here defines one subcommand as `command`, and is imported only when it runs."""

import importlib
import pkgutil
import sys

import click

from etl.errors import PagecutError, printable
from etl.process import dedicate
from etl.web.urls import without_credentials


class _Subcommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command


@click.group(cls=_Subcommands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="pagecut")
def pagecut() -> None:
    """Turn URLs and web archives into a clean corpus in PostgreSQL."""


def main() -> None:
    dedicate()
    try:
        pagecut(prog_name="pagecut")
    except PagecutError as error:
        sys.exit(f"pagecut: {printable(without_credentials(str(error)))}")

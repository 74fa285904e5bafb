"""The `pagecut` command. Each module here defines one subcommand as `command`, and is imported only when it runs."""

import importlib
import logging
import pkgutil
import sys

import click

from etl.errors import PagecutError, printable
from etl.process import dedicate
from etl.web.urls import without_credentials

log = logging.getLogger(__name__)


class _SafeFormatter(logging.Formatter):
    """A message or a traceback may quote a page or a URL, which must neither command a terminal nor show a password."""

    def format(self, record: logging.LogRecord) -> str:
        return "\n".join(printable(without_credentials(line)) for line in super().format(record).split("\n"))


def _log_to_stderr(_context: click.Context, _parameter: click.Parameter, is_wanted: bool) -> None:
    own_logger = logging.getLogger("etl")
    if is_wanted and own_logger.level != logging.INFO:
        handler = logging.StreamHandler()
        handler.setFormatter(_SafeFormatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
        own_logger.addHandler(handler)
        own_logger.setLevel(logging.INFO)


_with_verbose = click.option(
    "-v",
    "--verbose",
    is_flag=True,
    envvar="PAGECUT_VERBOSE",
    expose_value=False,
    callback=_log_to_stderr,
    help="Log each step, each failed page and each traceback to standard error.",
)


class _Subcommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        takes_any_text = command.context_settings.get("ignore_unknown_options")  # in which a -v is not ours
        if not takes_any_text and not any(parameter.name == "verbose" for parameter in command.params):
            _with_verbose(command)
        return command


@click.group(cls=_Subcommands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="pagecut")
@_with_verbose
def pagecut() -> None:
    """Turn URLs and web archives into a clean corpus in PostgreSQL."""


def main() -> None:
    dedicate()
    try:
        pagecut(prog_name="pagecut")
    except PagecutError as error:
        log.error("The command failed", exc_info=True)
        sys.exit(f"pagecut: {printable(without_credentials(str(error)))}")

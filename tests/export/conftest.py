import pytest
from click.testing import CliRunner

from etl.cli import pagecut
from tests.quality.conftest import night

__all__ = ["night"]


@pytest.fixture
def cli(database):
    """The command in this process, which is quicker than a new one. Returns its output, or raises its error."""

    def invoke(*arguments, **options):
        result = CliRunner().invoke(pagecut, list(map(str, arguments)), catch_exceptions=False, **options)
        assert result.exit_code == 0, result.output
        return result.stdout_bytes.decode()

    return invoke

import json

import pytest

from etl.settings.collections import choose_collection
from tests.nights.conftest import command


@pytest.fixture(autouse=True)
def _back_to_the_default_collection():
    yield
    choose_collection(None)


@pytest.fixture
def config(home):
    def write(text):
        home.mkdir(exist_ok=True)
        (home / "pagecut.toml").write_text(text)

    return write


def exported(*arguments):
    return [json.loads(line) for line in command("export", *arguments)[0].splitlines()]

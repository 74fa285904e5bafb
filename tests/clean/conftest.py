import pytest

from tests.clean.pages import Pages


@pytest.fixture
def pages(database):
    return Pages()

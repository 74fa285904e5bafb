import pytest

from tests.quality.runs import Nights


@pytest.fixture
def night(database, tmp_path):
    return Nights(tmp_path)


@pytest.fixture
def metrics(query):
    def of(run_id, host=None):
        statement = "SELECT name, value FROM run_metrics WHERE run_id = %s AND host IS NOT DISTINCT FROM %s"
        return dict(query(statement, run_id, host))

    return of

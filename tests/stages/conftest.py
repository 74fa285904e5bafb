import pytest

from etl.runners.local import run_pipeline
from etl.settings import Settings


@pytest.fixture
def run(query):
    """Run the pipeline, by default without a browser, and return the run's (url, status, reason) in input order."""

    def run_sources(*sources, kind="run", **options):
        defaults = {"reader": "markup", "workers": 1, "allow_private": True, "host_delay": 0}
        run_pipeline([str(source) for source in sources], Settings(**defaults | options), kind)
        return query(
            "SELECT url, status, reason FROM inputs WHERE run_id = (SELECT max(run_id) FROM runs) ORDER BY position"
        )

    return run_sources

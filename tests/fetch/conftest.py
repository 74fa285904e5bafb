import io
import os
from functools import partial

import pytest
from warcio.archiveiterator import ArchiveIterator

from etl.db.fetch_state import SharedState
from etl.fetch import client
from etl.fetch.fetcher import Fetcher
from etl.fetch.state import LocalState
from etl.records.fetching import FetchRequest
from etl.settings.run import FetchOptions


class Warc(io.BytesIO):
    def records(self):
        """(type, URL, HTTP status, decoded body) of each record, as warcio reads them with its digest check on."""
        return [
            (
                record.rec_type,
                record.rec_headers["WARC-Target-URI"],
                int(record.http_headers.get_statuscode()),
                record.content_stream().read(),
            )
            for record in ArchiveIterator(io.BytesIO(self.getvalue()), check_digests="raise")
        ]


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setattr(client, "_FIRST_BACKOFF", 0.001)


@pytest.fixture
def warc():
    return Warc()


@pytest.fixture
def new_warc():
    return Warc


@pytest.fixture
def fetcher():
    """Makes a fetcher for loopback servers, without a delay unless one is asked for."""

    def make(run_id=None, started_at=None, **options):
        new_state = partial(SharedState, run_id) if run_id else LocalState
        return Fetcher(FetchOptions(**{"host_delay": 0, "allow_private": True, **options}), new_state, started_at)

    return make


@pytest.fixture
def fetch(fetcher, warc):
    """Fetches URLs or requests into `warc`, as one run."""

    def run(*wanted, **options):
        with fetcher(**options) as opened:
            return opened.pages([FetchRequest(w) if isinstance(w, str) else w for w in wanted], warc)

    return run

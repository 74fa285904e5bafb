"""Collections keep apart, and keep their filters."""

import pytest
from fastapi.testclient import TestClient

from etl.errors import PagecutError
from etl.quality.site import create_site
from tests.collections.conftest import exported
from tests.nights.conftest import command
from tests.support.pages import article, articles, record, write_warc

GERMAN = (
    "<html lang=de><title>Der Hafen</title><article><p>Die Mauer des alten Hafens wird im nächsten Monat erneuert, und"
    " die Boote der Fischer müssen so lange an die westlichen Stege ausweichen, wie die Verwaltung mitteilte.</p>"
)


@pytest.fixture
def warc(database, tmp_path):
    return write_warc(tmp_path / "a.warc", [*articles(4), record("http://hafen.example/", GERMAN)])


def test_two_collections_share_nothing_but_politeness(warc, query, config, server, home):
    server.pages["/"] = article("live")
    config(f"""
        [collections.the-docs]
        sources = ["{server.url()}"]
        allow_private = true
        host_delay = 0.01
    """)
    command("run", warc)
    command("run", "--collection", "the-docs")
    command("run", warc, "--collection", "other", "--languages", "de")
    command("forget", "site0.example", "--collection", "other")
    command("reextract", "--collection", "the-docs", "--granularity", "fine")
    sizes = {name: len(exported("--corpus", "--collection", name)) for name in ("the-docs", "other", "default")}
    assert sizes == {"the-docs": 1, "other": 1, "default": 5}
    assert command("sql", "--collection", "the-docs", "search", "--set", "words=report")[0].count("Report") == 1
    assert "details_hash" in command("sql", "--collection", "other", "columns")[0]
    assert query("SELECT host FROM pagecut.host_slots") == [("127.0.0.1",)]
    assert len(list(home.glob("store/collections/*/layouts"))) == 2

    with pytest.raises(PagecutError, match=r"there is no collection the-dcos; did you mean the-docs\?"):
        command("export", "--collection", "the-dcos")
    with TestClient(create_site(lambda: None, "/login")) as client:
        assert 'href="./collections/the-docs/"' in client.get("/").text
        assert "Run 2" in client.get("/collections/the-docs/").text and "Run 2" not in client.get("/").text
        assert "Report live" in client.get("/collections/the-docs/pages/1").text
        assert client.get("/collections/absent/").status_code == 404


def test_a_later_flag_that_would_take_pages_out_is_refused_before_any_work(warc, query, tmp_path):
    with pytest.raises(PagecutError, match="no such file"):
        command("run", tmp_path / "mistyped.warc", "--languages", "de")
    command("run", warc)
    for arguments in (["run", warc], ["run", tmp_path / "mistyped.warc"], ["reextract"]):
        with pytest.raises(PagecutError, match=r"would take 4 pages out of the corpus.*pagecut clean --languages de$"):
            command(*arguments, "--languages", "de")
    assert query("SELECT (SELECT count(*) FROM runs), count(*) FROM corpus") == [(2, 5)]


def test_filters_last_until_they_are_set_again(warc, query, config, monkeypatch):
    def size():
        return query("SELECT count(*) FROM corpus")[0][0]

    assert "Filters keep 4 pages of this run out" in command("run", warc, "--languages", "de")[0]
    command("run", warc)
    assert size() == 1
    assert command("clean", "--languages", "")[0].startswith("Corpus: 1 to 5 pages\nFilters: --languages ''")
    config("[collections.default]\nmin_words = 100")
    assert "Corpus: 5 to 4 pages" in command("run", warc)[0]
    config("")
    monkeypatch.setenv("PAGECUT_LANGUAGES", "de")
    command("run", warc)
    assert size() == 0

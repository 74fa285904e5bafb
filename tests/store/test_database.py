from contextlib import closing
from pathlib import Path

import psycopg2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from etl.errors import PagecutError
from etl.page import make_document
from etl.records.layout import Layout
from etl.records.packing import unpack
from etl.settings import Settings
from etl.store.copying import copy_rows, storable
from etl.store.database import connect, transaction
from etl.store.files import Store
from etl.store.migrations import migrate
from tests.support.pages import paragraphs

AWKWARD = st.text(st.one_of(st.sampled_from("\\N.:\t\r\n\0\ud800'"), st.characters()))


@given(st.lists(st.tuples(st.none() | AWKWARD, st.none() | AWKWARD)))
def test_copy_keeps_any_text_as_text(database, rows):
    with closing(connect()) as connection:
        connection.execute("CREATE TEMPORARY TABLE pairs (n serial, a text, b text)")
        copy_rows(connection, "pairs", ["a", "b"], rows)
        stored = connection.rows("SELECT a, b FROM pairs ORDER BY n")
    assert stored == [tuple(value and storable(value) for value in row) for row in rows]


def test_database_of_a_newer_version_is_refused(database, query):
    query("INSERT INTO migrations VALUES ('9999_future')")
    with pytest.raises(PagecutError, match="newer pagecut"), transaction() as connection:
        migrate(connection)


def test_store_file_of_a_newer_format_is_refused(home):
    (home / "store").mkdir(parents=True)
    (home / "store/x.layouts").write_bytes(b"pagecut items 999\n")
    with pytest.raises(PagecutError, match="newer"):
        Store().read_items("x.layouts")


def test_layouts_of_format_1_are_still_read(monkeypatch):
    monkeypatch.setenv("PAGECUT_STORE", str(Path(__file__).parent))
    [item] = Store().read_items("format-1.layouts")
    layout = unpack(item.payload, Layout)
    assert item.url == "http://a.example/" and layout.geometry.text_boxes.shape == (len(layout.texts), 4)
    assert "\n\n".join(paragraphs(1)) in make_document(layout, Settings()).text


@pytest.mark.parametrize("scheme", ["postgres", "postgresql+psycopg2"])
def test_a_url_may_be_spelled_as_other_tools_spell_it(database, query, monkeypatch, scheme):
    monkeypatch.setenv("PAGECUT_DATABASE_URL", database.replace("postgresql", scheme, 1))
    assert query("SELECT count(*) FROM runs") == [(0,)]


@pytest.mark.parametrize("password", ["top@secret", "secret/top", "top%secret"])
def test_a_password_that_breaks_the_url_is_not_shown(monkeypatch, password):
    monkeypatch.setenv("PAGECUT_DATABASE_URL", f"postgresql://me:{password}@127.0.0.1:1/corpus")
    with pytest.raises(PagecutError, match="%40") as raised:
        connect()
    assert "secret" not in str(raised.value)


def test_an_idle_connection_that_the_server_closed_is_replaced(database, query):
    [(idle,)] = query("SELECT pg_backend_pid()")
    with closing(psycopg2.connect(database)) as other:
        other.cursor().execute("SELECT pg_terminate_backend(%s, 5000)", [idle])
    assert query("SELECT pg_backend_pid()") != [(idle,)]


def test_an_error_undoes_its_transaction(query):
    with pytest.raises(ZeroDivisionError), transaction() as connection:
        connection.execute("INSERT INTO migrations VALUES ('half done')")
        raise ZeroDivisionError
    assert not query("SELECT true FROM migrations WHERE name = 'half done'")

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import text

from etl.errors import PagecutError
from etl.store.copying import copy_rows, storable
from etl.store.files import Store
from etl.store.migrations import migrate

AWKWARD = st.text(st.one_of(st.sampled_from("\\N.:\t\r\n\0\ud800'"), st.characters()))


@given(st.lists(st.tuples(st.none() | AWKWARD, st.none() | AWKWARD)))
def test_copy_keeps_any_text_as_text(engine, rows):
    with engine.connect() as connection:
        connection.execute(text("CREATE TEMPORARY TABLE pairs (n serial, a text, b text)"))
        copy_rows(connection, "pairs", ["a", "b"], rows)
        stored = connection.execute(text("SELECT a, b FROM pairs ORDER BY n")).all()
    assert stored == [tuple(value and storable(value) for value in row) for row in rows]


def test_database_of_a_newer_version_is_refused(engine, query):
    migrate(engine)
    query("INSERT INTO migrations VALUES ('9999_future')")
    with pytest.raises(PagecutError, match="newer pagecut"):
        migrate(engine)


def test_store_file_of_a_newer_format_is_refused(home):
    (home / "store").mkdir(parents=True)
    (home / "store/x.layouts").write_bytes(b"pagecut items 999\n")
    with pytest.raises(PagecutError, match="newer"):
        Store().read_items("x.layouts")

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import text

from etl.errors import PagecutError
from etl.page import make_document
from etl.records.layout import Layout
from etl.records.packing import unpack
from etl.settings import Settings
from etl.store.copying import copy_rows, storable
from etl.store.files import Store
from etl.store.migrations import migrate
from tests.support.pages import paragraphs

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


def test_layouts_of_format_1_are_still_read(monkeypatch):
    monkeypatch.setenv("PAGECUT_STORE", str(Path(__file__).parent))
    [item] = Store().read_items("format-1.layouts")
    layout = unpack(item.payload, Layout)
    assert item.url == "http://a.example/" and layout.geometry.text_boxes.shape == (len(layout.texts), 4)
    assert "\n\n".join(paragraphs(1)) in make_document(layout, Settings()).text

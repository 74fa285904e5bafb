from contextlib import closing

import psycopg2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import Column, MetaData, Table, Text, inspect

from etl.db import tables
from etl.db.copying import copy_rows
from etl.db.engine import engine, transaction
from etl.db.migrations import migrate
from etl.errors import PagecutError
from etl.records.text import storable
from tests.support.rows import execute

AWKWARD = st.text(st.one_of(st.sampled_from("\\N.:\t\r\n\0\ud800'"), st.characters()))


@given(st.lists(st.tuples(st.none() | AWKWARD, st.none() | AWKWARD)))
def test_copy_keeps_any_text_as_text(database, rows):
    pairs = Table("pairs", MetaData(), Column("a", Text), Column("b", Text))
    with transaction() as connection:
        execute(connection, "CREATE TEMPORARY TABLE pairs (n serial, a text, b text) ON COMMIT DROP")
        copy_rows(connection, list(pairs.c), rows)
        stored = execute(connection, "SELECT a, b FROM pairs ORDER BY n")
    assert stored == [tuple(value and storable(value) for value in row) for row in rows]


def test_database_of_a_newer_version_is_refused(database, query):
    query("INSERT INTO migrations VALUES ('9999_future')")
    with pytest.raises(PagecutError, match="newer pagecut"), engine().connect() as connection:
        migrate(connection)


@pytest.mark.parametrize("scheme", ["postgres", "postgresql+psycopg2"])
def test_a_url_may_be_spelled_as_other_tools_spell_it(database, query, monkeypatch, scheme):
    monkeypatch.setenv("PAGECUT_DATABASE_URL", database.replace("postgresql", scheme, 1))
    assert query("SELECT count(*) FROM runs") == [(0,)]


@pytest.mark.parametrize("password", ["top@secret", "secret/top", "top%secret"])
def test_a_password_that_breaks_the_url_is_not_shown(monkeypatch, password):
    monkeypatch.setenv("PAGECUT_DATABASE_URL", f"postgresql://me:{password}@127.0.0.1:1/corpus")
    with pytest.raises(PagecutError, match="%40") as raised:
        engine()
    assert "secret" not in str(raised.value)


def test_an_idle_connection_that_the_server_closed_is_replaced(database, query):
    [(idle,)] = query("SELECT pg_backend_pid()")
    with closing(psycopg2.connect(database)) as other:
        other.cursor().execute("SELECT pg_terminate_backend(%s, 5000)", [idle])
    assert query("SELECT pg_backend_pid()") != [(idle,)]


def test_an_error_undoes_its_transaction(query):
    with pytest.raises(ZeroDivisionError), transaction() as connection:
        execute(connection, "INSERT INTO migrations VALUES ('half done')")
        raise ZeroDivisionError
    assert not query("SELECT true FROM migrations WHERE name = 'half done'")


@pytest.mark.parametrize("table", tables.metadata.tables.values(), ids=lambda table: table.name)
def test_tables_are_as_the_migrations_make_them(database, table):
    dialect = engine().dialect
    migrated = {
        column["name"]: column["type"].compile(dialect)
        for column in inspect(engine()).get_columns(table.name, table.schema)
    }
    declared = {column.name: column.type.compile(dialect) for column in table.c}
    assert declared.items() <= migrated.items()
    assert migrated.keys() - declared.keys() <= {"applied_at", "created_at", "forgotten_at"}  # filled by default

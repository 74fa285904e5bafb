"""Rows into a table, by COPY."""

import io
from collections.abc import Iterable, Sequence
from itertools import islice

from psycopg2 import sql

from etl.store.connection import Connection

_ROWS_AT_ONCE = 5_000


def copy_rows(connection: Connection, table: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Values are None, strings, or things whose `str` PostgreSQL reads. `rows` may itself use the connection."""
    statement = sql.SQL("COPY {} ({}) FROM STDIN").format(
        sql.Identifier(table), sql.SQL(", ").join(map(sql.Identifier, columns))
    )
    remaining = iter(rows)
    while lines := b"".join(map(_line, islice(remaining, _ROWS_AT_ONCE))):
        connection.cursor().copy_expert(statement, io.BytesIO(lines), size=1 << 20)


def storable(text: str) -> str:
    """Without what PostgreSQL's text cannot hold: NUL and lone surrogates."""
    return text.replace("\0", "").encode(errors="replace").decode()


def _line(row: Sequence[object]) -> bytes:
    # Joined on NUL, which no stored text holds, so that the whole row is escaped in one go.
    fields = ["\0N" if v is None else "\0:" + (v.replace("\0", "") if type(v) is str else str(v)) for v in row]
    line = "".join(fields).encode(errors="replace")
    line = line.replace(b"\\", b"\\\\").replace(b"\n", b"\\n").replace(b"\r", b"\\r").replace(b"\t", b"\\t")
    return line.replace(b"\0N", b"\t\\N").replace(b"\0:", b"\t")[1:] + b"\n"

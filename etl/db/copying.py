"""Rows into a table by COPY, which SQLAlchemy leaves to the driver."""

import io
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import IO, Any, cast

from psycopg2 import extensions, sql
from sqlalchemy import Column, Connection

_ROWS_AT_ONCE = 5_000
_BUFFER_BYTES = 2**20


def copy_rows(connection: Connection, columns: Sequence[Column[Any]], rows: Iterable[Sequence[object]]) -> None:
    """Values are None, strings, or things whose `str` PostgreSQL reads. `rows` may itself use the connection."""
    remaining = iter(rows)
    while lines := b"".join(map(copy_line, islice(remaining, _ROWS_AT_ONCE))):
        copy_lines(connection, columns, io.BytesIO(lines))


def copy_lines(connection: Connection, columns: Sequence[Column[Any]], lines: IO[bytes]) -> None:
    """`lines` were made by `copy_line`."""
    table = sql.Identifier(columns[0].table.name)
    names = sql.SQL(", ").join(sql.Identifier(column.name) for column in columns)
    cursor = cast(extensions.cursor, connection.connection.cursor())
    cursor.copy_expert(sql.SQL("COPY {} ({}) FROM STDIN").format(table, names), lines, size=_BUFFER_BYTES)


def copy_line(row: Sequence[object]) -> bytes:
    # Joined on NUL, which no stored text holds, so that the whole row is escaped in one go.
    fields = ["\0N" if v is None else "\0:" + (v.replace("\0", "") if type(v) is str else str(v)) for v in row]
    line = "".join(fields).encode(errors="replace")
    line = line.replace(b"\\", b"\\\\").replace(b"\n", b"\\n").replace(b"\r", b"\\r").replace(b"\t", b"\\t")
    return line.replace(b"\0N", b"\t\\N").replace(b"\0:", b"\t")[1:] + b"\n"


def text_array(texts: Iterable[str]) -> str:
    """The texts as a value for a `text[]` column."""
    members = [text.replace("\\", "\\\\").replace('"', '\\"') for text in texts]
    return '{"' + '","'.join(members) + '"}' if members else "{}"

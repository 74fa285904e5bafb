"""A connection whose statements give rows with named fields."""

from collections import namedtuple
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from psycopg2 import extensions

Row = Any  # a named tuple
Parameters = Mapping[str, object] | Sequence[object] | None  # for psycopg2's %(name)s, or its %s


class Connection(extensions.connection):
    def execute(self, statement: str, parameters: Parameters = None) -> extensions.cursor:
        cursor = self.cursor()
        cursor.execute(statement, parameters)
        return cursor

    def rows(self, statement: str, parameters: Parameters = None) -> list[Row]:
        cursor = self.execute(statement, parameters)
        return list(map(_row_type(column_names(cursor))._make, cursor)) if cursor.description else []

    def row(self, statement: str, parameters: Parameters = None) -> Row | None:
        return next(iter(self.rows(statement, parameters)), None)

    def values(self, statement: str, parameters: Parameters = None) -> list[Any]:
        """The first column."""
        return [row[0] for row in self.execute(statement, parameters)]

    def value(self, statement: str, parameters: Parameters = None) -> Any:
        """The first column of the first row; None if there is no row."""
        row = self.row(statement, parameters)
        return row[0] if row else None


def column_names(cursor: extensions.cursor) -> tuple[str, ...]:
    return tuple(column.name for column in cursor.description or ())


@cache
def _row_type(names: tuple[str, ...]) -> Any:
    return namedtuple("Row", names, rename=True)  # psycopg2's own NamedTupleCursor refuses a name that repeats

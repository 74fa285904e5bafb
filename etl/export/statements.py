"""SQL as a user typed it: cut into statements, run in turn, and each result streamed as CSV."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import IO, Any

import psycopg2
from psycopg2 import extensions, extras
from sqlalchemy import Connection

from etl.errors import PagecutError
from etl.export.csv_text import write_csv

_FETCHED_ROWS = 500
# PostgreSQL's lexical rules, as far as they decide whether a semicolon ends a statement.
_TOKEN = re.compile(
    r"""
    (?P<blank> \s+ | --[^\n\r]* ) | (?P<comment> /\* ) | :: | :'(?P<variable>\w+)'
    | [eE]'(?:[^'\\]++|\\.|'')*+'? | '[^']*'? | "[^"]*"?
    | (?P<tag> \$(?:[^\W\d]\w*)?\$ ) .*? (?:(?P=tag)|\Z)
    | \w[\w$]* | .
    """,
    re.VERBOSE | re.DOTALL,
)
_COMMENT_MARK = re.compile(r"/\*|\*/")
_QUERY = re.compile(r"\(|(select|with|table|values)\b", re.IGNORECASE)
_COPY_OUT = re.compile(r"copy\b.*\bto\s+stdout\b", re.IGNORECASE | re.DOTALL)
# Values are printed as PostgreSQL writes them, since Python's types cannot hold them all. Booleans are spelled out.
_AS_WRITTEN = extensions.new_type(
    tuple(extensions.string_types.keys() - {*extensions.BOOLEAN.values, *psycopg2.STRING.values}),
    "AS_WRITTEN",
    lambda value, _: value,
)


def split(script: str, variables: Mapping[str, str]) -> list[str]:
    """Its statements, with each `:'name'` replaced by that variable as a literal, as psql does."""
    statements: list[list[str]] = [[]]
    position = depth = 0
    while token := _TOKEN.match(script, position):
        piece, position = token[0], token.end()
        if token["comment"]:
            piece, position = " ", _comment_end(script, position)
        if name := token["variable"]:
            piece = _literal(variables[name]) if name in variables else piece
        depth += (piece == "(") - (piece == ")")
        if piece == ";" and depth <= 0:
            statements.append([])
        elif statements[-1] or not (token["blank"] or token["comment"]):
            statements[-1].append(piece)
    return ["".join(pieces) for pieces in statements if pieces]


def run_script(connection: Connection, script: str, variables: Mapping[str, str], file: IO[bytes]) -> None:
    """On a connection in autocommit, so each statement commits unless the script says BEGIN. An error stops it."""
    statements = split(script, variables)
    if not statements:
        raise PagecutError("the query is empty")
    # The driver's own cursor: the script decides on transactions, and its text must reach the server as it is.
    cursor: Any = connection.connection.cursor()
    extensions.register_type(_AS_WRITTEN, cursor)
    for statement in statements:
        # With this callback Ctrl-C cancels the statement, rather than waiting for it. COPY does not allow one.
        extensions.set_wait_callback(None if _COPY_OUT.match(statement) else extras.wait_select)
        try:
            _run(cursor, statement, file)
        except psycopg2.Error as error:
            raise PagecutError(_explain(error, statement)) from None
        finally:
            extensions.set_wait_callback(None)


def _run(cursor: Any, statement: str, file: IO[bytes]) -> None:
    if _COPY_OUT.match(statement):
        cursor.copy_expert(statement, file)
    elif not (_QUERY.match(statement) and _stream(cursor, statement, file)):
        cursor.execute(statement)
        if cursor.description:
            write_csv(file, _column_names(cursor), [cursor])


def _stream(cursor: Any, query: str, file: IO[bytes]) -> bool:
    """Return False if a cursor cannot hold it, as with SELECT INTO or a WITH that writes."""
    alone = cursor.connection.info.transaction_status == extensions.TRANSACTION_STATUS_IDLE
    cursor.execute(f"{'BEGIN' if alone else 'SAVEPOINT pagecut_sql'}; SET LOCAL cursor_tuple_fraction = 1")
    try:
        cursor.execute(f"DECLARE pagecut_sql NO SCROLL CURSOR FOR {query}")
    except (psycopg2.ProgrammingError, psycopg2.NotSupportedError):
        cursor.execute("ROLLBACK" if alone else "ROLLBACK TO pagecut_sql")
        return False
    batches = _batches(cursor)
    first = next(batches, [])
    write_csv(file, _column_names(cursor), chain([first], batches))
    cursor.execute("COMMIT" if alone else "CLOSE pagecut_sql")
    return True


def _column_names(cursor: Any) -> list[str]:
    return [column.name for column in cursor.description or ()]


def _batches(cursor: Any) -> Iterator[list[tuple[Any, ...]]]:
    while True:
        cursor.execute(f"FETCH {_FETCHED_ROWS} FROM pagecut_sql")
        if not cursor.rowcount:
            return
        yield cursor.fetchall()


def _explain(error: psycopg2.Error, statement: str) -> str:
    message = error.diag.message_primary or str(error).strip().partition("\n")[0]
    place = int(error.diag.statement_position or 0)
    if place and (unset := re.match(r":'(\w+)'", statement[place - 1 :])):
        return f"the query needs --set {unset[1]}=VALUE"
    return f"{message}. {error.diag.message_hint}" if error.diag.message_hint else message


def _comment_end(script: str, position: int) -> int:
    depth = 1
    for mark in _COMMENT_MARK.finditer(script, position):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    raise PagecutError("unterminated /* comment")


def _literal(value: str) -> str:
    return " E'" + value.replace("\\", "\\\\").replace("'", "''") + "'"

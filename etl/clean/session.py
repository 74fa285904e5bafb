"""The transaction of one round of cleaning."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from etl.clean.minhash import Text
from etl.settings.clean import CleanOptions
from etl.store.connection import Connection

T = TypeVar("T")
PAGES_AT_ONCE = 500


class Session:
    def __init__(self, connection: Connection, options: CleanOptions) -> None:
        self.connection = connection
        self.options = options

    def rows(self, statement: str, *parameters: object) -> Sequence[Any]:
        return self.connection.rows(statement, parameters)

    def values(self, statement: str, *parameters: object) -> list[Any]:
        return self.connection.values(statement, parameters)

    def texts(self, page_ids: Iterable[int]) -> dict[int, Text]:
        """Without those that have been deleted since: their URLs are in the queue."""
        statement = "SELECT page_id, host, title, text FROM pages WHERE page_id = ANY (%s::bigint[])"
        return {page_id: Text(*rest) for page_id, *rest in self.rows(statement, array(page_ids))}


def array(values: Iterable[object]) -> str:
    """Numbers or UUIDs as an array literal, which both ends handle many times faster than ARRAY[…]."""
    return "{" + ",".join(map(str, values)) + "}"


def columns(rows: Sequence[tuple[int, int, int]]) -> list[str]:
    """For `unnest`."""
    return [array(column) for column in zip(*rows, strict=True)] or ["{}"] * 3


def batches(items: Iterable[T], size: int = PAGES_AT_ONCE) -> Iterator[list[T]]:
    everything = list(items)
    return (everything[start : start + size] for start in range(0, len(everything), size))

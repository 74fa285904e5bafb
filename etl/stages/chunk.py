"""A chunk: the unit of file, transaction and resume."""

from dataclasses import dataclass
from typing import Literal

from etl.store.connection import Row
from etl.store.database import transaction
from etl.store.runs import Run


@dataclass(frozen=True, slots=True)
class Chunk:
    run: Run
    number: int
    kind: Literal["urls", "records", "layouts"]
    inputs: int

    @property
    def warc(self) -> str:
        return f"warc/{self.run.folder}/{self.number}.warc.gz"

    @property
    def companion_warc(self) -> str:
        return f"warc/{self.run.folder}/{self.number}.late.warc.gz"

    @property
    def layouts(self) -> str:
        return f"layouts/{self.run.folder}/{self.number}.layouts"

    @property
    def fetched(self) -> str:
        return f"work/{self.run.folder}/{self.number}.fetched"

    @property
    def documents(self) -> str:
        return f"work/{self.run.folder}/{self.number}.documents"

    def rows(self, columns: str, joins: str) -> list[Row]:
        """Its inputs, as `i`, in order."""
        query = f"SELECT {columns} FROM inputs i {joins} WHERE (i.run_id, i.chunk) = (%s, %s) ORDER BY i.position"
        with transaction() as connection:
            return connection.rows(query, [self.run.run_id, self.number])


def pending_chunks(run: Run, batch: int | None = None) -> list[Chunk]:
    """Those not yet loaded, of one batch or of all."""
    query = (
        "SELECT chunk, kind, inputs FROM chunks"
        " WHERE run_id = %(run_id)s AND loaded_at IS NULL AND batch = coalesce(%(batch)s, batch) ORDER BY chunk"
    )
    with transaction() as connection:
        return [Chunk(run, *row) for row in connection.rows(query, {"run_id": run.run_id, "batch": batch})]

"""A chunk: the unit of file, transaction and resume."""

from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Row, text

from etl.store.database import get_engine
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

    def rows(self, columns: str, joins: str) -> list[Row[Any]]:
        """Its inputs, as `i`, in order."""
        query = (
            f"SELECT {columns} FROM inputs i {joins} WHERE (i.run_id, i.chunk) = (:run_id, :chunk) ORDER BY i.position"
        )
        with get_engine().connect() as connection:
            return list(connection.execute(text(query), {"run_id": self.run.run_id, "chunk": self.number}))


def pending_chunks(run: Run, batch: int | None = None) -> list[Chunk]:
    """Those not yet loaded, of one batch or of all."""
    query = text(
        "SELECT chunk, kind, inputs FROM chunks"
        " WHERE run_id = :run_id AND loaded_at IS NULL AND batch = coalesce(:batch, batch) ORDER BY chunk"
    )
    with get_engine().connect() as connection:
        return [Chunk(run, *row) for row in connection.execute(query, {"run_id": run.run_id, "batch": batch})]

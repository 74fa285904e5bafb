"""The stage that turns a chunk's documents into rows, in one transaction."""

from etl.stages.chunk import Chunk
from etl.stages.segment import segment
from etl.stages.worker import Worker
from etl.store.database import transaction
from etl.store.loading import load_items
from etl.store.runs import timed


def load(worker: Worker, chunk: Chunk) -> None:
    """Like each stage, it first runs the one before if that has left no file, as after a cleared task."""
    run_id = chunk.run.run_id
    segment(worker, chunk)
    with transaction() as connection, timed(run_id, "load", chunk.number, connection):
        values = {"run_id": run_id, "chunk": chunk.number}
        claim = (
            "UPDATE chunks SET loaded_at = now() WHERE (run_id, chunk) = (%(run_id)s, %(chunk)s) AND loaded_at IS NULL"
        )
        if connection.execute(claim, values).rowcount:
            load_items(connection, run_id, chunk.number, worker.store.read_items(chunk.documents))
    worker.store.remove(chunk.documents)
    if chunk.kind == "urls":
        worker.store.remove(chunk.fetched)

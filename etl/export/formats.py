"""Batches of pages as JSON Lines, CSV or Parquet."""

from collections.abc import Callable, Iterable, Sequence
from typing import IO, Any

import msgspec

from etl.export import columns
from etl.export.csv_text import write_csv
from etl.export.output import write_text

Batches = Iterable[Sequence[Sequence[Any]]]
_ROW_GROUP_BYTES = 32 * 2**20


def write_jsonl(file: IO[bytes], names: Sequence[str], batches: Batches) -> None:
    encoder = msgspec.json.Encoder()
    for rows in batches:
        lines = encoder.encode_lines(_records(names, rows, msgspec.Raw)).decode()
        for separator in "\x85\u2028\u2029":  # legal in JSON, but some readers end a line at them
            lines = lines.replace(separator, f"\\u{ord(separator):04x}")
        write_text(file, lines)


def write_parquet(file: IO[bytes], names: Sequence[str], batches: Batches) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    def arrow_type(name: str) -> Any:
        if name == "blocks":
            return pa.list_(pa.struct({name: pa.type_for_alias(alias) for name, alias in columns.BLOCK.items()}))
        return pa.timestamp("us", "UTC") if name == "captured_at" else pa.type_for_alias(columns.TYPES[name])

    schema = pa.schema({name: arrow_type(name) for name in names})
    # The writer keeps every row group's statistics to the end, and those of a body are whole bodies.
    described = [name for name in names if name not in ("text", "markdown", "blocks")]
    with parquet.ParquetWriter(file, schema, compression="zstd", write_statistics=described) as writer:
        group, size = [], 0
        for rows in batches:
            group.append(pa.RecordBatch.from_pylist(_records(names, rows, msgspec.json.decode), schema))
            size += group[-1].nbytes
            if size > _ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, size = [], 0
        if group:
            writer.write_table(pa.Table.from_batches(group))


def _records(
    names: Sequence[str], rows: Sequence[Sequence[Any]], read_blocks: Callable[[str], object]
) -> list[dict[str, Any]]:
    records = [dict(zip(names, row, strict=True)) for row in rows]
    if "blocks" in names:
        for record in records:
            record["blocks"] = read_blocks(record["blocks"])
    return records


WRITERS = {"jsonl": write_jsonl, "parquet": write_parquet, "csv": write_csv}

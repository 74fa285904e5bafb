"""CSV in which text stays text."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import IO

from etl.export.output import write_text

# Some spreadsheets trim a cell first. The arrows of a query plan are no formula.
_FORMULA = re.compile(r"[=+\-@\t\r\n＝＋－＠]|\s+(?:[=+@]|-(?!>))")
_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?(e[+-]?[0-9]+)?")


def write_csv(file: IO[bytes], header: Sequence[str], batches: Iterable[Iterable[Sequence[object]]]) -> None:
    lines: list[str] = []
    # The writer quotes a carriage return only if it ends its own lines with one; shell tools want a bare newline.
    writer = csv.writer(SimpleNamespace(write=lambda line: lines.append(line[:-2] + "\n")))
    writer.writerow(map(_cell, header))
    for rows in batches:
        writer.writerows(map(_cell, row) for row in rows)
        write_text(file, "".join(lines))
        lines.clear()
    write_text(file, "".join(lines))


def _cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value
    if isinstance(value, list):
        return json.dumps(value, ensure_ascii=False)
    return str(value).lower() if isinstance(value, bool) else value

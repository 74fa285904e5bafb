"""Where a command's result goes: a file that appears whole or not at all, or standard output."""

import os
import re
import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from etl.errors import PagecutError
from etl.locations import atomic_write

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@contextmanager
def output(path: Path | None) -> Iterator[IO[bytes]]:
    """None and `-` are standard output. If its reader goes away, as `head` does, the command ends quietly."""
    try:
        if path is None or str(path) == "-":
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif (path.exists() and not path.is_file()) or path.parent in (Path("/dev"), Path("/dev/fd")):
            with path.open("ab") as stream:
                yield stream
        else:
            with _replacing(path.resolve()) as file:
                yield file
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's last flush would complain
        sys.exit(0)
    except OSError as error:
        raise PagecutError(f"cannot write {path or 'the output'}: {error.strerror or error}") from None


def write_text(file: IO[bytes], text: str) -> None:
    """A terminal is shown control characters as escapes, so that page text cannot command it."""
    file.write((_CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text) if file.isatty() else text).encode())


@contextmanager
def unwinding_on_sigterm() -> Iterator[None]:
    """Like Ctrl-C, so that no partial file stays."""
    usual_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, usual_handler)


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that is replaced keeps its permissions."""
    with unwinding_on_sigterm(), atomic_write(path) as file:
        if path.exists():
            shutil.copymode(path, file.name)
        yield file

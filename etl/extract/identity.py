"""Which model the options name."""

import hashlib
from functools import lru_cache
from pathlib import Path

from etl.settings.extract import ExtractOptions
from etl.settings.options import OptionError

SHIPPED_MODEL = Path(__file__).with_name("body.model")


def model_file(options: ExtractOptions) -> tuple[Path, int]:
    """The path and the time of its last change: the key under which what was read from it may be cached."""
    path = options.model or SHIPPED_MODEL
    if not path.is_file():
        raise OptionError("model", f"there is no file {path}")
    return path, path.stat().st_mtime_ns


def model_identity(options: ExtractOptions) -> str:
    """Changes whenever the content of the model's file does."""
    return _digest(*model_file(options))


@lru_cache(maxsize=4)
def _digest(path: Path, _changed: int) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]

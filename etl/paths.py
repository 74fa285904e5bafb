"""Where pagecut's own files and its local state lie."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).parent


def bundled(folder: str) -> Path:
    """`sql`, `dags` or `plugins`: inside the package in a wheel, and beside it in a checkout."""
    in_wheel = _PACKAGE / "bundled" / folder
    return in_wheel if in_wheel.exists() else _PACKAGE.parent / folder


def home() -> Path:
    return Path(os.environ.get("PAGECUT_HOME") or "~/.local/share/pagecut").expanduser().absolute()

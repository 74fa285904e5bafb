"""What a page's result depends on besides its recipe: this machine's programs and fonts."""

import re
import subprocess
from functools import cache
from hashlib import sha256

from etl.render.chromium import find_chromium

_SECONDS = 30


@cache
def describe_environment() -> str:
    """The same on machines that render alike."""
    chromium = _version_in(_output(find_chromium() or "chromium", "--version"))
    tesseract = _version_in(_output("tesseract", "--version"))
    fonts = sorted(set(_output("fc-list", "--format", "%{fullname} %{fontversion}\n").splitlines()))
    return f"chromium {chromium}, tesseract {tesseract}, fonts {sha256(repr(fonts).encode()).hexdigest()[:8]}"


def _output(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=_SECONDS).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""


def _version_in(text: str) -> str:
    version = re.search(r"\d+(?:\.\d+)+", text)
    return version[0] if version else "none"

"""Settings for a process that does nothing but pagecut's work."""

import atexit
import gc
import os

from etl.paths import home


def dedicate() -> None:
    """Call it before numpy is imported."""
    # Work is shared out by process; the libraries' own thread pools would only compete with it.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    os.environ.setdefault("NODE_COMPILE_CACHE", str(home() / "cache"))  # Playwright's driver then starts sooner
    gc.set_threshold(100_000, 10, 10)  # pages make many objects and few cycles
    atexit.register(gc.freeze)  # and a last collection of all that the imports made takes a tenth of a second

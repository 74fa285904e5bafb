"""Settings for a process that does nothing but pagecut's work."""

import gc
import os


def dedicate() -> None:
    """Call it before numpy is imported."""
    # Work is shared out by process; the libraries' own thread pools would only compete with it.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    gc.set_threshold(100_000, 10, 10)  # pages make many objects and few cycles

"""The installed `pagecut` command, run as users run it."""

import socket
import subprocess
import sys
import time
from pathlib import Path

PAGECUT = Path(sys.executable).with_name("pagecut")


def pagecut(*arguments, check=True, **options):
    done = subprocess.run([PAGECUT, *map(str, arguments)], capture_output=True, text=True, timeout=600, **options)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=300, pause=0.1):
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(pause)
    return value

"""Runs jobs in forked processes that keep their state from job to job, and survives their deaths."""

import multiprocessing
import os
import shutil
import signal
import tempfile
import threading
import time
import traceback
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Generic, Self, TypeVar, cast

import psutil

from etl.errors import PagecutError

Job = TypeVar("Job")
SetUp = Callable[[], AbstractContextManager[Callable[[Job], None]]]  # run once in a process; gives what does a job

_ATTEMPTS = 3
_EXIT_SECONDS = 5


class Pool(Generic[Job]):
    def __init__(self, set_up: SetUp[Job], size: int) -> None:
        self._set_up, self._size = set_up, size
        self._processes: dict[BaseProcess, str] = {}  # each with its folder for temporary files
        self._idle: list[Connection] = []
        self._finished = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process, scratch in self._processes.items():
            process.join(_EXIT_SECONDS if self._finished else 0)
            if process.is_alive():
                os.kill(cast(int, process.pid), signal.SIGSTOP)  # so that it starts nothing more
                _kill_children(cast(int, process.pid))
                process.kill()
            process.join()
            shutil.rmtree(scratch, ignore_errors=True)

    def add_process(self) -> None:
        """Call it ahead of the jobs to have one set up by the time they come."""
        pipe, far_end = multiprocessing.Pipe()
        scratch = os.path.join(tempfile.gettempdir(), f"pagecut-{os.urandom(8).hex()}")
        arguments = far_end, self._set_up, os.getpid(), scratch
        process = multiprocessing.get_context("fork").Process(target=_serve, args=arguments)
        process.start()
        far_end.close()
        self._processes[process] = scratch
        self._idle.append(pipe)

    def run(self, jobs: Sequence[Job]) -> Iterator[Job]:
        """Yield each job as it is done. One whose process dies is given to another."""
        waiting, attempts = deque(range(len(jobs))), Counter[int]()
        busy: dict[Connection, int] = {}
        try:
            while waiting or busy:
                while waiting and len(busy) < self._size:
                    if not self._idle:
                        self.add_process()
                    pipe, number = self._idle.pop(), waiting.popleft()
                    busy[pipe] = number
                    attempts[number] += 1
                    with suppress(OSError):  # a death shows when its answer is awaited
                        pipe.send(jobs[number])
                for pipe in cast(list[Connection], wait(list(busy))):
                    number = busy.pop(pipe)
                    if _succeeded(pipe):
                        self._idle.append(pipe)
                        yield jobs[number]
                    elif attempts[number] == _ATTEMPTS:
                        raise PagecutError(f"a worker died {_ATTEMPTS} times on one job; is memory short?")
                    else:
                        waiting.appendleft(number)
        except BaseException:
            self.__exit__()  # before the caller tidies up after them
            raise
        for pipe in self._idle:
            with suppress(OSError):
                pipe.send(None)
        self._finished = bool(jobs)


def _succeeded(pipe: Connection) -> bool:
    """False if the process died. An error of its job is raised here."""
    try:
        fault = pipe.recv()
    except (EOFError, OSError):
        return False
    if fault:
        raise fault
    return True


def _serve(pipe: Connection, set_up: SetUp[Job], parent: int, scratch: str) -> None:
    os.setpgid(0, 0)  # Ctrl-C is for the parent, which then stops its workers; a browser must not seem to crash
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_die_with, args=(parent, scratch), daemon=True).start()
    try:
        os.mkdir(scratch, 0o700)
        os.environ["TMPDIR"] = tempfile.tempdir = scratch
        with set_up() as work:
            while (job := pipe.recv()) is not None:
                work(job)
                pipe.send(None)
    except PagecutError as error:
        pipe.send(PagecutError(str(error)))
    except OSError as error:
        pipe.send(PagecutError(f"{error.strerror or error} {error.filename or ''}".strip()))
    except Exception:
        pipe.send(RuntimeError(f"in a worker:\n{traceback.format_exc()}"))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _die_with(parent: int, scratch: str) -> None:
    while os.getppid() == parent:
        time.sleep(0.1)
    _kill_children(os.getpid())
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)


def _kill_children(pid: int) -> None:
    with suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                child.kill()

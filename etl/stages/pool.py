"""Runs jobs in forked processes that keep their state from job to job, and survives their deaths."""

import multiprocessing
import os
import signal
import threading
import time
import traceback
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import TypeVar, cast

from etl.errors import PagecutError
from etl.store.database import OUTAGES, describe

Job = TypeVar("Job")
State = TypeVar("State")
Result = TypeVar("Result")

_ATTEMPTS = 3
_OUTAGE_SECONDS = 60
_EXIT_SECONDS = 5


def outlasting_outages(action: Callable[[], Result]) -> Result:
    """Every stage may be repeated, so a restart of PostgreSQL only has to be waited out."""
    deadline, pause = None, 0.2
    while True:
        try:
            return action()
        except OUTAGES as error:
            deadline = deadline or time.monotonic() + _OUTAGE_SECONDS
            if time.monotonic() > deadline:
                raise PagecutError(f"the database failed: {describe(error)}") from None
            time.sleep(pause)
            pause = min(2 * pause, 5)


def in_processes(
    jobs: Sequence[Job],
    new_state: Callable[[], AbstractContextManager[State]],
    work: Callable[[State, Job], None],
    count: int,
) -> Iterator[Job]:
    """Yield each job as it is done. One whose process dies is given to a new one."""
    waiting, attempts = deque(range(len(jobs))), Counter[int]()
    processes: dict[Connection, BaseProcess] = {}
    busy: dict[Connection, int] = {}

    def assign(pipe: Connection) -> None:
        job = waiting.popleft() if waiting else None
        if job is not None:
            busy[pipe] = job
            attempts[job] += 1
        with suppress(OSError):  # a death shows when its answer is awaited
            pipe.send(job)

    try:
        while waiting or busy:
            while waiting and len(busy) < count:
                pipe, far_end = multiprocessing.Pipe()
                process = multiprocessing.get_context("fork").Process(
                    target=_serve, args=(far_end, jobs, new_state, work)
                )
                process.start()
                far_end.close()
                processes[pipe] = process
                assign(pipe)
            for pipe in cast(list[Connection], wait(list(busy))):
                job = busy.pop(pipe)
                try:
                    fault = pipe.recv()
                except (EOFError, OSError):
                    if attempts[job] == _ATTEMPTS:
                        raise PagecutError(f"a worker died {_ATTEMPTS} times on one job; is memory short?") from None
                    waiting.appendleft(job)
                    continue
                if fault:
                    raise fault
                assign(pipe)
                yield jobs[job]
    finally:
        _stop(list(processes.values()), at_once=bool(waiting or busy))


def _stop(processes: list[BaseProcess], *, at_once: bool) -> None:
    for process in processes if at_once else []:
        process.terminate()
    for process in processes:
        process.join(_EXIT_SECONDS)
        process.kill()
        process.join()


def _serve(
    pipe: Connection,
    jobs: Sequence[Job],
    new_state: Callable[[], AbstractContextManager[State]],
    work: Callable[[State, Job], None],
) -> None:
    os.setpgid(0, 0)  # Ctrl-C is for the parent, which then stops its workers; a browser must not seem to crash
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_die_with_parent, args=(os.getppid(),), daemon=True).start()
    with new_state() as state:
        while (job := pipe.recv()) is not None:
            try:
                outlasting_outages(lambda: work(state, jobs[job]))
            except PagecutError as error:
                pipe.send(PagecutError(str(error)))
                return
            except OSError as error:
                pipe.send(PagecutError(f"{error.strerror or error} {error.filename or ''}".strip()))
                return
            except Exception:
                pipe.send(RuntimeError(f"in a worker:\n{traceback.format_exc()}"))
                return
            pipe.send(None)


def _die_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)

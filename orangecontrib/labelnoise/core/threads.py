"""Whole jobs run side by side. BLAS gets one thread, since our matrices are too small to share out."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from ..progress import Progress, steps

N_WORKERS = min(os.cpu_count() or 1, 3)
SECONDS_BETWEEN_REPORTS = 0.05
Result = TypeVar("Result")

_lock = threading.Lock()
_users: list[object] = []
_limit: list[Any] = []


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """The limit is the whole process's, so of several widgets at work the first sets it and the last lifts it."""
    with _lock:
        if not _users:
            _limit.append(_controller().limit(limits=1, user_api="blas"))
        _users.append(None)
    try:
        yield
    finally:
        with _lock:
            _users.pop()
            if not _users:
                _limit.pop().restore_original_limits()


def run_all(jobs: Sequence[Callable[[Progress], Result]], progress: Progress, *, parallel: bool) -> list[Result]:
    """The jobs' results, in order. Only the caller's thread reports, and if that raises, the jobs stop."""
    if not parallel or N_WORKERS == 1 or len(jobs) <= 1:
        return [job(step) for job, step in zip(jobs, steps(progress, *[1] * len(jobs)), strict=True)]
    is_over = threading.Event()

    def stop_if_over(_done: float) -> None:
        if is_over.is_set():
            raise CancelledError

    with ThreadPoolExecutor(N_WORKERS) as pool:
        futures = [pool.submit(job, stop_if_over) for job in jobs]
        try:
            while waiting := wait(futures, SECONDS_BETWEEN_REPORTS).not_done:
                progress(1 - len(waiting) / len(jobs))
        finally:
            is_over.set()
            pool.shutdown(cancel_futures=True)
    return [future.result() for future in futures]

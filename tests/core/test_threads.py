import threading

import pytest

from orangecontrib.labelnoise.core import threads
from orangecontrib.labelnoise.progress import silent


@pytest.fixture(autouse=True)
def two_workers(monkeypatch):
    monkeypatch.setattr(threads, "N_WORKERS", 2)


def test_jobs_run_side_by_side_and_keep_their_order():
    meeting = threading.Barrier(2, timeout=10)
    jobs = [lambda _, name=name: (meeting.wait(), name)[1] for name in "ab"]
    assert threads.run_all(jobs, silent, parallel=True) == ["a", "b"]


def test_the_callers_thread_reports_and_its_cancel_stops_the_jobs():
    reporters, stopped = set(), []

    def endless(progress):
        try:
            while not threading.Event().wait(0.001):
                progress(0)
        finally:
            stopped.append(True)

    def cancel(_done):
        reporters.add(threading.current_thread())
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        threads.run_all([endless] * 2, cancel, parallel=True)
    assert reporters == {threading.current_thread()} and len(stopped) == 2


def test_a_jobs_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        threads.run_all([lambda _: 1, lambda _: 1 / 0], silent, parallel=True)

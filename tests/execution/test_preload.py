"""Workers that start while a command loads."""

import gc
import os
import sys
import threading
from pathlib import Path

import pytest

from deckflux.execution import local, preload


@pytest.mark.parametrize(
    ("cores", "jobs", "scheduler", "workers"),
    [(2, None, None, 1), (1, None, None, 0), (8, 1, None, 0), (2, 9, None, 1), (64, None, None, 3), (8, None, "x", 0)],
)
def test_only_the_workers_that_a_study_may_use_start(monkeypatch, cores, jobs, scheduler, workers):
    started = []
    monkeypatch.setattr(preload, "usable_cores", lambda: cores)
    monkeypatch.setattr(preload, "start_workers", lambda count, *_: started.append(count))
    monkeypatch.setattr(gc, "freeze", lambda: None)
    monkeypatch.delitem(sys.modules, "colorsys", raising=False)
    for _ in range(2):  # the second time there is nothing to load
        preload.preload("colorsys", jobs, scheduler)
    assert sum(started) == workers
    assert "colorsys" in sys.modules
    assert gc.isenabled()


def test_without_an_early_worker_work_set_aside_is_done_here_once_and_when_needed():
    local.stop_workers()
    calls = []
    result = local.aside(lambda: calls.append(1) or os.getpid())
    assert not calls
    assert (result(), result(), calls) == (os.getpid(), os.getpid(), [1])


@pytest.mark.slow
def test_an_early_worker_prepares_itself_and_takes_what_work_it_can(tmp_path):
    local.stop_workers()
    here, lock = os.getpid(), threading.Lock()
    try:
        local.start_workers(1, Path.touch, tmp_path / "ready")
        local._workers[here][0].prepared.result(60)
        assert (tmp_path / "ready").exists()
        assert local.aside(os.getpid)() != here
        assert local.aside(lambda: lock and os.getpid())() == here  # a lock cannot be sent
        assert local.aside(lambda: os.getpid() == here or os._exit(1))() is True
    finally:
        local.stop_workers()

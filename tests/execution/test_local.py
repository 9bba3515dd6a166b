import gc
import importlib
import os
import sys
import threading
import time
import tracemalloc
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from deckflux.core.errors import InputError
from deckflux.execution import Compute, Failure, local, run, run_tasks, try_tasks
from deckflux.execution.job import Job
from deckflux.execution.local import Pool
from deckflux.sim.match.threads import match_threads
from support.tasks import (
    die_while_answering,
    has_ended,
    kill_this_process,
    noise,
    wait_for_company,
    wait_until,
    whereabouts,
)


@pytest.fixture(autouse=True)
def _two_cores(monkeypatch):
    monkeypatch.setattr(run, "usable_cores", lambda: 2)


@pytest.mark.slow
def test_workers_give_the_serial_results_in_order_and_report_a_failure_alone(tmp_path):
    items = [item if item % 7 else -item - 1 for item in range(300)]
    seen = []
    compute = Compute(jobs=64, progress=lambda *step: seen.append((threading.current_thread(), *step)))
    outcomes = list(try_tasks(wait_for_company, str(tmp_path), items, compute, "Runs"))
    for item, outcome in zip(items, outcomes, strict=True):
        if item < 0:
            assert outcome.message == f"plan.toml, line 3: no run {item}"
            assert isinstance(outcome.error, InputError)
        else:
            np.testing.assert_array_equal(outcome["values"], noise(1, item)["values"])
            assert outcome["values"].flags.c_contiguous
    done = [outcome for outcome in outcomes if not isinstance(outcome, Failure)]
    assert len({int(outcome["pid"]) for outcome in done}) == 2
    assert {int(outcome["threads"]) for outcome in done} == {1}
    assert seen == [(threading.current_thread(), "Runs", count, 300) for count in range(301)]


def test_run_tasks_raises_the_first_failure_after_the_results_before_it():
    results = run_tasks(lambda _, item: {"x": np.array(1 / item)}, None, [1, 2, 0, 4], Compute(), "")
    assert [next(results)["x"], next(results)["x"]] == [1, 0.5]
    with pytest.raises(ZeroDivisionError):
        next(results)


@pytest.mark.slow
@pytest.mark.parametrize("die", [kill_this_process, die_while_answering])
def test_a_dead_workers_tasks_run_again_and_another_takes_its_place(tmp_path, real_workers, die):
    def task(parent, item):
        if os.getpid() != parent and not (tmp_path / "died").exists():
            (tmp_path / "died").write_text(str(os.getpid()))
            die()
        return noise(1, item) | whereabouts() | {"more than a pipe takes at once": np.zeros(10_000)}

    with real_workers():
        results = list(run_tasks(task, os.getpid(), range(20), Compute(), ""))
    assert int((tmp_path / "died").read_text()) not in {int(result["pid"]) for result in results}
    np.testing.assert_array_equal([r["values"] for r in results], [noise(1, item)["values"] for item in range(20)])


@pytest.mark.slow
def test_workers_that_keep_dying_leave_the_study_to_this_process(tmp_path, monkeypatch):
    def task(parent, item):
        if os.getpid() != parent:
            (tmp_path / str(os.getpid())).touch()
            kill_this_process()
        wait_until(lambda: len(list(tmp_path.iterdir())) == 3 and not local._shared().pool.is_open)
        time.sleep(0.3)  # for the dispatcher to notice
        return {"item": np.array(item)}

    monkeypatch.setattr(local, "_WORTH_A_WORKER", 1e-9)
    with pytest.warns(UserWarning, match="kept ending"):
        assert [each["item"] for each in run_tasks(task, os.getpid(), range(5), Compute(), "")] == [0, 1, 2, 3, 4]


@pytest.mark.slow
@pytest.mark.parametrize(("tasks", "seconds_each"), [(20, 0), (9, 0.05)])
def test_a_short_study_starts_no_process(monkeypatch, tasks, seconds_each):
    local.stop_workers()
    started = []
    monkeypatch.setattr(local, "Pool", lambda *_: started.append(1))
    results = run_tasks(lambda *_: time.sleep(seconds_each) or whereabouts(), None, range(tasks), Compute(), "")
    assert [result["pid"] for result in results] == [os.getpid()] * tasks
    assert not started


@pytest.mark.slow
def test_this_process_starts_at_once_and_a_worker_joins_during_its_first_task(tmp_path):
    def meet(folder, item):
        (folder / str(item)).touch()
        wait_until(lambda: len(list(folder.iterdir())) == 2)
        return whereabouts()

    local.stop_workers()
    first, second = run_tasks(meet, tmp_path, [0, 1], Compute(), "")
    assert first["pid"] == os.getpid() != second["pid"]


@pytest.fixture
def pools(monkeypatch, tmp_path):
    """The pools that get started, as mocks without processes."""

    def pool(size, _prepare, idle_seconds):
        started.append(Mock(size=size, idle_seconds=idle_seconds, submit=lambda *_: Future()))
        started[-1].new_file.return_value = tmp_path / "job"
        return started[-1]

    started = []
    monkeypatch.setattr(local, "Pool", pool)
    monkeypatch.setattr(local, "_by_process", {})
    return started


def test_the_pool_grows_with_the_waiting_work_but_only_when_a_new_start_pays(monkeypatch, pools):
    monkeypatch.setattr(local, "_HEAD_START", -1)
    sizes = []
    with closing(local.LocalWorkers(Job(noise, 1), size=32)) as workers:
        for seconds_waiting in (0.9, 1.1, 15, 20, 50, 1000, 2000):
            assert not workers.ready(seconds_waiting)  # none has loaded the job
            sizes.append(pools[-1].size if pools else 0)
    assert sizes == [0, 3, 3, 20, 20, 31, 31]
    assert [pool.idle_seconds for pool in pools] == [0, 0, 60]


@pytest.mark.slow
def test_a_larger_pool_takes_over_midway_and_the_smaller_one_ends(monkeypatch, tmp_path):
    def task(folder, item):
        """Slow until this process, the first worker and both of the second pool have taken part."""
        (folder / str(os.getpid())).touch()
        time.sleep(0.2 if len(list(folder.iterdir())) < 4 else 0)
        return noise(1, item) | whereabouts()

    def size_that_pays(_, pool, seconds_waiting):
        return 1 if pool is None else 2 * (pool.size == 1 and len(list(tmp_path.iterdir())) == 2)

    local.stop_workers()
    monkeypatch.setattr(run, "usable_cores", lambda: 3)
    monkeypatch.setattr(local.LocalWorkers, "_size_that_pays", size_that_pays)
    results = list(run_tasks(task, tmp_path, range(1000), Compute(), ""))
    np.testing.assert_array_equal([r["values"] for r in results], [noise(1, item)["values"] for item in range(1000)])
    first, *later = dict.fromkeys(int(each["pid"]) for each in results if each["pid"] != os.getpid())
    wait_until(lambda: not psutil.pid_exists(first), seconds=20)
    assert [psutil.pid_exists(pid) for pid in later] == [True, True]
    local.stop_workers()


@pytest.mark.slow
def test_a_study_uses_no_more_of_a_larger_pool_than_its_jobs_allow(monkeypatch, real_workers):
    def task(*_):
        started = time.time()
        time.sleep(0.02)
        return whereabouts() | {"span": np.array([started, time.time()])}

    def slow_pid():
        time.sleep(0.05)
        return os.getpid()

    local.stop_workers()
    monkeypatch.setattr(local._shared(), "pool", pool := Pool(2, int, idle_seconds=60))
    wait_until(lambda: len({each.result() for each in [pool.submit(slow_pid) for _ in range(4)]}) == 2)
    with real_workers():
        results = list(run_tasks(task, None, range(60), Compute(jobs=2), ""))
    pool.stop()
    spans = np.sort([each["span"] for each in results if each["pid"] != os.getpid()], axis=0)
    assert (spans[1:, 0] >= spans[:-1, 1]).all()


def worker_of_a_study(real_workers, task=whereabouts):
    """The result of a task that a worker ran."""
    with real_workers():
        results = list(run_tasks(task, None, range(3), Compute(), ""))
    return next(result for result in results if result["pid"] != os.getpid())


@pytest.mark.slow
def test_a_worker_stays_for_the_next_study_but_not_for_ever(real_workers):
    local.stop_workers()
    first, second = (int(worker_of_a_study(real_workers)["pid"]) for _ in range(2))
    assert first == second
    local._shared().pool.idle_seconds = 0.1
    wait_until(lambda: not psutil.pid_exists(first))
    assert worker_of_a_study(real_workers)["pid"] != first


@pytest.mark.slow
def test_a_warm_worker_does_not_run_a_module_as_it_was_before_an_edit(real_workers, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    for rate in (1, 22):
        source = f"import os\ndef task(*_):\n    return {{'pid': os.getpid(), 'rate': {rate}}}\n"
        Path("edited_rules.py").write_text(source)
        sys.modules.pop("edited_rules", None)
        assert worker_of_a_study(real_workers, importlib.import_module("edited_rules").task)["rate"] == rate
    del sys.modules["edited_rules"]


@pytest.mark.slow
def test_two_studies_at_once_share_the_workers(real_workers):
    def study(seed):
        return list(run_tasks(lambda *given: noise(*given) | whereabouts(), seed, range(30), Compute(), ""))

    with real_workers(), ThreadPoolExecutor(2) as threads:
        studies = list(threads.map(study, [1, 2]))
    assert len({int(result["pid"]) for results in studies for result in results} - {os.getpid()}) == 1
    for seed, results in enumerate(studies, 1):
        np.testing.assert_array_equal([r["values"] for r in results], [noise(seed, i)["values"] for i in range(30)])


@pytest.mark.slow
def test_leaving_a_study_stops_the_worker_that_is_busy_with_it(tmp_path, monkeypatch):
    def task(parent, _):
        if os.getpid() != parent:
            (tmp_path / str(os.getpid())).touch()
            time.sleep(600)
        return {"worker": int(wait_until(lambda: list(tmp_path.iterdir()))[0].name)}

    results = run_tasks(task, os.getpid(), range(5), Compute(), "")
    worker = psutil.Process(int(next(results)["worker"]))
    assert not has_ended(worker)
    results.close()
    wait_until(lambda: has_ended(worker), seconds=20)


@pytest.mark.slow
def test_linear_algebra_in_a_task_runs_on_one_thread(real_workers):
    def blas_threads(*_):
        return {"threads": [each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"]}

    with threadpool_limits(2), real_workers():
        if not (outside := blas_threads()["threads"]):
            pytest.skip("this NumPy's linear algebra has no thread control")
        results = list(run_tasks(blas_threads, None, range(3), Compute(), ""))
    assert set(outside) == {2}
    assert [set(result["threads"]) for result in results] == [{1}] * 3


def test_cores_that_no_process_uses_go_to_the_kernel_but_not_to_nested_studies():
    def threads(*_):
        return {"threads": np.array(match_threads())}

    def nested(*_):
        return next(run_tasks(threads, None, [0], Compute(), ""))

    assert next(run_tasks(threads, None, [0], Compute(), ""))["threads"] == 2
    assert [result["threads"] for result in run_tasks(nested, None, [0, 1], Compute(), "")] == [1, 1]
    assert match_threads() == 1


@pytest.mark.slow
def test_a_slow_reader_does_not_pile_up_results(tmp_path):
    def megabyte(folder, item):
        return {"pid": wait_for_company(folder, item)["pid"], "bulk": np.zeros(1 << 17)}

    tracemalloc.start()
    paused = False
    for result in run_tasks(megabyte, str(tmp_path), range(300), Compute(), ""):
        if result["pid"] != os.getpid() and not paused:
            paused = True
            time.sleep(0.7)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert paused
    assert peak < 40 << 20


def test_memory_does_not_grow_with_the_number_of_tasks(tmp_path):
    def peak(tasks):
        compute = Compute(jobs=1, store=tmp_path / str(tasks))
        tracemalloc.start()
        for _ in run_tasks(lambda *_: {"bulk": np.zeros(1 << 15)}, None, range(tasks), compute, ""):
            pass
        bytes_held = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return bytes_held

    list(run_tasks(noise, 1, [0], Compute(store=tmp_path), ""))  # reads the source, once
    assert peak(50) < 1.5 * peak(5)


def test_a_study_that_cannot_be_pickled_runs_here_with_a_warning():
    with pytest.warns(UserWarning, match="worker processes could not help"):
        results = list(run_tasks(lambda _, item: {"x": np.array(item)}, threading.Lock(), [1, 2], Compute(), ""))
    assert [result["x"] for result in results] == [1, 2]


def test_no_jobs_is_refused():
    with pytest.raises(InputError) as refused:
        Compute(jobs=0)
    assert refused.value.option == "jobs"


@given(st.integers(1, 256), st.none() | st.integers(1, 1000), st.integers(0, 1000))
def test_processes_times_threads_never_exceed_the_cores(available, jobs, tasks):
    processes, threads = local.share_cores(available, jobs, tasks)
    assert 1 <= processes * threads <= available < processes * (threads + 1)
    assert processes <= (jobs or available)


@pytest.mark.parametrize(
    ("cores", "jobs", "scheduler", "workers"),
    [(2, None, None, 1), (1, None, None, 0), (8, 1, None, 0), (2, 9, None, 1), (64, None, None, 3), (8, None, "x", 0)],
)
def test_a_command_preloads_only_the_workers_that_its_study_may_use(
    monkeypatch, pools, cores, jobs, scheduler, workers
):
    monkeypatch.setattr(local, "usable_cores", lambda: cores)
    monkeypatch.setattr(gc, "freeze", lambda: None)
    monkeypatch.delitem(sys.modules, "colorsys", raising=False)
    for _ in range(2):  # the second time there is nothing to load
        local.preload("colorsys", jobs, scheduler)
    assert sum(pool.size for pool in pools) == workers
    assert "colorsys" in sys.modules
    assert gc.isenabled()


def test_without_a_preloaded_worker_work_set_aside_is_done_here_once_and_when_needed(pools):
    calls = []
    result = local.aside(lambda: calls.append(1) or os.getpid())
    assert not calls
    assert (result(), result(), calls) == (os.getpid(), os.getpid(), [1])


@pytest.mark.slow
def test_a_preloaded_worker_takes_what_work_it_can(monkeypatch):
    here, lock, pool = os.getpid(), threading.Lock(), Pool(1, int, idle_seconds=60)
    monkeypatch.setattr(local._shared(), "preloaded", pool)
    pool.first_answer.result(90)
    assert local.aside(os.getpid)() != here
    assert local.aside(lambda: lock and os.getpid())() == here  # a lock cannot be sent
    assert local.aside(lambda: os.getpid() == here or os._exit(1))() is True

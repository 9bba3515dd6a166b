import os
import signal
import threading
import time
import tracemalloc

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deckflux.core.errors import InputError
from deckflux.execution import Compute, Failure, cores, local, run, run_tasks, try_tasks
from deckflux.sim.match.threads import match_threads
from support.tasks import has_ended, noise, same_arrays, start_script, wait_for_company, wait_until


@pytest.fixture(autouse=True)
def _two_cores(monkeypatch):
    monkeypatch.setattr(run, "usable_cores", lambda: 2)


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


def test_a_killed_worker_loses_nothing(tmp_path):
    results = []
    for outcome in run_tasks(wait_for_company, str(tmp_path), range(300), Compute(), ""):
        if outcome["pid"] != os.getpid() and all(earlier["pid"] == os.getpid() for earlier in results):
            psutil.Process(int(outcome["pid"])).kill()
        results.append(outcome)
    assert len({int(result["pid"]) for result in results}) >= 2
    np.testing.assert_array_equal([r["values"] for r in results], [noise(1, item)["values"] for item in range(300)])


def test_a_short_study_starts_no_process(monkeypatch):
    local.stop_workers()
    started = []
    monkeypatch.setattr(local, "Worker", lambda: started.append(1))
    results = list(run_tasks(noise, 5, range(20), Compute(), ""))
    assert all(same_arrays(result, {k: v.copy() for k, v in noise(5, i).items()}) for i, result in enumerate(results))
    assert not started


def test_cores_that_no_process_uses_go_to_the_kernel_but_not_to_nested_studies():
    def threads(*_):
        return {"threads": np.array(match_threads())}

    def nested(*_):
        return next(run_tasks(threads, None, [0], Compute(), ""))

    assert next(run_tasks(threads, None, [0], Compute(), ""))["threads"] == 2
    assert [result["threads"] for result in run_tasks(nested, None, [0, 1], Compute(), "")] == [1, 1]
    assert match_threads() == 1


@given(st.integers(1, 256), st.none() | st.integers(1, 1000), st.integers(0, 1000))
def test_processes_times_threads_never_exceed_the_cores(available, jobs, tasks):
    processes, threads = cores.share_cores(available, jobs, tasks)
    assert 1 <= processes * threads <= available < processes * (threads + 1)
    assert processes <= (jobs or available)


@pytest.mark.parametrize(("quota", "expected"), [("150000 100000", 2), ("max 100000", 8)])
def test_a_containers_quota_limits_the_cores(tmp_path, monkeypatch, quota, expected):
    (tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr(cores, "_CGROUP", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    assert cores.usable_cores() == expected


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


def test_a_study_that_cannot_be_pickled_runs_here_with_a_warning():
    with pytest.warns(UserWarning, match="worker processes could not help"):
        results = list(run_tasks(lambda _, item: {"x": np.array(item)}, threading.Lock(), [1, 2], Compute(), ""))
    assert [result["x"] for result in results] == [1, 2]


def test_no_jobs_is_refused():
    with pytest.raises(InputError, match="at least 1"):
        Compute(jobs=0)


UNGUARDED_SCRIPT = """
import os, pathlib, signal, time
import numpy as np
from deckflux.execution import Compute, run, run_tasks

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
run.usable_cores = lambda: 2
os.environ["PARENT"] = str(os.getpid())
print("script ran", flush=True)

class Doubler:
    def apply(self, item):
        return 2 * item

def task(rule, item):
    in_worker = os.environ["PARENT"] != str(os.getpid())
    if in_worker and pathlib.Path("helped").exists() and pathlib.Path("hang").exists():
        pathlib.Path("hanging").touch()
        time.sleep(600)
    if in_worker:
        print("noise from a task")
        pathlib.Path("helped").touch()
    time.sleep(0.002 if pathlib.Path("helped").exists() else 0.2)
    return {"value": np.array(rule.apply(item))}

results = list(run_tasks(task, Doubler(), range(400), Compute(store=pathlib.Path("out")), ""))
print(sum(int(result["value"]) for result in results))
"""


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_unguarded_script_with_its_own_class_leaves_no_orphans_and_resumes(tmp_path, how):
    (tmp_path / "hang").touch()
    script = start_script(tmp_path, UNGUARDED_SCRIPT)
    try:
        wait_until((tmp_path / "hanging").exists)
        workers = psutil.Process(script.pid).children(recursive=True)
        script.send_signal(how)
        script.communicate(timeout=30)
    finally:
        script.kill()
    assert len(workers) == 1
    wait_until(lambda: has_ended(workers[0]), seconds=10)
    kept = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.npz")}
    (tmp_path / "hang").unlink()
    out, err = start_script(tmp_path, UNGUARDED_SCRIPT).communicate(timeout=90)
    assert out.splitlines() == ["script ran", str(399 * 400)]
    assert "Traceback" not in err
    assert len(list(tmp_path.rglob("*.npz"))) == 400
    assert kept
    assert kept == {path: path.stat().st_mtime_ns for path in kept}

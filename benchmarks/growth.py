"""How time and memory grow with the size of a study."""

import time
from collections.abc import Iterator
from functools import partial

import psutil  # type: ignore[import-untyped]

from benchmarks.measure import Row, best_times, run_function
from benchmarks.workloads import demo_nerf, wide_meta
from deckflux.execution import usable_cores
from deckflux.sim.match.threads import limit_threads
from deckflux.sim.model import MetaModel
from deckflux.studies.whatif import run

_USUAL = {"players": 5000, "periods": 8, "replicates": 2}
_FLAT = 1.05


def scaling() -> Iterator[Row]:
    usual = demo_nerf(**_USUAL)
    for key, size in _USUAL.items():
        larger = demo_nerf(**_USUAL | {key: 10 * size})
        # Ten usual runs against one large one, so that both are as exposed to the machine's other work.
        ten, large = best_times(lambda: [run(usual, jobs=1) for _ in range(10)], partial(run, larger, jobs=1), rounds=3)
        ratio = 10 * large / ten
        yield Row(f"Ten times the {key}, from {size:,}", f"{ratio:.1f} × the time", "11 × or less", ratio <= 11)


def replicates() -> Iterator[Row]:
    few, many = (run_function(_run_replicates, count).megabytes for count in (20, 200))
    measured = f"{many / few:.2f} × ({few:.0f} MB, then {many:.0f} MB)"
    yield Row("Peak memory at 200 replicates, against 20", measured, "flat", many / few <= _FLAT)


def million() -> Iterator[Row]:
    finished = run_function(_run_million)
    measured = f"{finished.megabytes:.0f} MB; 53M matches in {float(finished.out):.0f} s"
    yield Row("1M players, 50 decks, 52 periods of 2 games", measured, "1 GB or less", finished.megabytes <= 1000)


def leaks() -> Iterator[Row]:
    # Memory first rises to the level at which Python's collector holds it, so the second half shows any growth.
    first, half, last = map(float, run_function(_run_many_times).out.split())
    measured = f"{first:.0f}, {half:.0f} and {last:.0f} MB after 50, 250 and 500 runs"
    yield Row("500 runs in one process, with Mesa agents made in each", measured, "no growth", last / half <= 1.01)


def _run_replicates(count: int) -> str:
    return run(demo_nerf(players=500, games=2, replicates=count), jobs=1).answer


def _run_million() -> float:
    setup, started = wide_meta(50, players=1_000_000, periods=52, games=2), time.perf_counter()
    with limit_threads(usable_cores()):
        model = MetaModel(setup)
        model.run_model()
    model.series()
    return time.perf_counter() - started


def _run_many_times() -> str:
    setup, megabytes = demo_nerf(players=500, games=2, periods=2), []
    for number in range(1, 501):
        model = MetaModel(setup, replicate=number)
        model.run_model()
        model.agents.get("deck")
        if number in (50, 250, 500):
            megabytes.append(psutil.Process().memory_info().rss / 1e6)
    return " ".join(map(str, megabytes))

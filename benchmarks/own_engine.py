"""A user's engine in the loop: the games that it needs, its intervals, and what deckflux adds to its time."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import known_game
from benchmarks.measure import Row
from deckflux.core.arrays import Floats
from deckflux.engines import load_engine, play_scenario
from deckflux.execution import Compute
from deckflux.execution.local import stop_workers
from deckflux.sim.events.matchups import series_of_matchups
from deckflux.sim.expectation import expect
from deckflux.sim.scenario.loading import load_setup
from deckflux.studies.whatif import run

_FILE, _DECKS = Path(known_game.__file__), known_game.DECKS
_NERF = 0.08  # four points of win rate off the strongest deck, and two off another
_BUDGET, _REPEATS, _PERIODS = 40_000, 24, 30
# All other doubts are left out, so that an interval has only the games' error to cover.
_SCENARIO: dict[str, Any] = {
    "periods": _PERIODS,
    "events": [{"kind": "setting", "values": {"nerf": _NERF}}],
    "uncertainty": {"appeal": 0, "behaviour": False, "draws": 100},
}
_TIMED_GAMES = 12_000


def sampling(repeats: int = _REPEATS, first_seed: int = 0) -> Iterator[Row]:
    before, after = (_true_win_rates(nerf) for nerf in (0, _NERF))
    truth = _settled(after) - _settled(before)
    errors, inside, games = [], [], []
    with tempfile.TemporaryDirectory() as folder:
        engine = load_engine(_FILE, budget=_BUDGET, store=Path(folder, "games"))
        for seed in range(first_seed, first_seed + repeats):
            result = run(_SCENARIO, seed=seed, engine=engine, agents=False, jobs=1)
            effects = result.effects.set_index("archetype").loc[_DECKS]
            errors.append(effects["change"] - truth)
            inside.append((effects["low"] <= truth) & (truth <= effects["high"]))
            games.append(result.to_json()["engine"]["games"])
    ours = float(np.mean(np.square(errors)))

    # Even sampling is tried with ten times the games. Its squared error falls in proportion to them.
    rng, each = np.random.default_rng(1), 10 * _BUDGET // (len(_DECKS) * (len(_DECKS) - 1))
    old, new = ([_settled(rng.binomial(each, rates) / each, each) for _ in range(60)] for rates in (before, after))
    theirs = np.mean(np.square(np.array(new)[:, None] - old - truth))
    saving = 10 * _BUDGET * theirs / ours / np.mean(games)
    work = "Games that even, independent sampling needs for the same error in a patch's effect, 12 decks"
    measured = f"{saving:.1f} × ({np.mean(games):,.0f} games leave {100 * ours**0.5:.2f} points a deck)"
    yield Row(work, measured, "at least 5 ×", saving >= 5)
    covered = float(np.mean(inside))
    measured = f"{covered:.0%} of {np.size(inside)}"
    yield Row("80% intervals of that effect that hold the true one", measured, "70–90%", 0.7 <= covered <= 0.9)


def playing() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "slow_game.py")
        file.write_text(f"{_FILE.read_text()}\nSETTINGS['seconds'] = 0.001\n")

        def study(jobs: int, games: int, seed: int) -> tuple[float, int]:
            started = time.perf_counter()
            played = play_scenario(_SCENARIO | {"seed": seed}, file, Compute(jobs), budget=games)
            return time.perf_counter() - started, played.new_games

        stop_workers()
        study(2, 2200, seed=0)  # loads the simulator's kernels and starts a worker, as a command does while it starts
        (one, games), (two, same_games) = study(1, _TIMED_GAMES, seed=1), study(2, _TIMED_GAMES, seed=2)
    stop_workers()
    started, settings = time.perf_counter(), {"nerf": 0.0, "seconds": 0.001}
    for seed in range(1000):
        known_game.play(*_DECKS[:2], settings, seed)
    overhead = 1 - games * (time.perf_counter() - started) / 1000 / one
    work = f"deckflux's part of the time of {_TIMED_GAMES:,} games of a millisecond, planning and storing included"
    yield Row(work, f"{overhead:.1%} of {one:.1f} s", "under 10%", overhead < 0.1)
    gain = one / games / (two / same_games)
    yield Row("The same on two cores, against one", f"{gain:.2f} ×", "at least 1.7 ×", gain >= 1.7)


def _true_win_rates(nerf: float) -> Floats:
    return np.array([[known_game.win_rate(a, b, nerf) for b in _DECKS] for a in _DECKS])


def _settled(win_rates: Floats, games: float = np.nan) -> Floats:
    """`[deck]`: the last shares of a launch from these matchups."""
    series = series_of_matchups(_DECKS, win_rates, np.full(win_rates.shape, games))
    launch = expect(load_setup({"meta": {"data": series}, "periods": _PERIODS}), ())
    return launch.shares[-1, [launch.names.index(deck) for deck in _DECKS]]

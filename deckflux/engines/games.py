"""Play given pairs of decks under given settings, through the store and the executor.

A pair has one endless sequence of seeds, whatever the settings. Its game 2k is played on seed k with the first deck in
the first seat, and its game 2k + 1 on the same seed with the seats changed.
"""

import hashlib
import json
import re
import threading
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from deckflux.core.arrays import Floats
from deckflux.core.errors import InputError
from deckflux.core.words import listed
from deckflux.engines.loading import UserEngine
from deckflux.engines.process import Code, Reply, process_for
from deckflux.execution import Arrays, Compute, run_tasks

Pair = tuple[str, str]  # in alphabetical order
DEFAULTS = "{}"  # see `settings_key`

_LABEL = "Playing the engine's games"
_UNPLAYED = b"\xff"
# Long enough to hide the cost of a task, short enough that the cores end a round together.
_TASK_SECONDS, _MOST_TASK_GAMES, _TIMED_GAMES = 0.1, 20_000, 3
# Games that are played a second time, to see that a seed decides them; and games that may all end alike by chance.
_REPEATED_GAMES, _ALIKE_BY_CHANCE = 48, 1000

_failed = threading.local()


class Stretch(NamedTuple):
    """Consecutive games of one pair."""

    pair: Pair
    first: int
    size: int


class _Task(NamedTuple):
    settings: str
    stretches: list[Stretch]


def settings_key(engine: UserEngine, values: Mapping[str, Any]) -> str:
    """Checked values as JSON, without those that are the engine's own. Equal settings have equal keys."""
    return json.dumps({name: value for name, value in values.items() if value != engine.settings[name]}, sort_keys=True)


class Games:
    """An engine's games on the sequences of seeds that the text `seeds` stands for."""

    def __init__(self, engine: UserEngine, compute: Compute, seeds: str) -> None:
        self.engine, self.played = engine, 0  # `played` leaves out what came from the store
        self._compute, self._seeds = compute, seeds
        self._scores: dict[str, dict[Pair, bytearray]] = {}  # half points, for the deck in the first seat

    def play(self, wanted: Mapping[tuple[str, Pair], int]) -> None:
        """See to it that under each key of settings, each pair has been played on so many seeds, in both seats."""
        if not self.engine.store.follows_seed:
            self._check_seeds(sorted({pair for _, pair in wanted}))
        self._complete(wanted)

    def scores(self, settings: str, pair: Pair, seeds: int) -> Floats:
        """`[seed]`: the mean score of the pair's first deck over both seats, on seeds that `play` has seen to."""
        seats = np.frombuffer(self._known(settings)[pair][: 2 * seeds], np.uint8).astype(float)
        return np.asarray((seats[::2] + 2 - seats[1::2]) / 4)

    def _known(self, settings: str) -> dict[Pair, bytearray]:
        if settings not in self._scores:
            self._scores[settings] = {}
            for a, b, first, scores in self.engine.store.rows(self._seeds, settings):
                self._remember(settings, (a, b), first, scores)
        return self._scores[settings]

    def _remember(self, settings: str, pair: Pair, first: int, scores: bytes) -> None:
        known = self._scores[settings].setdefault(pair, bytearray())
        known += _UNPLAYED * (first - len(known))
        known[first : first + len(scores)] = scores

    def _complete(self, wanted: Mapping[tuple[str, Pair], int]) -> None:
        missing: dict[str, list[Stretch]] = {}
        for (settings, pair), seeds in wanted.items():
            known = self._known(settings).get(pair, bytearray())[: 2 * seeds].ljust(2 * seeds, _UNPLAYED)
            gaps = re.finditer(_UNPLAYED + b"+", known)
            missing.setdefault(settings, []).extend(Stretch(pair, gap.start(), len(gap[0])) for gap in gaps)
        total = self.played + sum(stretch.size for stretches in missing.values() for stretch in stretches)
        rounds = [missing]
        if not self.engine.pace.seconds and total > self.played:  # a few games first, to learn how long one takes
            settings = next(settings for settings, stretches in missing.items() if stretches)
            (pair, first, size), *others = missing[settings]
            few = min(size, _TIMED_GAMES)
            rest = [Stretch(pair, first + few, size - few), *others]
            rounds = [{settings: [Stretch(pair, first, few)]}, missing | {settings: rest}]
        for task, scores in chain.from_iterable(self._run(each, keep=True) for each in rounds):
            for a, b, first, part in _rows(task, scores):
                self._remember(task.settings, (a, b), first, part)
            self.played += len(scores)
            if self._compute.progress:
                self._compute.progress(_LABEL, self.played, total)

    def _run(self, stretches: Mapping[str, Sequence[Stretch]], keep: bool) -> Iterator[tuple[_Task, bytes]]:
        """Each task with its scores, in order. With `keep`, games are stored as they arrive, even if others fail."""

        def store(task: _Task, outcome: Arrays) -> None:
            rows, files = _rows(task, outcome["scores"].tobytes()), json.loads(outcome["files"].item())
            self.engine.store.add(self._seeds, task.settings, rows, files)

        pace = self.engine.pace
        size = min(max(round(_TASK_SECONDS / pace.seconds), 1), _MOST_TASK_GAMES) if pace.seconds else 1
        tasks = [_Task(settings, batch) for settings, each in stretches.items() for batch in _batches(each, size)]
        compute = replace(self._compute, store=None, progress=None, keep=store if keep else None)
        outcomes = run_tasks(_play_task, (self._code(), self._seeds, uuid.uuid4().hex), tasks, compute, _LABEL)
        for task, outcome in zip(tasks, outcomes, strict=True):
            scores = outcome["scores"].tobytes()
            if fault := outcome["fault"].item():
                outcomes.close()
                raise self._failure(fault, task.settings, _games(self._seeds, task.stretches)[len(scores)])
            if scores:
                pace.record(outcome["seconds"].item() / len(scores))
                yield task, scores

    def _code(self) -> Code:
        code = self.engine.code
        if not self._compute.scheduler:
            return code
        files = self.engine.store.files
        paths = {name: (code.folder / name).resolve() for name in files}
        inside = {name: path for name, path in paths.items() if path.is_relative_to(code.folder) and path.is_file()}
        return replace(code, files=files, copies={name: path.read_bytes() for name, path in inside.items()})

    def _check_seeds(self, pairs: Sequence[Pair]) -> None:
        """Refuse an engine whose games a seed does not decide, or which plays the same game on every seed."""
        sample = sorted({next(pair for pair in pairs if deck in pair) for pair in pairs for deck in pair})
        seeds = max(_REPEATED_GAMES // (2 * len(sample)), 2)
        self._complete({(DEFAULTS, pair): seeds for pair in sample})
        # In another order, which also shows an engine that seeds itself only once.
        again = [Stretch(pair, game, 1) for game in reversed(range(2 * seeds)) for pair in sample]
        for task, scores in list(self._run({DEFAULTS: again}, keep=False)):
            for stretch, score in zip(task.stretches, scores, strict=True):
                if score != (before := self._known(DEFAULTS)[stretch.pair][stretch.first]):
                    raise self._ignores_seed(f"returned {before / 2:g} and, when asked again, {score / 2:g}", stretch)
        if self._are_alike(sample):
            seeds = max(_ALIKE_BY_CHANCE // (2 * len(sample)), 8)
            self._complete({(DEFAULTS, pair): seeds for pair in sample})
            if self._are_alike(sample):
                finding = (
                    f"returned what it did on {seeds - 1} other seeds, and no pair of decks ever had another result"
                )
                raise self._ignores_seed(finding, Stretch(sample[0], 0, 1))
        self.engine.store.record_that_it_follows_seed()

    def _are_alike(self, pairs: Iterable[Pair]) -> bool:
        by_seat = (self._known(DEFAULTS)[pair][seat::2] for pair in pairs for seat in (0, 1))
        return all(len(set(scores) - set(_UNPLAYED)) == 1 for scores in by_seat)

    def _ignores_seed(self, finding: str, game: Stretch) -> InputError:
        self.engine.store.forget()  # the fault may be mended where the store cannot see it
        cause = f"the engine ignores its seed: in {_wording(DEFAULTS, _games(self._seeds, [game])[0])}, it {finding}"
        advice = (
            "take all of a game's chance from the seed, as with random.Random(seed), and keep nothing between games"
        )
        return InputError(cause, self.engine.name, code="engine_ignores_seed", advice=advice)

    def _failure(self, fault: str, settings: str, game: tuple[str, str, int]) -> InputError:
        cause = f"in {_wording(settings, game)}, the engine {fault}. The games that it had finished are kept"
        if fault.startswith("took"):
            advice = "if a game can take that long, raise --engine-timeout"
            return InputError(cause, self.engine.name, code="engine_too_slow", option="timeout", advice=advice)
        return InputError(cause, self.engine.name, code="engine_failed")


def _wording(settings: str, game: tuple[str, str, int]) -> str:
    changes = [f"{name} = {value!r}" for name, value in json.loads(settings).items()]
    changed = f"its settings changed to {listed(changes)}" if changes else "its settings unchanged"
    return f"the game of {game[0]!r} against {game[1]!r} with seed {game[2]} and {changed}"


def _batches(stretches: Iterable[Stretch], size: int) -> Iterator[list[Stretch]]:
    """The same games, cut and gathered into batches of `size`."""
    batch, room = [], size
    for pair, first, left in stretches:
        while left:
            batch.append(Stretch(pair, first, taken := min(left, room)))
            first, left, room = first + taken, left - taken, room - taken
            if not room:
                yield batch
                batch, room = [], size
    if batch:
        yield batch


def _rows(task: _Task, scores: bytes) -> Iterator[tuple[str, str, int, bytes]]:
    """The scores of a task, which may have stopped early, by stretch."""
    for pair, first, size in task.stretches:
        if part := scores[:size]:
            yield *pair, first, part
        scores = scores[size:]


def _games(seeds: str, stretches: Iterable[Stretch]) -> list[tuple[str, str, int]]:
    """The decks in their seats, and the seed. It has 31 bits, so that a program in any language can take it."""
    games = []
    for (a, b), first, size in stretches:
        for game in range(first, first + size):
            seed = int.from_bytes(hashlib.blake2b(f"{seeds}\n{a}\n{b}\n{game // 2}".encode(), digest_size=4).digest())
            games.append((b, a, seed >> 1) if game % 2 else (a, b, seed >> 1))
    return games


def _play_task(shared: tuple[Code, str, str], task: _Task) -> Arrays:
    code, seeds, round_of_play = shared
    reply, seconds = Reply(b"", "", {}), 0.0
    # After a failure, the tasks that were already handed out play nothing. Each might hang in its turn.
    if getattr(_failed, "round_of_play", None) != round_of_play:
        process, started = process_for(code), time.perf_counter()
        reply = process.play(json.loads(task.settings), _games(seeds, task.stretches))
        seconds, _failed.round_of_play = time.perf_counter() - started, reply.fault and round_of_play
    return {
        "scores": np.frombuffer(reply.scores, np.uint8),
        "fault": np.array(reply.fault),
        "files": np.array(json.dumps(reply.files)),
        "seconds": np.array(seconds),
    }

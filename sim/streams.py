"""One named random stream for each decision, so that a scenario and its baseline draw the same numbers."""

import zlib

import numpy as np


def _sequence(seed: int, name: str, path: tuple[int, ...]) -> np.random.SeedSequence:
    return np.random.SeedSequence(seed, spawn_key=(zlib.crc32(name.encode()), *path))


def stream(seed: int, name: str, *path: int) -> np.random.Generator:
    """The generator for one decision, such as `stream(seed, "pairing", replicate, period)`."""
    return np.random.default_rng(_sequence(seed, name, path))


def stream_key(seed: int, name: str, *path: int) -> np.uint64:
    """A 64-bit key for one decision, from which a compiled kernel draws with `compiled.uniform`."""
    return np.uint64(_sequence(seed, name, path).generate_state(1, np.uint64)[0])

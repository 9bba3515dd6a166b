"""An engine for a synthetic game of 12 decks, whose true matchups are `win_rate`.

One card is in two decks, and the setting `nerf` weakens it. Pairing gets no easy ride: the nerf deals afresh three in
ten of those decks' games, and the two seats of a seed share no luck.
"""

import hashlib
import math
import random
import struct
import time

DECKS = [f"Deck {letter}" for letter in "ABCDEFGHIJKL"]
SETTINGS = {"nerf": 0.0, "seconds": 0.0}  # logits for each copy of the card; the processor time that a game takes

_SCRAMBLED, _FIRST_SEAT = 0.3, 0.04
_rng = random.Random(12)
# Decks lie about three points of win rate apart, and pairs another six.
_STRENGTH = dict(zip(DECKS, sorted((_rng.gauss(0, 0.12) for _ in DECKS), reverse=True), strict=True))
_QUIRK = {(a, b): _rng.gauss(0, 0.25 / math.sqrt(2)) for a in DECKS for b in DECKS}
_COPIES = {"Deck A": 2, "Deck E": 1}


def win_rate(a: str, b: str, nerf: float) -> float:
    """Over both seats."""
    edge = _STRENGTH[a] - _STRENGTH[b] + _QUIRK[a, b] - _QUIRK[b, a] - nerf * (_COPIES.get(a, 0) - _COPIES.get(b, 0))
    return 1 / (1 + math.exp(-edge))


def play(a: str, b: str, settings: dict[str, float], seed: int) -> int:
    end = time.process_time() + settings["seconds"]
    digest = hashlib.blake2b(f"{a} {b} {seed}".encode(), digest_size=12).digest()
    luck, other_luck, scramble = (each / 2**32 for each in struct.unpack("<3I", digest))
    if settings["nerf"] and (a in _COPIES or b in _COPIES) and scramble < _SCRAMBLED:
        luck = other_luck
    while time.process_time() < end:
        pass
    return int(luck < win_rate(a, b, settings["nerf"]) + _FIRST_SEAT)

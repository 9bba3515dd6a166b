"""An invented draft format whose card strengths are known, to try the method and to test it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from deckflux.core.arrays import Floats
from deckflux.sim.streams import stream
from deckflux.studies.arena.drafts import DraftFormat, choose, offers
from deckflux.studies.arena.logs import GameLogs, count_cards
from deckflux.studies.arena.picks import pick_rate_of
from deckflux.studies.arena.pools import OFFER, Pool, sort_into_buckets

CLASSES = ("Alchemist", "Bard", "Corsair", "Duellist", "Engineer", "Falconer", "Gladiator", "Herbalist", "Illusionist")

_NEUTRALS, _CLASS_CARDS, _LEGENDARY_EVERY = 120, 30, 10
_CARD_SPREAD = 0.1  # logits: drawing a card one deviation better is worth about 2 points of win rate
_CARDS_DRAWN, _DAMPING, _GAMES_A_PLAYER = 14.0, 0.92, 100


@dataclass(frozen=True, eq=False)
class Synthetic:
    truth: DraftFormat
    logs: GameLogs
    pick_rates: Floats  # [class, card], as measured in its drafts


def synthetic_format(games: int, seed: int) -> Synthetic:
    """Nine classes that win 44% to 56% of their games, with the logs and pick rates of `games` games."""
    rng = stream(seed, "synthetic format")
    owners = np.repeat(["Neutral", *CLASSES], [_NEUTRALS] + [_CLASS_CARDS] * len(CLASSES))
    names = tuple(f"{owner} {(owners[:at] == owner).sum() + 1}" for at, owner in enumerate(owners))
    legendary = np.arange(1, len(names) + 1) % _LEGENDARY_EVERY == 0
    strengths = rng.normal(0, _CARD_SPREAD, len(names)) + _CARD_SPREAD * legendary
    weights = np.where(legendary, 0.2, rng.choice([1, 0.7, 0.4], len(names))) * np.where(owners == "Neutral", 1, 2)
    # Players judge cards well, but not perfectly.
    liking = expit(logit(1 / OFFER) + 4 * (strengths + rng.normal(0, _CARD_SPREAD / 2, len(names))))
    pools = []
    for name in CLASSES:
        cards = np.flatnonzero(np.isin(owners, ["Neutral", name]))
        buckets = sort_into_buckets(strengths[cards], liking[cards], legendary[cards])
        pools.append(Pool(cards, weights[cards] / weights[cards].sum(), liking[cards], legendary[cards], buckets))
    size = len(CLASSES)
    truth = DraftFormat(pools, np.full(size, 1 / size), strengths, np.full(size, _CARDS_DRAWN), np.zeros(size))
    truth = truth.calibrated(logit(rng.permutation(np.linspace(0.44, 0.56, size))), _DAMPING, rng)
    logs = _logs(truth, names, frozenset(np.array(names)[legendary].tolist()), games, rng)
    return Synthetic(truth, logs, np.array([_pick_rates(pool, len(names), games, rng) for pool in pools]))


def _logs(
    truth: DraftFormat, names: tuple[str, ...], legendary: frozenset[str], games: int, rng: np.random.Generator
) -> GameLogs:
    matches = truth.play(games, rng)
    own, opponent = (count_cards(side[side >= 0], (side >= 0).sum(axis=1), len(names)) for side in matches.cards)
    return GameLogs(
        classes=CLASSES,
        cards=names,
        player=np.arange(games) // _GAMES_A_PLAYER,
        won=rng.random(games) < matches.chance,
        own_class=matches.classes[0],
        opponent_class=matches.classes[1],
        own_cards=own,
        opponent_cards=opponent,
        controls=np.zeros((games, 0)),
        legendary=legendary,
        name="synthetic format",
        synthetic=True,
        notes=(f"Synthetic: {games:,} games of an invented format with planted card strengths.",),
    )


def _pick_rates(pool: Pool, cards: int, picks: int, rng: np.random.Generator) -> Floats:
    offered = offers(pool, picks, rng)
    picked = choose(pool, offered, rng)
    return pick_rate_of(*(np.bincount(pool.cards[seen.ravel()], minlength=cards) for seen in (picked, offered)))

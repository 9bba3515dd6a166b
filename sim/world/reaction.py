"""The one rule by which players react to nerfs, buffs, limits, bans, unbans and rotations, beyond their win rates.

A deck's pull depends only on how its cards now stand, so a change that is undone leaves no trace. Throughout, points
are percentage points of win rate.
"""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple, Self

import numpy as np

from deckflux.core.arrays import Floats, padded
from deckflux.sim.streams import stream
from deckflux.sim.world.assumptions import Assumptions
from deckflux.sim.world.roles import CardRoles

# What a change to a core, a support and a filler card does to a win rate, against the mean of real patches. Assumed.
ROLE_WEIGHTS = np.array([1.25, 0.85, 0.35])
# In steps: the reaction levels off beyond about this, since players can leave only once.
_LEVELLING = 1.5
# Added to both sides of a ratio of shares, so that a deck that was seen only twice does not count as coming back.
_SHARE_FLOOR = 0.005
# Over the draws, the standard deviations of the log of a deck's pull on displaced players, and of new decks' log odds.
_PULL_SD, _NEW_DECKS_SD = 0.9, 0.9


class ChangedCard(NamedTuple):
    """What patches have done to one card so far, in one run. Arrays are `[deck]`."""

    roles: CardRoles
    core: Floats  # how far this run takes the card to be core, from 0 to 1
    weight: Floats  # its `ROLE_WEIGHTS`
    steps: Floats  # the sum of its changes, where the usual nerf is -1 and the usual buff 1
    points: Floats  # what they and any limit have done to the win rate
    scores: Floats  # the same, in logits
    limit: float = math.inf  # the copies that a list may keep
    before_ban: "ChangedCard | None" = None  # as it was before the first limit or ban

    @classmethod
    def of(cls, roles: CardRoles, assumed: Assumptions, earlier: "ChangedCard | None" = None) -> Self:
        """A card with these roles, as `earlier` changes have left it."""
        size, chances = len(roles.held), roles.chances
        if assumed.strata is None:
            # About the median of the draws: a role that is unlikely does not count, and a likely one counts in full.
            core, weight = np.clip(2 * chances[:, 0] - 0.5, 0, 1), chances @ ROLE_WEIGHTS
        else:  # all the decks share one draw, so it is core to those whose chances are highest
            role = (chances[:, :2].cumsum(axis=1) < assumed.strata.quantile(f"role of {roles.card}")).sum(axis=1)
            core, weight = (role == 0).astype(float), ROLE_WEIGHTS[role]
        if earlier is None:
            return cls(roles, core, weight, np.zeros(size), np.zeros(size), np.zeros(size))
        steps, points, scores = (padded(each, size) for each in (earlier.steps, earlier.points, earlier.scores))
        return cls(roles, core, weight, steps, points, scores, earlier.limit, earlier.before_ban)

    def pull(self, assumed: Assumptions) -> Floats:
        """The log pull that it takes from each deck or adds, were it the only card changed."""
        patches, bans, roles = assumed.patches, assumed.bans, self.roles
        dose = np.tanh(self.steps / _LEVELLING) / math.tanh(1 / _LEVELLING)
        pull = np.where(dose < 0, patches.ownership, patches.buff_pull) * dose * roles.held
        if self.limit < math.inf:
            taken = roles.part_over(self.limit)
            pull *= 1 - taken / np.maximum(roles.held, 1e-12)  # copies that are gone are past nerfing
            pull -= bans.ownership * np.exp(-bans.lived_without * roles.lived) * taken
        return np.asarray(self.core * pull)


def log_pulls(cards: Collection[ChangedCard], decks: Sequence[str], assumed: Assumptions) -> Floats:
    """`[deck]`: the log pull that these cards add, beyond that of their win rates.

    On a deck's losing cards, and on its gaining ones, the whole effect is `√(by_win_rate² + Σ_cards pull²)`. The choice
    rule takes `by_win_rate = field_strength · points` by itself, and this is the rest.
    """
    if not cards:
        return np.zeros(len(decks))
    pulls = np.array([padded(card.pull(assumed), len(decks)) for card in cards])
    by_win_rate = assumed.field_strength * np.array([padded(card.points, len(decks)) for card in cards])
    beyond = np.zeros(len(decks))
    for sign in (1, -1):
        seen = np.maximum(sign * by_win_rate, 0).sum(axis=0)
        beyond += sign * (np.sqrt(seen**2 + (np.maximum(sign * pulls, 0) ** 2).sum(axis=0)) - seen)
    return with_doubt(beyond, by_win_rate.sum(axis=0), decks, assumed)


def with_doubt(beyond: Floats, by_win_rate: Floats, decks: Sequence[str], assumed: Assumptions) -> Floats:
    """`beyond[deck]`, in a draw in which each deck's players react more or less to the whole of a patch."""
    if assumed.strata is None:
        return beyond
    whole, drawn = beyond + by_win_rate, beyond.copy()
    for deck in np.flatnonzero(whole).tolist():
        drawn[deck] += (assumed.reaction(decks[deck]) - 1) * whole[deck]
    return drawn


def destinations(
    shares: Floats, kept: Floats, usual: Floats, overlap: Floats, assumed: Assumptions, seed: int
) -> tuple[Floats, float]:
    """Where the players go whom bans displace: the share that each deck gains, and that of new decks.

    `new_decks` of them take up new decks, and the rest choose in proportion to

        kept · ((usual + 0.005) / (share + 0.005))^comeback · exp(likeness · overlap with the decks left)

    Args:
        shares: `[deck]`, before the bans.
        kept: The part of those that stays.
        usual: The share that its lists without the cards had in the past year.
        overlap: `[deck, other]`: how alike their cards are, from 0 to 1.
        assumed: The rule, and the draw.
        seed: The scenario's.
    """
    rule, displaced = assumed.bans, np.maximum(shares - kept, 0)
    if not (total := float(displaced.sum())):
        return displaced, 0.0
    deviates = np.zeros(len(shares) + 1)
    if assumed.strata is not None:
        deviates = stream(seed, "ban", assumed.draw).standard_normal(len(deviates))
    alike = (overlap @ displaced - overlap.diagonal() * displaced) / total
    pull = kept * ((usual + _SHARE_FLOOR) / (shares + _SHARE_FLOOR)) ** rule.comeback
    pull *= np.exp(rule.likeness * alike + _PULL_SD * deviates[1:])
    new_pull = rule.new_decks * math.exp(_NEW_DECKS_SD * deviates[0])
    new = total * new_pull / (new_pull + 1 - rule.new_decks) if pull.any() else total
    return (total - new) * pull / max(pull.sum(), 1e-300), new

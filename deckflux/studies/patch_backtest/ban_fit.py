"""Learn the table [bans] from past bans, each without those of its own date."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from deckflux.core.arrays import Floats
from deckflux.sim.world.bans import BanFacts, BanRule, shares_after
from deckflux.studies.patch_backtest.cases import Case
from deckflux.studies.patch_backtest.constants import FEWEST_BANS_TO_LEARN, Keys
from deckflux.studies.patch_backtest.list_bans import ListCase

# Fits start from, and are drawn towards, a rule that knows nothing: the shipped values have seen the real bans.
_NEUTRAL = dict.fromkeys(BanRule.model_fields, 0.0) | {"new_decks": 0.5}
_SHRINKAGE = 0.004


def fit_ban_rule(bans: Sequence[tuple[BanFacts, Floats]]) -> dict[str, float]:
    """The keys of [bans] that bring the roots of the predicted shares nearest those observed, new decks included."""
    from scipy.optimize import least_squares

    neutral = np.array(list(_NEUTRAL.values()))

    def roots(shares: Floats) -> Floats:
        return np.asarray(np.sqrt(np.append(shares, max(1 - shares.sum(), 0))))

    def misses(values: Floats) -> Floats:
        rule = BanRule.model_construct(None, **dict(zip(_NEUTRAL, values.tolist(), strict=True)))
        gaps = [roots(shares_after(facts, rule)) - roots(observed) for facts, observed in bans]
        return np.concatenate([*gaps, np.sqrt(_SHRINKAGE) * (values - neutral)])

    reach = np.array([0.49 if key == "new_decks" else 10 for key in _NEUTRAL])
    found = least_squares(misses, neutral, bounds=(neutral - reach, neutral + reach), xtol=1e-4).x
    return {key: round(float(value), 2) for key, value in zip(_NEUTRAL, found, strict=True)}


def with_learned_rules(cases: Sequence[Case]) -> tuple[list[Case], Keys]:
    """The cases, each ban from lists with the rule that is fitted to the others; and the rule fitted to all."""
    bans = [case for case in cases if isinstance(case, ListCase) and not case.is_rotation]

    def rule_from(examples: Sequence[ListCase]) -> Keys:
        enough = len(examples) >= FEWEST_BANS_TO_LEARN
        return fit_ban_rule([(case.question.facts, case.outcome) for case in examples]) if enough else {}

    def with_rule(case: ListCase) -> Case:
        learned = rule_from([other for other in bans if case.may_learn_from(other)])
        return replace(case, question=replace(case.question, learned=learned))

    return [with_rule(case) if isinstance(case, ListCase) else case for case in cases], rule_from(bans)

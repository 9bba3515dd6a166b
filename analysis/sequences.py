"""AIS and transfer entropy measured on players' own sequences of decks, with no assumed kernel. In bits.

Transfer entropy is Schreiber's (Measuring Information Transfer, 2000). Both measures are plug-in estimates, less the
mean of shuffled surrogates to remove their upward bias.
"""

import numpy as np
import pandas as pd

from deckflux.analysis.information import entropy
from deckflux.core.arrays import Ints
from deckflux.core.series import is_unclassified

SURROGATES = 99
# More steps than this add time but little precision, so a random sample of them is measured.
MOST_STEPS = 100_000
COLUMNS = ("measure", "steps", "plug_in", "surrogate", "bits", "explained", "p_value")


def player_steps(players: pd.DataFrame) -> pd.DataFrame:
    """Each move from one classified spell of a player to their next, with decks and periods as integer codes.

    The columns are period, deck, past_period, past_deck and past_record (0 losing, 1 even, 2 winning).
    """
    who = pd.factorize(players["player"])[0]
    decks, names = pd.factorize(players["archetype"])
    periods = pd.factorize(players["period"])[0]
    classified = np.array([not is_unclassified(name) for name in names], dtype=bool)[decks]
    margin = players["wins"].to_numpy(float) - players["losses"].to_numpy(float)
    order = np.argsort(who, kind="stable")
    past, now = order[:-1], order[1:]
    kept = (who[past] == who[now]) & classified[past] & classified[now]
    past, now = past[kept], now[kept]
    return pd.DataFrame(
        {
            "period": periods[now],
            "deck": decks[now],
            "past_period": periods[past],
            "past_deck": decks[past],
            "past_record": 1 + np.sign(np.nan_to_num(margin[past])).astype(int),
        }
    )


def measured_information(players: pd.DataFrame | None, rng: np.random.Generator) -> pd.DataFrame:
    """Two rows: "ais" is `I(deck; past deck)` and "transfer_entropy" is `I(deck; past record | past deck)`.

    A surrogate deals the past decks (or, among players of one deck, the records) at random within the same periods.
    Its mean is what sampling bias and the drift of the meta give alone, and `bits` is the plug-in value less that.
    `explained` is `bits` over the most it could be. There are no rows if no player is seen twice.
    """
    steps = pd.DataFrame() if players is None else player_steps(players)
    if len(steps) < 2:
        return pd.DataFrame(columns=list(COLUMNS))
    if len(steps) > MOST_STEPS:
        steps = steps.sample(MOST_STEPS, random_state=rng)
    rows = [
        ("ais", *_surrogate_test(steps, "past_deck", [], rng)),
        ("transfer_entropy", *_surrogate_test(steps, "past_record", ["past_deck"], rng)),
    ]
    return pd.DataFrame(rows, columns=list(COLUMNS))


def _surrogate_test(
    steps: pd.DataFrame, source: str, given: list[str], rng: np.random.Generator
) -> tuple[int, float, float, float, float, float]:
    strata = steps.groupby(["period", "past_period", *given]).ngroup().to_numpy()
    order = np.argsort(strata, kind="stable")
    strata = strata[order]
    deck, cause, *known = (steps[column].to_numpy()[order] for column in ("deck", source, *given))
    others = np.unique(_codes(deck, *known), return_inverse=True)[1]
    unexplained = _joint_entropy(others) - (_joint_entropy(*known) if known else 0.0)  # H(deck | known)
    rest = unexplained + _joint_entropy(cause, *known)  # dealing within strata leaves this as it is
    plug_in = rest - _joint_entropy(others, cause)
    surrogates = np.array([rest - _joint_entropy(others, _dealt(cause, strata, rng)) for _ in range(SURROGATES)])
    bias = float(surrogates.mean())
    explained = (plug_in - bias) / (unexplained - bias) if unexplained - bias > 1e-9 else np.nan
    p_value = (1 + np.count_nonzero(surrogates >= plug_in - 1e-12)) / (1 + SURROGATES)
    return len(deck), plug_in, bias, plug_in - bias, explained, float(p_value)


def _dealt(values: Ints, strata: Ints, rng: np.random.Generator) -> Ints:
    """The values, shuffled within each of the rising `strata`. Sorting packed numbers is faster than `argsort`."""
    keys = strata << 44 | rng.integers(1 << 24, size=len(values)) << 20 | values  # each part fits its bits
    return np.asarray(np.sort(keys) & (1 << 20) - 1)


def _codes(*variables: Ints) -> Ints:
    return np.ravel_multi_index(variables, [int(variable.max()) + 1 for variable in variables])


def _joint_entropy(*variables: Ints) -> float:
    counts = np.unique(_codes(*variables), return_counts=True)[1]
    return float(entropy(counts / counts.sum()))

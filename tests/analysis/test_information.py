import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deckflux.analysis.information import Measure, Panel
from deckflux.core.errors import InputError
from deckflux.core.kernels import RESPONSES
from support.metas import make_series, random_series, reference_series
from tests.support.information import information_table


@pytest.mark.parametrize(
    ("frequency", "win_rate", "history", "expected"),
    [
        ("quartic", "quartic", 1, [0.538528, 0.319483]),
        ("linear", "none", 1, [0.064422, 0.061367]),
        ("none", "quadratic", 1, [0.006388, 0.002944]),
        ("quadratic", "sqrt", 1, [0.316897, 0.175502]),
        ("quartic", "quartic", 2, [math.nan, 0.710469]),
    ],
)
def test_reference_values(frequency, win_rate, history, expected):
    table = information_table(reference_series(), frequency, win_rate, history=history)
    assert table["ais"].tolist() == pytest.approx([math.nan, *expected], abs=1e-6, nan_ok=True)


def test_the_other_columns_of_the_reference():
    table = information_table(reference_series())
    assert table["entropy"][1:].tolist() == pytest.approx([1.883383, 1.985475], abs=1e-6)
    assert table.iloc[2].to_dict() == pytest.approx(
        {
            "period": 3,
            "archetypes": 4,
            "entropy": 1.985475,
            "max_entropy": 2,
            "normalised_entropy": 1.985475 / 2,
            "ais": 0.319483,
            "entropy_rate": 1.985475 - 0.319483,
            "explainability": 0.319483 / 1.985475,
            "new_deck_share": 0.25,
        },
        abs=1e-6,
    )


def brute_force_deck_ais(series, row, deck, measure):
    """Eq. 11-17 as printed: a sum over every history of decks."""
    share = series.share_table().iloc[row].get(deck, 0.0)
    pasts = [series.snapshot(series.periods[row - lag]) for lag in range(1, measure.history + 1)]
    if share == 0 or any(deck not in past.archetypes for past in pasts):
        return 0.0
    lags = []
    for past in pasts:
        weights = np.exp(measure.log_weights(past.shares, past.win_rates, past.classes))
        lags.append(list(zip(past.shares, weights[past.archetypes.index(deck)], strict=True)))
    histories = [(math.prod(p for p, _ in path), math.prod(k for _, k in path)) for path in itertools.product(*lags)]
    epsilon = 1 / sum(chance * weight for chance, weight in histories)
    return sum(chance * epsilon * share * weight * math.log2(epsilon * weight) for chance, weight in histories)


@pytest.mark.slow
@given(st.integers(0, 999), st.integers(1, 4), st.sampled_from(RESPONSES), st.sampled_from([*RESPONSES, "none"]))
def test_any_history_equals_brute_force(seed, history, frequency, win_rate):
    series, measure = random_series(seed, decks=3, periods=5, absent=0.1), Measure(frequency, win_rate, 1.7, history)
    panel = Panel(series)
    expected = [brute_force_deck_ais(series, 4, deck, measure) for deck in panel.archetypes]
    assert panel.deck_ais(measure)[4] == pytest.approx(expected, abs=1e-12)


def test_unclassified_play_and_zero_shares_do_not_count():
    table = information_table(make_series({1: {"A": 1, "B": 1, "Gone": 0, "Other": 5, "unknown": 2}}))
    assert (table["archetypes"][0], table["entropy"][0], table["normalised_entropy"][0]) == (2, 1, 1)


def test_a_lone_deck_has_no_ratios():
    last = information_table(make_series({1: {"A": 1}, 2: {"A": 1}})).iloc[1]
    assert (last["entropy"], last["ais"]) == (0, 0)
    assert last[["normalised_entropy", "explainability"]].isna().all()


def test_a_period_without_classified_decks_is_blank_and_so_is_the_next_ais():
    both = {"A": 2, "B": 1}
    table = information_table(make_series({1: both, 2: {"Other": 1}, 3: both, 4: both}))
    assert table["entropy"].isna().tolist() == [False, True, False, False]
    assert table["ais"].isna().tolist() == [True, True, True, False]


def test_history_longer_than_the_series_leaves_ais_blank():
    assert information_table(reference_series(), history=10**9)["ais"].isna().all()


def test_the_prior_shrinks_counted_matchups_only():
    def ais(games, prior):
        return information_table(reference_series(games=games), "none", prior_games=prior)["ais"][1]

    assert ais(20, 20) < ais(20, 0) == pytest.approx(ais(math.nan, 20))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"frequency_response": "quartik"}, "did you mean 'quartic'"),
        ({"char": 0}, "char must be"),
        ({"char": math.nan}, "char must be"),
        ({"history": 0}, "history must be"),
        ({"prior_games": math.inf}, "prior games must be"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        information_table(reference_series(), **options)

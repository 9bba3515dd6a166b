"""The shares that a scenario starts from and their error, on synthetic series."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import beta

from deckflux import load
from deckflux.core.series import SeriesEvent
from deckflux.sim.scenario.draws import draws_of
from deckflux.sim.scenario.loading import load_setup
from deckflux.sim.scenario.start import start_shares
from support import banned
from support.metas import make_series

EVEN = {"A": 0.4, "B": 0.35, "C": 0.25}


def setup_of(data, start=None, **keys):
    return load_setup({"meta": {"data": data, "start": start}, **keys})


def shares_of(setup):
    return dict(zip(setup.start.archetypes, setup.start.shares, strict=True))


def drawn_shares(setup):
    return np.array([draw.shares for draw in draws_of(setup, range(setup.scenario.uncertainty.draws))])


def log_of(days, events=(), **options):
    """A log without lists, from each day's entries by deck."""
    rows = [(banned.day(day), *entries) for day, field in enumerate(days) for entries in field.items()]
    calendar = pd.DataFrame([(banned.day(day), *rest) for day, *rest in events], columns=["date", "kind", "archetypes"])
    tables = [pd.DataFrame(rows, columns=["date", "archetype", "count"]), calendar]
    return load(tables if events else tables[0], period_length=7, **options)


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 100), min_size=2, max_size=6))
def test_one_period_starts_from_exactly_its_shares(counts):
    field = {f"D{deck}": count for deck, count in enumerate(counts)}
    setup = setup_of(make_series({1: field}, sample=sum(counts)))
    assert shares_of(setup) == pytest.approx({deck: n / sum(counts) for deck, n in field.items()}, abs=1e-12)


def test_one_samples_error_is_that_of_its_counts():
    drawn = drawn_shares(setup_of(make_series({1: EVEN}, sample=50), uncertainty={"draws": 1000}))
    assert np.quantile(drawn[:, 0], [0.1, 0.9]) == pytest.approx(beta.ppf([0.1, 0.9], 20, 30), abs=0.01)


def test_shares_without_counts_are_neither_smoothed_nor_varied():
    setup = setup_of(make_series({1: EVEN | {"C": 0.6}, 2: EVEN | {"A": 0.1}, 3: EVEN}), uncertainty={"draws": 5})
    assert drawn_shares(setup) == pytest.approx(np.tile(list(EVEN.values()), (5, 1)), abs=1e-12)
    assert "shares_as_stated" in {note.code for note in setup.notes}


@pytest.mark.parametrize(("sample", "reach"), [(3000, 0.01), (10_000, 1e-12)])
def test_a_large_sample_stays_near_its_last_period_though_that_is_a_jump(sample, reach):
    last = {"A": 0.25, "B": 0.35, "C": 0.4}
    setup = setup_of(make_series(dict.fromkeys(range(8), EVEN) | {8: last}, sample=sample))
    assert shares_of(setup) == pytest.approx(last, abs=reach)


@pytest.mark.parametrize(("step", "most"), [(0.0, 0.65), (0.25, 0.99)])
def test_a_still_meta_is_remembered_and_a_moving_one_followed(step, most):
    """Against the planted shares: the start's error over the last period's, and how often its interval holds them."""
    rng, decks, errors, held = np.random.default_rng(0), [f"D{deck}" for deck in range(12)], np.zeros(2), []
    for _ in range(20):
        truth = np.exp(np.cumsum(rng.normal(0, step, (20, 12)), axis=0))
        truth /= truth.sum(axis=1, keepdims=True)
        counts = rng.multinomial(150, truth)
        series = make_series({at: dict(zip(decks, row, strict=True)) for at, row in enumerate(counts)}, sample=150)
        found = start_shares(series, series.end_day)
        shares, precision = (each.reindex(decks, fill_value=0.0).to_numpy() for each in (found.shares, found.counts))
        errors += np.abs(np.array([shares, counts[-1] / 150]) - truth[-1]).sum(axis=1)
        held += list(np.abs(shares - truth[-1]) * np.sqrt(precision) < 1.28 * shares)
    assert errors[0] < most * errors[1]
    assert 0.7 < np.mean(held) < 0.97


def test_every_behaviour_has_the_same_start():
    series = make_series({1: EVEN | {"C": 0.6}, 2: EVEN}, {("A", "B"): 0.7}, sample=100, games=100)
    assert shares_of(setup_of(series, behaviour={"preset": "paper"})) == shares_of(setup_of(series))


def test_a_log_starts_to_the_day_and_from_nothing_later():
    usual, turned = {"A": 30, "B": 20, "C": 10}, {"A": 10, "B": 20, "C": 30}
    known = [usual] * 21 + [turned] * 4
    whole, short = setup_of(log_of([*known, *[{"B": 500, "D": 90}] * 10]), banned.day(24)), setup_of(log_of(known))
    assert whole.last_day == short.last_day == banned.day(24)
    assert shares_of(whole) == pytest.approx(shares_of(short), abs=1e-12)
    assert shares_of(whole)["C"] > 0.3


def test_dated_lists_stand_in_for_daily_play_that_was_not_stored():
    series = banned.series([(21, banned.FIELD, ()), (9, banned.FIELD | {"Burn": 1}, ())])
    with_days, without = (setup_of(each, banned.day(24)) for each in (series, replace(series, days=None)))
    assert shares_of(without) == pytest.approx(shares_of(with_days), abs=1e-12)


def test_a_rare_deck_is_not_singled_out_because_it_grew_later():
    known = [{"A": 90, "B": 60, "Sleeper": 1}] * 21
    whole = log_of([*known, *[{"A": 50, "Sleeper": 50}] * 7], min_share=0.01)
    assert shares_of(setup_of(whole, banned.day(20))) == pytest.approx({"A": 0.6, "B": 0.4}, abs=0.005)


@pytest.mark.parametrize("stragglers", [0, 1])
def test_a_deck_that_a_ban_has_just_killed_has_no_more_than_its_play_since(stragglers):
    days = [*[{"A": 8, "B": 6, "C": 6}] * 28, {"A": stragglers, "B": 10, "C": 10}, {"B": 10, "C": 10}]
    assert shares_of(setup_of(log_of(days, [(28, "ban", "A")]))).get("A", 0) <= stragglers / 35
    periods = dict.fromkeys(range(4), EVEN) | {4: {"A": stragglers, "B": 20, "C": 20}}
    series = make_series(periods, sample=40, events=(SeriesEvent(4, "ban", archetypes=("A",)),))
    assert shares_of(setup_of(series)).get("A", 0) <= stragglers / 35


def test_lists_that_still_hold_a_banned_card_do_not_keep_their_deck():
    assert "Burn" not in shares_of(setup_of(banned.series([(30, banned.FIELD, ())], [(28, "ban", "Spark")])))


def test_a_new_deck_that_is_plainly_large_starts_so_in_a_thin_sample():
    series = make_series({1: EVEN, 2: EVEN, 3: {"A": 0.2, "B": 0.35, "New": 0.45}}, sample=50)
    assert shares_of(setup_of(series))["New"] == pytest.approx(0.45, abs=0.05)


def test_nothing_is_carried_across_a_relabel():
    renamed = {"Y": 0.6, "Z": 0.4}
    series = make_series({1: EVEN, 2: EVEN, 3: renamed, 4: renamed}, sample=50, events=(SeriesEvent(3, "relabel"),))
    assert shares_of(setup_of(series)) == pytest.approx(renamed, abs=0.005)


def test_a_thin_sample_keeps_a_deck_that_it_missed_until_that_is_long_gone():
    def weeks_later(weeks):
        periods = dict.fromkeys(range(6), EVEN) | dict.fromkeys(range(6, 6 + weeks), {"A": 1, "B": 1})  # noqa: RUF024
        return shares_of(setup_of(make_series(periods, sample=12)))

    assert 0.02 < weeks_later(1)["C"] < 0.25
    assert "C" not in weeks_later(8)

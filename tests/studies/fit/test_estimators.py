import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit

from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.choice.rule import log_pull, pick_chances
from deckflux.sim.choice.terms import MetaReport
from deckflux.studies.fit.evidence import denoise_matchups, evidence_for_fit
from deckflux.studies.fit.switches import (
    DEFAULTS,
    Point,
    choice_chances,
    choice_terms,
    count_switches,
    log_posterior,
    maximise,
)
from support.metas import make_series, random_series


def spells(rows):
    return pd.DataFrame(rows, columns=["player", "period", "archetype", "wins", "losses"])


def test_denoised_changes_are_calibrated_where_raw_ones_are_not():
    rng = np.random.default_rng(1)
    form = np.cumsum(rng.normal(0, 0.04, (60, 12)), axis=0)
    truth = expit(form[:, :, None] - form[:, None, :])
    upper = np.triu(rng.binomial(30, truth) / 30 - 0.5, 1)
    raw = 0.5 + upper - upper.swapaxes(1, 2)
    games = np.broadcast_to(30.0 * (1 - np.eye(12)), raw.shape)
    denoised = denoise_matchups(raw, games, np.zeros(60))

    def slope(measured):
        return np.polyfit(*((each - each.mean(axis=0)).ravel() for each in (measured, truth)), 1)[0]

    assert slope(raw) < 0.3
    assert slope(denoised.filtered) == pytest.approx(1, abs=0.15)
    assert slope(denoised.smoothed) == pytest.approx(1, abs=0.15)
    assert np.std(denoised.smoothed - truth) < 0.9 * np.std(denoised.filtered - truth)


def test_a_rare_decks_luck_is_no_change_in_the_matchups_of_others():
    games = np.full((30, 8, 8), 2000.0) * (1 - np.eye(8))
    games[:, 0, 1:] = games[:, 1:, 0] = 1.0
    upper = np.triu(np.random.default_rng(1).binomial(games.astype(int), 0.5) / np.maximum(games, 1) - 0.5, 1)
    found = denoise_matchups(0.5 + upper - upper.swapaxes(1, 2), games, np.zeros(30)).smoothed
    assert np.abs(np.diff(found[:, 1:, 1:], axis=0)).max() < 0.002


def test_a_players_main_deck_and_its_record_stand_for_the_period():
    evidence = evidence_for_fit(make_series({period: {"A": 2, "B": 1} for period in range(4)}))
    rows = [
        *[("x", 0, "A", 1, 3), ("x", 0, "B", 5, 0), ("x", 0, "A", 2, 1), ("x", 1, "B", 1, 0)],
        *[("y", 0, "B", 2, 2), ("y", 1, "B", 0, 1), ("y", 3, "A", 0, 1)],  # nothing is known across the gap
        *[("z", 0, "A", 0, 1), ("z", 1, "Unknown", 0, 1)],
    ]
    switches = count_switches(spells(rows), evidence)
    step_lost_to_from = np.argwhere(switches.counts.sum(axis=0)).tolist()
    assert step_lost_to_from == [[0, 0, 1, 1], [0, 1, 1, 0]]
    assert switches.moves == 1


def test_the_likelihood_uses_the_simulators_own_choice_rule():
    series = random_series(2, absent=0)
    evidence = evidence_for_fit(series)
    switches = count_switches(spells([("x", 0, "Deck 0", 1, 0), ("x", 1, "Deck 1", 1, 0)]), evidence)
    values = np.append(Behaviour().weights(), [0, 0, -50, 0, 0])
    _, picks = choice_chances(choice_terms(evidence, switches, Behaviour()), Point(values, np.zeros((1, 6))))
    decks = switches.decks[0]
    snapshot = series.snapshot(0, archetypes=list(evidence.view.archetypes[decks]))
    pull = log_pull(
        MetaReport(snapshot.shares, snapshot.win_rates, evidence.same_class[np.ix_(decks, decks)]), Behaviour()
    )
    assert picks[0, :-1] == pytest.approx(pick_chances(pull, np.zeros(5)), abs=1e-3)


def test_fisher_scoring_finds_the_maximum_that_a_general_optimiser_does():
    rng = np.random.default_rng(3)
    n = len(DEFAULTS)
    terms = rng.normal(size=(2, 5, 4, n - 2))
    chances, _ = choice_chances(terms, Point(DEFAULTS + rng.normal(0, 0.3, n), rng.normal(size=(2, 5))))
    counts = rng.poisson(300 * chances).astype(float)
    general = minimize(lambda x: -log_posterior(terms, counts, Point(x[:n], x[n:].reshape(2, 5))), np.zeros(n + 10))
    found = maximise(terms, counts, fixed=())
    assert log_posterior(terms, counts, found) == pytest.approx(-general.fun, abs=0.02)  # its rule for stopping
    assert found.values == pytest.approx(general.x[:n], abs=0.01)

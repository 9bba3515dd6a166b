"""Ways of putting one question that must give one answer, on synthetic metas."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deckflux import InputError
from support.card_metas import DECKS, lists_of, write_card_meta
from support.scenarios import expected

pytestmark = pytest.mark.slow
few = settings(max_examples=6, deadline=None)
seeds, decks = st.integers(0, 1000), st.sampled_from(DECKS)
roles = st.sampled_from([None, "core", "support", "filler"])
changes = st.sampled_from([{"kind": "nerf", "change": "mana"}, {"kind": "buff", "change": "text"}, {"kind": "ban"}])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("card-meta")


def share_of(run, deck, period=-1):
    return sum(share for name, share in zip(run.names, run.shares[period], strict=True) if name.startswith(deck))


@few
@given(seeds, decks, changes, roles)
def test_splitting_a_deck_into_identical_halves_changes_little(folder, seed, deck, change, role):
    event = change | {"card": f"{deck} engine", "role": role}
    whole, split = (expected(write_card_meta(folder, seed, each), [event]) for each in (None, deck))
    effect = share_of(whole, deck) - share_of(whole, deck, 0)
    assert abs(share_of(split, deck) - share_of(whole, deck)) < 0.1 * abs(effect)


@few
@given(seeds, decks, changes | st.just({"kind": "nerf", "win_rate_change": -0.02}), st.sampled_from([1, 2, 14, 28]))
def test_the_length_of_a_period_changes_little(folder, seed, deck, change, days):
    meta = write_card_meta(folder, seed)
    event = change | ({"archetypes": deck} if "win_rate_change" in change else {"card": f"{deck} engine"})
    weekly, other = (expected(meta, [event], period_days=each, periods=56 // each) for each in (7, days))
    effect = share_of(weekly, deck) - share_of(weekly, deck, 0)
    assert abs(share_of(other, deck) - share_of(weekly, deck)) < 0.1 * abs(effect)


@few
@given(seeds, decks, st.sampled_from([("spare", "extra", None), ("engine", "helper", "support")]))
def test_changes_to_cards_that_are_not_core_cancel(folder, seed, deck, cards):
    *names, role = cards
    events = [
        {"kind": kind, "card": f"{deck} {card}", "change": "text", "role": role}
        for kind, card in zip(("nerf", "buff"), names, strict=True)
    ]
    run = expected(write_card_meta(folder, seed), events)
    assert share_of(run, deck) == pytest.approx(share_of(run, deck, 0), rel=0.1)


@few
@given(seeds, decks, st.sampled_from(["mana", "stat", "text"]), roles)
def test_a_nerf_that_is_undone_a_week_later_leaves_no_trace(folder, seed, deck, change, role):
    nerf = {"kind": "nerf", "card": f"{deck} engine", "change": change, "role": role}
    run = expected(write_card_meta(folder, seed), [nerf, nerf | {"kind": "buff", "period": 2, "role": None}])
    assert share_of(run, deck, 1) < share_of(run, deck, 0)
    assert share_of(run, deck) == pytest.approx(share_of(run, deck, 0), rel=0.1)


@few
@given(seeds, decks, st.sampled_from(["mana", "text"]))
def test_a_filler_card_does_what_its_points_do(folder, seed, deck, change):
    meta = write_card_meta(folder, seed)
    card = expected(meta, [{"kind": "nerf", "card": f"{deck} helper", "change": change, "role": "filler"}])
    effect = card.card_effects[0]
    points = (effect.after.win_rates - effect.before.win_rates)[card.names.index(deck)] @ effect.shares
    stated = expected(meta, [{"kind": "nerf", "archetypes": deck, "win_rate_change": points}])
    moves = [share_of(run, deck) - share_of(run, deck, 0) for run in (card, stated)]
    assert moves[0] == pytest.approx(moves[1], rel=0.25)


@few
@given(seeds)
def test_a_ban_of_a_basic_land_is_refused_and_a_rotation_spares_it(folder, seed):
    def lists(deck):
        return [{card: 2 * copies for card, copies in each.items()} | {"Mountain": 24} for each in lists_of(deck)]

    meta, magic = write_card_meta(folder, seed, lists=lists), {"rules": {"preset": "magic"}}
    with pytest.raises(InputError) as raised:
        expected(meta, [{"kind": "ban", "card": "mountain"}], **magic)
    assert raised.value.code == "basic_banned"
    run = expected(meta, [{"kind": "rotation", "cards": "Mountain"}], **magic)
    assert run.shares[-1] == pytest.approx(run.shares[0], abs=1e-6)


@pytest.mark.parametrize(("kind", "step"), [("nerf", 1), ("buff", -1)])
def test_one_mana_has_no_cliff_at_any_cost(folder, kind, step):
    meta, points = write_card_meta(folder, draws={"Ash engine": 5}), []
    for cost in range(1, 11):
        start = {"kind": "nerf", "card": "Ash engine", "cost": 12}, {"kind": "buff", "card": "Ash engine", "cost": cost}
        run = expected(meta, [*start, {"kind": kind, "card": "Ash engine", "cost": cost + step}], periods=1)
        points.append(-step * run.card_effects[-1].hits[0].points)
    assert 1 < min(points) <= max(points) < 4
    assert np.abs(np.diff(np.log(points))).max() < np.log(1.5)

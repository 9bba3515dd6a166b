"""Each kind of event, on the expectation."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit

from deckflux.core.errors import InputError
from deckflux.sim.expectation import expect
from deckflux.sim.model import MetaModel
from deckflux.sim.scenario.loading import load_setup
from support.scenarios import NAMES, SHARES, WIN_RATES, expected, nerf

START = np.array(list(SHARES.values()))
ROGUE, PRIEST, ZOO, JADE, MILL, AGGRO = range(6)


def change_against_jade(meta, event):
    """Jade Druid shares no card, so only a deck's own cards move this matchup."""
    return (expected(meta, [event], periods=1).world.game.win_rates[:6, :6] - WIN_RATES)[:, JADE]


def test_without_events_nothing_moves(meta):
    assert expected(meta, periods=12).shares[-1] == pytest.approx(START, abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "holders", "sign"),
    [  # Big Priest has no list, and borrows Mare, which two classes play
        ({"kind": "nerf", "card": "mare ", "cost": 8}, [ROGUE, ZOO, PRIEST], -1),
        ({"kind": "nerf", "card": "Slayer", "power_change": -1}, [ROGUE, MILL], -1),
        ({"kind": "nerf", "card": "Oracle", "key_bonus": 5}, [MILL], -1),
        ({"kind": "buff", "card": "Slayer", "draws": 2}, [ROGUE, MILL], 1),
        ({"kind": "buff", "card": "Mare", "cost": 5}, [ROGUE, ZOO, PRIEST], 1),
        ({"kind": "ban", "card": "Mare", "replace": True}, [ROGUE, ZOO, PRIEST], -1),
    ],
)
def test_a_card_change_reaches_every_holder_and_no_other_deck(meta, keys, holders, sign):
    change = change_against_jade(meta, keys)
    assert (sign * change[holders] > 0.003).all()
    assert np.delete(change, holders) == pytest.approx(0, abs=1e-8)


def test_stated_win_rate_changes_are_met_together_and_act_at_once_unless_unannounced(meta):
    run = expected(meta, [nerf(), nerf("Zoo Warlock", -0.01), {**nerf("Mill Rogue", 0.05), "kind": "buff"}])
    change = (run.world.game.win_rates - WIN_RATES) @ START
    assert change[[ROGUE, ZOO, MILL]] == pytest.approx([-0.03, -0.01, 0.05], abs=1e-6)
    late = expected(meta, [nerf()], patches={"announced": False})
    assert late.shares[1] == pytest.approx(START, abs=1e-6)
    assert max(run.shares[1, ROGUE], late.shares[2, ROGUE]) < START[ROGUE] - 0.01


@pytest.mark.slow
def test_appeal_moves_players_at_once_without_touching_win_rates(meta):
    run = expected(meta, [{"kind": "nerf", "top": 1, "appeal_factor": 0.5}])
    assert run.shares[1, ROGUE] < START[ROGUE] - 0.03
    assert run.world.game.win_rates == pytest.approx(WIN_RATES)


@pytest.mark.slow
def test_the_appeal_shock_is_an_appeal_factor_for_each_point_lost(meta):
    shocked = expected(meta, [nerf()], patches={"appeal_shock": 0.1}, periods=80)  # which also acts sooner
    scaled = expected(meta, [nerf(appeal_factor=np.exp(-0.3))], periods=80)
    assert shocked.shares[-1] == pytest.approx(scaled.shares[-1])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "gone"),
    [
        ({"kind": "ban", "archetypes": "* rogue"}, [ROGUE, MILL]),
        ({"kind": "ban", "card": "Mare", "replace": False}, [ROGUE, PRIEST, ZOO]),
        ({"kind": "ban", "card": "Oracle", "replace": True}, [MILL]),  # a key card has no stand-in
        ({"kind": "rotation", "sets": "jungle", "replace": True}, [JADE, AGGRO]),
        ({"kind": "rotation", "archetypes": "Big Priest", "cards": "Oracle"}, [PRIEST, MILL]),
    ],
)
def test_removals_empty_the_right_decks(meta, keys, gone):
    shares = expected(meta, [keys]).shares[1:]
    assert np.flatnonzero(shares.max(axis=0) == 0).tolist() == gone
    assert shares.sum(axis=1) == pytest.approx(1)


@pytest.mark.slow
def test_a_rotation_weakens_the_decks_that_survive_it(meta):
    change = change_against_jade(meta, {"kind": "rotation", "cards": "Slayer"})
    assert (change[[ROGUE, MILL]] < -0.005).all()
    assert change[ZOO] == pytest.approx(0, abs=1e-8)


@pytest.mark.slow
def test_a_successor_takes_and_keeps_the_banned_decks_players(meta):
    ban = {"kind": "ban", "archetypes": "Tempo Rogue"}
    plain, inherited = (expected(meta, [ban | keys]).shares[:, AGGRO] for keys in ({}, {"successor": "Aggro Druid"}))
    assert inherited[1] > 0.05 + 0.6 * 0.3
    assert inherited[-1] > 2 * plain[-1]


def test_new_decks_get_their_stated_matchups_or_their_parents(meta):
    decks = [
        {"name": "Stated", "class": "mage", "matchups": {"Tempo Rogue": 0.7, "Child": 0.4}},
        {"name": "Child", "parent": "Zoo Warlock", "strength": 0.2},
    ]
    world = expected(meta, [{"kind": "expansion", "new_decks": decks}]).world
    rates = world.game.win_rates
    assert world.classes[6:] == ["mage", "Warlock"]
    assert rates[:6, :6] == pytest.approx(WIN_RATES)
    assert rates[6, [ROGUE, 7]] == pytest.approx([0.7, 0.4])
    assert rates[6, PRIEST] > 0.6  # filled in from the strength that 70% implies
    assert logit(rates[7, :6]) == pytest.approx(logit(WIN_RATES[ZOO]) + 0.2)


@pytest.mark.slow
def test_a_new_deck_with_only_a_list_takes_after_the_deck_most_like_it(meta, tmp_path):
    cards = [f"x,Zoo Warlock card {n},{1 + n % 5},2" for n in range(14)] + ["x,Newcomer,2,2"]
    (tmp_path / "new.csv").write_text("\n".join(["archetype,card,cost,copies", *cards]))
    arrival = {"kind": "expansion", "new_decks": [{"name": "Fresh", "list": str(tmp_path / "new.csv")}]}
    before = expected(meta, [arrival]).world.game.win_rates[6, :6]
    after = expected(meta, [arrival, {"period": 2, "kind": "nerf", "card": "Newcomer", "cost": 4}]).world.game.win_rates
    assert logit(before) == pytest.approx(logit(WIN_RATES[ZOO]) - 0.27)
    assert (after[6, :6] < before - 0.005).all()


@pytest.mark.slow
def test_invented_decks_follow_the_stated_distribution_and_their_novelty_fades(meta):
    run = expected(meta, [{"kind": "expansion", "new_decks": 200}], periods=1)
    parents = np.sort(logit(WIN_RATES).mean(axis=1))[-3:].mean()
    assert logit(run.world.game.win_rates[6:, :6]).mean() == pytest.approx(parents - 0.27, abs=0.07)
    new = expected(meta, [{"kind": "expansion", "new_decks": [{"name": "New", "parent": "Big Priest"}]}]).shares[:, 6]
    assert new[0] == 0
    assert new[1] > 2 * new[-1] > 0


@pytest.mark.slow
def test_a_rules_change_acts_through_the_draws(meta):
    def going_first(events):
        model = MetaModel({"meta": meta, "events": events, "players": 10_000})
        before = model.history.first_player_wins
        model.step()
        return (model.history.first_player_wins - before) / 50_000

    assert going_first([{"kind": "rules", "rules": {"coin": False, "second_hand": 3}}]) > going_first([]) + 0.03


@pytest.mark.slow
def test_running_one_world_twice_gives_the_same(meta):
    events = [nerf(), {"period": 2, "kind": "expansion", "new_decks": 2}, {"period": 3, "kind": "ban", "card": "Mare"}]
    setup = load_setup({"meta": meta, "events": events})
    start = setup.world()
    assert np.array_equal(*(expect(setup, setup.scenario.events, start).shares for _ in range(2)))
    assert start.names == NAMES


def test_a_replay_follows_observed_matchups_and_arrivals_but_never_later_shares():
    from support.metas import make_series

    shares = {
        1: {"A": 0.5, "B": 0.3, "C": 0.2},
        2: {"A": 0.4, "B": 0.3, "C": 0.2, "D": 0.1},
        3: {"A": 0.5, "B": 0.2, "D": 0.3},
    }
    series = make_series(shares, {("A", "B"): 0.6, ("A", "C"): 0.45, ("A", "D"): 0.3, ("B", "D"): 0.5})

    def replayed(data):
        setup = load_setup({"meta": {"data": data, "replay": True}})
        return expect(setup, setup.replay)

    run = replayed(series)
    assert (run.shares > 0).tolist() == [[1, 1, 1, 0], [1, 1, 1, 1], [1, 1, 0, 1]]
    assert run.world.game.win_rates[0, [1, 3]] == pytest.approx([0.6, 0.3])
    other = series.shares.assign(share=[0.5, 0.3, 0.2, 0.1, 0.1, 0.1, 0.7, 0.1, 0.8, 0.1])
    assert replayed(replace(series, shares=other)).shares == pytest.approx(run.shares)
    with pytest.raises(InputError, match="2 periods after 1 to replay, and 5 are needed"):
        load_setup({"periods": 5, "meta": {"data": series, "replay": True}})


@pytest.mark.slow
@pytest.mark.parametrize(("label", "stem"), [("", "Period 2 deck"), ("Wave", "Wave")])
def test_expansions_of_one_name_number_their_decks_on(meta, label, stem):
    expansion = {"period": 2, "kind": "expansion", "new_decks": 2, "label": label}
    assert expected(meta, [expansion, expansion]).names[6:] == [f"{stem} {number}" for number in (1, 2, 3, 4)]


@pytest.mark.slow
def test_decks_invented_after_a_full_rotation_descend_from_those_that_left(meta):
    rotation, expansion = {"kind": "rotation", "archetypes": "*"}, {"kind": "expansion", "new_decks": 3}
    first, last = (
        expected(meta, events) for events in ([rotation, expansion], [expansion, {**rotation, "archetypes": NAMES}])
    )
    assert first.shares[-1, 6:].sum() == pytest.approx(1)
    assert first.shares == pytest.approx(last.shares)


@pytest.mark.slow
def test_a_periods_events_apply_in_the_order_of_the_file(meta):
    ban, top = {"kind": "ban", "archetypes": "Tempo Rogue"}, {"kind": "nerf", "top": 1, "appeal_factor": 0.5}
    assert expected(meta, [ban, top]).world.roster.hit == {ROGUE, PRIEST}
    assert expected(meta, [top, ban]).world.roster.hit == {ROGUE}

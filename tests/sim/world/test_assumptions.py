import numpy as np
import pytest

from deckflux.core.errors import InputError
from deckflux.sim.period import begin_period
from deckflux.sim.scenario import Scenario
from deckflux.sim.scenario.draws import draws_of
from deckflux.sim.scenario.loading import load_setup
from deckflux.sim.world.stack import Stack
from deckflux.studies.whatif import run
from support.scenarios import NAMES, expected, nerf


def test_stored_keys_that_are_gone_open_as_what_they_stood_for(meta):
    def opened(**tables):
        return Scenario.from_dict({"meta": meta, **tables})

    assert opened(patches={"preset": "observed"}).patches.appeal_shock == 0.1
    assert opened(patches={"preset": "observed", "appeal_shock": 0.3}).patches.appeal_shock == 0.3
    assert opened(patches={"preset": "default"}).patches.appeal_shock == 0
    with pytest.raises(InputError, match="preset"):
        opened(patches={"preset": "real"})
    # At even odds of playing on, half of the players stayed.
    assert np.exp(-opened(bans={"rebuild": 2, "ownership": 2}).bans.ownership) == pytest.approx(0.5)


def test_each_card_has_its_own_draw_within_the_range(meta):
    setup = load_setup({"meta": meta, "uncertainty": {"draws": 100, "card_size": [0.5, 2]}})
    sizes = np.array([[each.card_size(card) for card in "ABC"] for each in draws_of(setup, range(100))])
    assert np.quantile(sizes, [0.1, 0.9], axis=0) == pytest.approx(np.tile([[0.5], [2]], 3), rel=0.02)
    assert np.abs(np.corrcoef(np.log(sizes).T) - np.eye(3)).max() < 0.4


def test_the_central_run_takes_the_median_of_stated_ranges(meta):
    ranges = {"card_size": [1, 4], "appeal_shock": [0, 0.3]}
    setup = load_setup({"meta": meta, "patches": {"card_size": 1.5, "appeal_shock": 0.1}, "uncertainty": ranges})
    central = setup.assumptions
    assert (central.card_size("A"), central.appeal_shock("B"), central.reaction("B")) == pytest.approx((3, 0.25, 1))


def test_a_stated_win_rate_leaves_doubt_about_the_players(meta):
    keys = {"meta": meta, "events": [nerf()], "uncertainty": {"draws": 40, "sampling": False, "behaviour": False}}
    row = run(keys, agents=False, jobs=1).effects.set_index("archetype").loc["Tempo Rogue"]
    assert row["high"] - row["low"] > 0.4 * abs(row["change"])


@pytest.mark.slow
def test_an_interval_shrinks_to_nothing_with_its_patch(meta):
    def width(change):
        effects = run(
            {"meta": meta, "events": [nerf(change=change)], "uncertainty": {"draws": 10}}, agents=False
        ).effects
        return (effects["high"] - effects["low"]).max()

    assert width(-0.0001) == pytest.approx(width(-0.001) / 10, rel=0.1)
    assert width(0.0) < 1e-6


def test_a_lightly_nerfed_deck_gains_no_appeal_from_the_nerfs_of_others(meta):
    events = [nerf(change=-0.05), {"kind": "nerf", "card": "Mill Rogue card 1", "power_change": -0.1, "role": "filler"}]
    run, mill = expected(meta, events, patches={"appeal_shock": 0.5}, periods=1), NAMES.index("Mill Rogue")
    assert run.world.game.win_rates[mill] @ run.shares[0] > run.win_rates[0, mill]
    assert run.world.appeal.from_events[mill] < 0


@pytest.mark.slow
def test_the_appeal_shock_leaves_a_buff_alone(meta):
    buff = [nerf(change=0.03, kind="buff")]
    assert expected(meta, buff, patches={"appeal_shock": 0.5}).shares == pytest.approx(expected(meta, buff).shares)


def test_a_shock_unsettles_as_many_players_as_it_takes_appeal_and_only_once(meta):
    setup = load_setup({"meta": meta, "patches": {"appeal_shock": 0.2}, "events": [nerf(change=-0.03)]})
    world = setup.world()
    staying = 1 - Stack([world]).leaving_chances[0]
    begin_period(world, setup.scenario.events, setup.scenario)
    assert ((1 - Stack([world]).leaving_chances[0]) / staying)[0, :, 0] == pytest.approx([np.exp(-0.6), 1, 1, 1, 1, 1])
    begin_period(world, setup.scenario.events, setup.scenario)
    assert 1 - Stack([world]).leaving_chances[0] == pytest.approx(staying)

import numpy as np
import pytest

from deckflux.core.errors import InputError
from deckflux.sim.expectation import expect
from deckflux.sim.period import begin_period
from deckflux.sim.scenario import Scenario
from deckflux.sim.scenario.draws import draw_assumptions
from deckflux.sim.scenario.loading import load_setup
from deckflux.sim.world.stack import Stack
from deckflux.studies.whatif import run
from support.scenarios import NAMES, expected, nerf


def test_the_preset_fills_only_what_is_not_stated(meta):
    observed = Scenario.from_dict({"meta": meta, "patches": {"preset": "observed"}})
    assert observed.patches.appeal_shock > 0
    assert observed.with_settings({"patches.appeal_shock": 0}).patches.appeal_shock == 0
    assert observed.with_settings({"patches.preset": "default"}).patches.appeal_shock == 0
    with pytest.raises(InputError, match="observed"):
        observed.with_settings({"patches.preset": "real"})


@pytest.mark.slow
def test_each_deck_has_its_own_draw_within_the_range(meta):
    setup = load_setup({"meta": meta, "uncertainty": {"draws": 100, "card_size": [0.5, 2]}})
    sizes = np.array([[each.card_size for each in draw_assumptions(setup, n).impacts[:-1]] for n in range(100)])
    assert np.quantile(sizes, [0.1, 0.9], axis=0) == pytest.approx(np.tile([[0.5], [2]], len(NAMES)), rel=0.02)
    assert np.abs(np.corrcoef(np.log(sizes).T) - np.eye(len(NAMES))).max() < 0.4


@pytest.mark.slow
def test_the_central_run_takes_the_median_of_stated_ranges(meta):
    ranges = {"card_size": [1, 4], "appeal_shock": [0, 0.3]}
    setup = load_setup({"meta": meta, "patches": {"card_size": 1.5, "appeal_shock": 0.1}, "uncertainty": ranges})
    central = setup.assumptions.impact_on(0)
    assert (central.card_size, central.appeal_shock, central.reaction) == pytest.approx((3, 0.25, 0))
    assert setup.scenario.uncertainty.reaction == 0
    assert setup.with_settings({"uncertainty.reaction": 0.2}).scenario.uncertainty.reaction == 0.2


@pytest.mark.slow
def test_an_interval_shrinks_to_nothing_with_its_patch(meta):
    def width(change):
        effects = run(
            {"meta": meta, "events": [nerf(change=change)], "uncertainty": {"draws": 10}}, agents=False
        ).effects
        return (effects["high"] - effects["low"]).max()

    assert width(-0.0001) == pytest.approx(width(-0.001) / 10, rel=0.1)
    assert width(0.0) < 1e-6


@pytest.mark.slow
def test_a_lightly_nerfed_deck_gains_no_appeal_from_the_nerfs_of_others(meta):
    def gain(events):
        setups = (load_setup({"meta": meta, "patches": {"appeal_shock": shock}}) for shock in (0, 0.5))
        plain, shocked = (
            expect(setup, Scenario.from_dict({"meta": meta, "events": events}).events) for setup in setups
        )
        mill, jade = (shocked.shares / plain.shares)[-1, [NAMES.index("Mill Rogue"), NAMES.index("Jade Druid")]]
        return mill / jade, plain.win_rates[1] - plain.win_rates[0]

    relative, points = gain([nerf(change=-0.05), {"kind": "nerf", "card": "Oracle", "power_change": -0.25}])
    assert points[NAMES.index("Mill Rogue")] > 0
    assert relative < gain([nerf(change=-0.05)])[0]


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

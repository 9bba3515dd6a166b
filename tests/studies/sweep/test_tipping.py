import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from deckflux.studies.factors import Factor
from deckflux.studies.sweep import sweep
from deckflux.studies.sweep.designs import fisher_table, make_design
from support.metas import make_series

EVEN = {("Ash", "Elm"): 0.5}


def test_each_line_of_a_grid_tips_at_its_own_centre_in_any_order_of_values_and_past_a_failed_point():
    design = make_design([Factor("x", (6, 0, 1, 2, 3, 4, 5)), Factor("centre", (2.5, 3.5, 9))], "grid", None, 0)
    settings = pd.DataFrame(design.points())
    share = expit(3 * (settings["x"] - settings["centre"])).drop(index=3)
    decks = pd.concat({"Ash": share, "Elm": 1 - share}, names=["archetype", "point"])
    rows = decks.rename("share").reset_index().assign(candidate="one", share_error=np.nan)
    tips = fisher_table(design, settings, rows, exact=True).query("tips")
    assert tips[["key", "given", "low", "high", "loser", "gainer"]].to_numpy().tolist() == [
        ["x", "centre=2.5", 2, 3, "Elm", "Ash"],
        ["x", "centre=3.5", 3, 4, "Elm", "Ash"],
    ]
    assert tips["moved"].tolist() == pytest.approx([expit(1.5) - expit(-1.5)] * 2)


@pytest.fixture
def buffed():
    meta = {"data": make_series({0: {"Ash": 95, "Elm": 5}}, EVEN)}
    return {"meta": meta, "events": [{"kind": "buff", "archetypes": "Elm", "win_rate_change": 0.01}]}


@pytest.mark.slow
def test_two_decks_tip_where_the_lead_changes_hands_in_the_answer_the_json_and_the_figure(buffed):
    key = "events.0.win_rate_change"
    result = sweep(buffed, {key: (0.01, 0.29, 8)}, archetype="Elm", jobs=1)
    (tip,) = result.to_json()["tipping_points"]
    before, after = result.points.set_index(key)["share"][[tip["low"], tip["high"]]]
    assert before < 0.5 < after
    assert f"The meta tips along {key} between {tip['low']:g} and {tip['high']:g}" in " ".join(result.details)
    (shade,) = result.plot().axes[0].patches
    assert shade.get_x() == tip["low"]


@pytest.mark.parametrize(("replicates", "note"), [(3, "stands out from the agents' noise"), (1, "one replicate")])
@pytest.mark.slow
def test_agents_that_only_wander_do_not_tip(replicates, note):
    scenario = {"meta": {"data": make_series({0: {"Ash": 6, "Elm": 4}}, EVEN)}, "players": 60, "periods": 3}
    result = sweep(scenario, {"games": (2, 13, 12)}, agents=True, settings={"replicates": replicates}, jobs=1)
    assert result.fisher["moved"].max() > 0.02
    assert note in result.to_json()["tipping_note"]


@pytest.mark.slow
def test_a_sampled_design_of_several_keys_says_that_it_did_not_look(buffed):
    result = sweep(buffed, {"behaviour.char": (1, 3), "behaviour.imitation": (0, 0.5)}, design="lhs", points=6)
    assert "Tipping points were not looked for" in result.report().html()

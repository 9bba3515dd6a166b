"""The chances of each outcome, and what a reader is warned of."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import norm

from deckflux import Player, run
from support.card_metas import write_card_meta
from support.metas import make_series
from support.scenarios import expected, nerf

QUIET = {"uncertainty": {"draws": 0}}
CHANCES = ["chance_gone", "chance_weakened", "chance_barely_touched", "chance_grows"]


def notes_of(meta, *events, **keys):
    """By code."""
    result = run({"meta": meta, "events": list(events), **QUIET, **keys}, agents=False)
    return {note.code: note for note in result.notes}


def only(ranges, draws):
    return {"draws": draws, "sampling": False, "behaviour": False, "reaction": 0, "ranges": ranges}


@pytest.mark.slow
def test_the_chances_are_those_of_the_assumptions_that_lead_to_each_outcome(meta):
    def strength_that_keeps(part):
        def kept(strength):
            return expected(meta, [nerf()], behaviour={"field_strength": strength}, periods=4).shares[-1, 0] / 0.3

        return brentq(lambda strength: kept(strength) - part, 0, 2, xtol=1e-3)

    keys = {"periods": 4, "uncertainty": only({"field_strength": [0.02, 0.8]}, 40)}
    result = run({"meta": meta, "events": [nerf()], **keys}, agents=False, jobs=1)
    spread = np.log(0.8 / 0.02) / (2 * norm.ppf(0.9))
    mild, fatal = (norm.cdf(np.log(strength_that_keeps(part)), np.log(0.02 * 0.8) / 2, spread) for part in (0.8, 0.25))
    (row,) = result.outcomes[CHANCES].to_numpy()
    assert row == pytest.approx([1 - fatal, fatal - mild, mild, 0], abs=0.026)


@pytest.mark.slow
def test_a_banned_deck_is_gone_a_buffed_one_grows_and_a_new_one_has_no_outcome(meta):
    events = [
        {"kind": "ban", "archetypes": "Big Priest"},
        {"kind": "buff", "archetypes": "Mill Rogue", "win_rate_change": 0.08},
        {"kind": "expansion", "new_decks": 1, "label": "New"},
    ]
    effects = run({"meta": meta, "events": events, "uncertainty": {"draws": 5}}, agents=False).effects
    chances = effects.set_index("archetype")[CHANCES]
    assert chances.loc[["Big Priest", "Mill Rogue"]].to_numpy().tolist() == [[1, 0, 0, 0], [0, 0, 0, 1]]
    assert chances.loc["New 1"].isna().all()


@pytest.mark.slow
def test_the_chances_follow_players_of_ones_own(meta):
    class Loyal(Player):
        def step(self):
            pass

    keys = {"players": 100, "replicates": 1, "uncertainty": only({"char": [1.9, 2.1]}, 5)}
    outcomes = run({"meta": meta, "events": [nerf()], **keys}, player=Loyal, jobs=1).outcomes
    assert outcomes["chance_barely_touched"].item() == 1


def test_a_deck_that_ends_above_55_percent_is_named_with_its_candidate():
    meta = {"data": make_series({0: {"Aggro Druid": 0.1, "Jade Druid": 0.9}}, {("Aggro Druid", "Jade Druid"): 0.5})}
    buffs = [
        {"name": name, "events": [{"kind": "buff", "archetypes": "Aggro Druid", "win_rate_change": change}]}
        for name, change in (("Small", 0.005), ("Large", 0.15))
    ]
    result = run({"meta": meta, "candidates": buffs, "periods": 1, **QUIET}, agents=False)
    win_rate = result.effects.query("candidate == 'Large' and archetype == 'Aggro Druid'")["win_rate"].item()
    assert f"Aggro Druid ({win_rate:.1%} with “Large”)" in result.warnings[0]
    assert "Small" not in " ".join(result.warnings)


@pytest.mark.slow
@pytest.mark.parametrize(("share", "rate", "warned"), [(0.05, 0.54, True), (0.3, 0.56, False), (0.05, 0.51, False)])
def test_a_strong_deck_that_few_play_is_pointed_out(share, rate, warned):
    start = make_series(
        {0: {"Big": 0.6, "Mid": 0.4 - share, "Gem": share}},
        {("Gem", "Big"): rate, ("Gem", "Mid"): rate, ("Big", "Mid"): 0.5},
    )
    note = notes_of({"data": start}).get("strong_but_underplayed")
    assert bool(note) == warned
    assert not warned or all(figure in note for figure in ("Gem", "53.8%", "5.0%"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("event", "warned"),
    [
        ({"kind": "nerf", "card": "Mare", "cost": 8}, True),
        ({"kind": "ban", "card": "Mare"}, True),
        ({"kind": "rotation", "sets": "Jungle"}, True),
        ({"kind": "rotation", "archetypes": "Mill Rogue"}, False),
        (nerf(), False),
    ],
)
def test_a_deck_that_is_hit_through_a_borrowed_list_is_named(meta, event, warned):
    note = notes_of(meta, event).get("borrowed_list_hit")
    assert bool(note) == warned
    assert not warned or ("Aggro Druid (that of Jade Druid)" if "sets" in event else "Big Priest (that of") in note


@pytest.mark.parametrize(("without", "warned"), [(["Birch", "Cedar", "Dune", "Elm"], True), (["Elm"], False)])
def test_decks_with_no_list_to_borrow_are_named(tmp_path, without, warned):
    meta = write_card_meta(tmp_path, without=without)
    note = notes_of(meta, {"kind": "nerf", "card": "Staple 0", "change": "text"}).get("decks_without_lists")
    assert bool(note) == warned
    assert not warned or all(deck in note for deck in without)


@pytest.mark.parametrize(
    ("event", "warned"),
    [
        (nerf(period=2), False),
        ({"kind": "rules", "turns": 9, "period": 2}, True),
        (nerf(period=1), False),
        ({"kind": "nerf", "card": "Mare", "cost": 8, "period": 2}, False),
    ],
)
def test_a_patch_that_players_have_no_time_to_see_is_pointed_out(meta, event, warned):
    result = run({"meta": meta, "events": [event], "periods": 2, **QUIET}, agents=False)
    assert any(note.code == "patch_in_last_period" for note in result.notes) == warned
    assert (result.effects["change"].abs().max() < 1e-6) == warned

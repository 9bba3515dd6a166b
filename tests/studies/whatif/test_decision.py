import re

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from deckflux import InputError, run
from deckflux.sim.events.matchups import series_of_matchups
from deckflux.sim.scenario.loading import load_setup
from deckflux.studies.whatif.headline import verdict_on
from deckflux.studies.whatif.wording import period_in_words, source_of
from support.metas import make_series
from support.scenarios import SHARES, nerf

pytestmark = pytest.mark.slow

MARE = {"kind": "nerf", "card": "Mare", "cost": 8}


def compare(meta, *patches, draws=0, agents=False, **keys):
    candidates = [{"name": f"Patch {number}", "events": [patch]} for number, patch in enumerate(patches)]
    scenario = {"meta": meta, "candidates": candidates, "periods": 4, "uncertainty": {"draws": draws}, **keys}
    return run(scenario, agents=agents, jobs=1)


def test_patches_with_different_aims_are_each_judged_on_their_own(meta):
    patches = nerf("Tempo Rogue", -0.005), nerf("Tempo Rogue", -0.006), nerf("Jade Druid", -0.06)
    result = compare(meta, *patches)
    assert list(result.aims.values()) == [["Tempo Rogue"], ["Tempo Rogue"], ["Jade Druid"]]
    assert result.decision_cells().loc["The deck aimed at"].tolist()[1:] == ["Barely touched"] * 2 + ["Weakened"]
    assert result.answer.endswith("“Patch 2” weakens Jade Druid.")
    assert result.decision_cells().loc["Aims at", "Patch 2"] == "Jade Druid"


def numbers_in(answer):
    return re.findall(r"\d+(?:\.\d+)?", re.sub("“.*?”", "", answer))


@settings(max_examples=15, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(st.sampled_from(list(SHARES)[:2]), st.floats(0.002, 0.1)), min_size=1, max_size=5))
def test_a_headline_is_two_sentences_and_three_numbers_at_most(meta, nerfs):
    answer = compare(meta, *(nerf(deck, -size) for deck, size in nerfs)).answer
    assert len(numbers_in(answer)) <= 3
    assert answer.count(". ") <= 1


def test_the_headline_of_one_patch_gives_the_share_and_its_interval(meta):
    result = compare(meta, nerf("Tempo Rogue", -0.03), draws=10)
    shares = result.effects.set_index("archetype").loc["Tempo Rogue", ["share", "share_low", "share_high"]]
    assert numbers_in(result.answer) == [f"{100 * share:.0f}" for share in shares]


@pytest.mark.parametrize(("cap", "word"), [(0.29, "Goal met"), (0.18, "Goal not met")])
def test_with_a_goal_each_patch_is_said_to_meet_it_or_not(meta, cap, word):
    patches = [{"name": f"By {size}", "events": [nerf("Tempo Rogue", -size)]} for size in (0.001, 0.02)]
    scenario = {"meta": meta, "candidates": patches, "periods": 4, "uncertainty": {"draws": 0}}
    result = run(scenario, agents=False, max_share=cap)
    assert result.decision["meets_goal"].tolist() == (result.decision["top_share"] <= cap).tolist()
    assert (result.verdict_word, "By 0.02" in result.answer, "By 0.001" in result.answer) == (word, cap > 0.2, False)
    with pytest.raises(InputError, match="max_share"):
        run(scenario, agents=False, max_shar=cap)


def test_focus_chooses_the_deck_that_they_are_judged_on(meta):
    patches = nerf("Tempo Rogue", -0.03), nerf("Aggro Druid", -0.03)
    chosen = compare(meta, *patches, focus="aggro druid")
    assert chosen.answer.startswith("Aggro Druid has 5")
    assert chosen.decision["bystanders"].tolist() == [0, 1, 0]
    with pytest.raises(InputError, match="'Aggro Druid'") as refused:
        compare(meta, *patches, focus="Agro Druid")
    assert refused.value.place == "focus"


def test_the_decision_agrees_with_each_decks_effects(meta):
    result = compare(meta, MARE, {"kind": "ban", "archetypes": "Jade Druid"}, draws=10)
    unpatched, nerfed, banned = result.decision.to_dict("records")
    effects = result.effects[result.effects["candidate"] == "Patch 0"].set_index("archetype")
    assert (nerfed["aims"], nerfed["bystanders"]) == ("Tempo Rogue", 2)
    assert nerfed["bystander_share"] == pytest.approx(SHARES["Zoo Warlock"] + SHARES["Big Priest"], abs=1e-4)
    assert nerfed["bystander_change"] == pytest.approx(effects.loc[["Zoo Warlock", "Big Priest"], "change"].sum())
    assert (nerfed["top_deck"], nerfed["strongest_deck"]) == (effects["share"].idxmax(), effects["win_rate"].idxmax())
    assert nerfed["kill_chance"] >= effects["chance_gone"].max()
    assert (banned["kill_chance"], banned["most_at_risk"]) == (1, "Jade Druid")
    shares = np.array(list(SHARES.values()))
    assert unpatched["effective_decks"] == pytest.approx(np.exp(-shares @ np.log(shares)), abs=1e-3)


def test_changes_read_as_patch_notes(meta):
    ban = {"kind": "ban", "card": "Mare"}
    patches = (
        MARE,
        {"kind": "nerf", "card": "Mare", "power_change": -1},
        ban | {"replace": False},
        ban | {"replace": True},
    )
    assert compare(meta, *patches, ban).decision_cells().loc["Changes"].tolist()[1:] == [
        "Mare: costs 8 (was 7)",
        "Mare: −2 stat points",
        "Ban of Mare (its lists become illegal)",
        "Ban of Mare (lists play a weaker card)",
        "Ban of Mare",
    ]


def test_time_is_in_weeks_and_dates_and_new_decks_show_their_matchups(unrendered):
    series = make_series({"2030-01-07": {"Ash": 2, "Elm": 1}}, {("Ash", "Elm"): 0.5}, name="Ladder", period_days=7)
    new = {"name": "<Oak>", "matchups": {"Ash": 0.63, "Elm": 0.41}}
    result = compare({"data": series}, {"kind": "expansion", "period": 2, "new_decks": [new]})
    assert source_of(result.setup) == "Synthetic data: Ladder, the week to 13 January 2030."
    page = result.report().html()
    assert "Week 2, from 21 January 2030: Expansion" in page
    row = (
        page.partition("The new decks&#x27; matchups")[2].partition("<tr><th>&lt;Oak&gt;</th>")[2].partition("</tr>")[0]
    )
    assert ">63%<" in row
    assert ">41%<" in row


@pytest.mark.parametrize(
    ("labels", "period_days", "observed", "first_day"),
    [
        (["2030-01-07", "2030-01-21"], 14, "the 14 days to 3 February 2030", "4 February 2030"),
        (["2030-01-07", "2030-01-08"], 1, "8 January 2030", "9 January 2030"),
        (["2030-01-01", "2030-02-01"], None, "February 2030", "1 March 2030"),
        (["2030-01-03", "2030-01-12"], None, "12 January 2030", "13 January 2030"),
    ],
)
def test_a_run_begins_on_the_day_after_its_data_ends(labels, period_days, observed, first_day):
    shares = {label: {"Ash": 2, "Elm": 1} for label in labels}
    setup = load_setup({"meta": {"data": make_series(shares, {("Ash", "Elm"): 0.5}, period_days=period_days)}})
    assert source_of(setup).endswith(f", {observed}.")
    assert period_in_words(setup, 1).endswith(f" from {first_day}")


def test_invented_decks_are_told_together_and_after_those_that_are_named(meta):
    invented = {"kind": "expansion", "new_decks": 3}
    result = run({"meta": meta, "events": [invented], "uncertainty": {"draws": 5}}, agents=False, jobs=1)
    together = result.effects.loc[result.effects["start_share"] == 0, "share"].sum()
    share, low, high = map(float, numbers_in(result.answer))
    assert low < share == round(100 * together) <= high
    named = {"kind": "expansion", "new_decks": [{"name": "Oak", "parent": "Mill Rogue", "strength": -1}]}
    both = run({"meta": meta, "events": [invented, named], "uncertainty": {"draws": 0}}, agents=False)
    assert both.answer.startswith("After eight weeks, Oak has")


def test_a_deck_that_is_too_strong_under_every_candidate_is_named_once():
    rates = {("Ash", "Elm"): 0.8, ("Ash", "Oak"): 0.8, ("Elm", "Oak"): 0.5}
    series = make_series({0: {"Ash": 1, "Elm": 1, "Oak": 1}}, rates)
    notes = compare({"data": series}, nerf("Elm", -0.01), nerf("Oak", -0.01)).notes
    (note,) = (note for note in notes if note.code == "too_strong")
    assert "Ash" in note
    assert "Patch" not in note


def test_a_patch_that_changes_nothing_brings_no_new_deck(meta):
    result = compare(meta, {"kind": "ban", "card": "Mare", "limit": 2})
    assert (result.verdict_word, result.focus in SHARES) == ("Barely touched", True)


def test_without_events_the_answer_is_the_top_decks_share_whatever_the_goal(meta):
    result = run({"meta": meta, "uncertainty": {"draws": 0}}, agents=False, max_share=0.5)
    assert (result.focus, numbers_in(result.answer)[0], result.verdict_word) == ("Tempo Rogue", "30", "Goal met")


def test_a_deck_that_a_patch_brings_is_the_answer_if_it_moves_most(meta):
    new = {"kind": "expansion", "new_decks": [{"name": "Oak", "parent": "Tempo Rogue", "strength": 0.5}]}
    result = run({"meta": meta, "events": [nerf("Mill Rogue", -0.01), new], "uncertainty": {"draws": 0}}, agents=False)
    assert result.aims[result.arms[0].name] == ["Oak", "Mill Rogue"]


def test_an_unban_is_about_the_deck_that_moves_most_not_the_largest(meta):
    roles = {"Tempo Rogue": "filler", "Mill Rogue": "core"}
    result = compare(meta, {"kind": "unban", "card": "Zap", "adopters": list(roles), "role": roles})
    assert result.focus == result.effects.set_index("archetype")["change"].idxmax() == "Mill Rogue"


def test_a_launchs_tyrant_that_is_brought_into_line_is_not_killed():
    rates = np.full((5, 5), 0.5)
    rates[0, 1:], rates[1:, 0] = 0.68, 0.32
    series = series_of_matchups([*"ABCDE"], rates, np.full((5, 5), 5000.0), name="Playtest")
    result = compare({"data": series}, nerf("A", -0.14), draws=20, periods=30)
    tyrant = result.effects.set_index("archetype").loc["A"]
    assert 0.1 < tyrant["share"] < 0.3 * tyrant["baseline_share"]
    assert tyrant["chance_gone"] <= 0.15


@pytest.mark.parametrize(("players", "warned"), [(10, True), (500, False)])
def test_a_handful_of_players_is_warned_of_above_the_answer(meta, players, warned):
    result = compare(meta, nerf(), agents=True, players=players, replicates=1)
    assert any(note.code == "few_players" for note in result.warnings_above) == warned


@pytest.mark.parametrize(("share", "word"), [(0.07, "At risk"), (0.16, "Grows")])
def test_the_verdict_never_contradicts_the_share(share, word):
    effect = {"share": share, "baseline_share": 0.08, "share_low": 0.0, "chance_gone": 0.3}
    assert verdict_on(effect | {"win_rate": 0.5, "baseline_win_rate": 0.5}) == word

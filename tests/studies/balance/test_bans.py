import pytest

import deckflux
from deckflux.sim.scenario.loading import load_setup
from deckflux.studies.balance.levers import Budget, list_moves
from support.banned import FIELD, series, tables
from support.metas import make_series

pytestmark = pytest.mark.slow


def test_the_card_that_should_go_is_one_that_only_the_top_deck_plays(unrendered):
    scenario = {"meta": {"data": series()}, "periods": 4, "players": 1000, "replicates": 1, "uncertainty": {"draws": 0}}
    own = [f"Burn card {number}" for number in range(8)]
    result = deckflux.balance(scenario, max_share=0.3, max_changes=1, lock=own, jobs=1)
    assert result.met
    assert [(event.kind, event.card) for event in result.events] == [("ban", "Spark")]
    assert result.bans.loc[result.bans["meets_goal"], "card"].tolist() == ["Spark"]
    assert "Island" not in set(result.bans["card"])
    assert "Which card should go?" in result.report().html()

    rerun = deckflux.run(result.scenario, agents=False).effects.set_index("archetype")["share"]
    assert rerun.to_dict() == pytest.approx(result.effects.set_index("archetype")["share"].to_dict(), abs=1e-4)


def test_cards_of_unknown_role_are_named_together_until_one_is_stated():
    scenario = {"periods": 4, "uncertainty": {"draws": 0}}
    lock = [f"Burn card {number}" for number in range(8)]
    # No card is named after the deck, and all are playsets in every list, so nothing tells them apart.
    renamed = {"meta": {"data": deckflux.load(unnamed_tables(), period_length=7)}}
    unsure = deckflux.balance(scenario | renamed, max_share=0.3, max_changes=1, jobs=1)
    assert set(unsure.undecided["card"]) == {"Spark", *(card.replace("Burn", "Red") for card in lock)}
    assert [note.option for note in unsure.notes if note.code == "role_unknown"] == ["roles"]
    assert sum(card in unsure.answer for card in unsure.undecided["card"]) > 1

    sure = deckflux.balance(scenario | renamed, max_share=0.3, max_changes=1, roles={"red card 5": "core"}, jobs=1)
    assert [(event.card, event.role) for event in sure.events] == [("Red card 5", "core")]
    assert sure.undecided.empty


def unnamed_tables():
    entries, lists = tables(((28, FIELD, ()),))
    return [entries, lists.replace({"card": {"Burn": "Red"}}, regex=True)]


def test_no_land_is_offered_and_no_stat_point_on_a_spell(tmp_path):
    types = {"Swamp": "", "Crypt": "Land", "Bolt": "Instant", "Golem": "Artifact Creature"}
    rows = [f"Burn,{card},15,1,{kind}" for card, kind in types.items()]
    (tmp_path / "decks.csv").write_text("\n".join(["archetype,card,copies,cost,type", *rows]))
    data = make_series({0: {"Burn": 6, "Elves": 4}}, {("Burn", "Elves"): 0.55})
    setup = load_setup({"meta": {"data": data, "decks": tmp_path / "decks.csv"}, "rules": {"preset": "magic"}})
    moves = list_moves(Budget(levers=["power", "ban"]), setup.world())
    assert {(move.target, move.lever) for move in moves} == {("Bolt", "ban"), ("Golem", "ban"), ("Golem", "power")}

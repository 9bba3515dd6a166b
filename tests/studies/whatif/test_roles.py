"""The table of roles, and the question that a what-if asks about one that it does not know."""

import pytest

from deckflux import run
from support.scenarios import nerf

NERF = {"kind": "nerf", "card": "Mare", "cost": 8}
BAN = {"kind": "ban", "card": "Mare"}
SLAYER = {"kind": "ban", "card": "Slayer"}


def what_if(meta, *events, draws=0):
    return run({"meta": meta, "events": list(events), "uncertainty": {"draws": draws}}, agents=False, jobs=1)


@pytest.mark.parametrize(
    ("given", "with_mare", "others"),
    [([NERF], NERF, []), ([{"kind": "ban", "cards": ["Mare", "Slayer"]}], BAN, [SLAYER])],
)
def test_what_hangs_on_a_role_is_what_stating_it_gives(meta, given, with_mare, others):
    result = what_if(meta, *given)
    asked = result.role_questions.query("card == 'Mare'").iloc[0]
    assert asked["share_if_core"] < asked["share_if_support"] < asked["share_if_filler"]
    for role in ("core", "support", "filler"):
        stated = what_if(meta, with_mare | {"role": {asked["archetype"]: role}}, *others).effects
        share = stated.set_index("archetype")["share"][asked["archetype"]]
        assert asked[f"share_if_{role}"] == pytest.approx(share, abs=0.002)
    assert result.notes[0].code == "role_unknown"


def test_a_role_in_an_unban_of_several_cards_counts_as_if_stated(meta):
    unban = {"kind": "unban", "adopters": ["Jade Druid"]}
    asked = what_if(meta, unban | {"cards": ["Zap", "Zip"]}).role_questions.set_index("card")
    stated = what_if(meta, unban | {"card": "Zap", "role": "core"}, unban | {"card": "Zip"}).effects
    assert not what_if(meta, unban | {"card": "Zap"}).roles["evidence"].str.contains("list").any()
    assert asked["share_if_core"]["Zap"] == pytest.approx(stated.set_index("archetype")["share"]["Jade Druid"])


def test_a_stated_role_ends_the_question_and_narrows_the_range_shown(meta):
    unknown, stated = (what_if(meta, event, draws=40) for event in (NERF, NERF | {"role": "filler"}))
    assert stated.roles[["role", "known", "evidence"]].drop_duplicates().to_numpy().tolist() == [
        ["filler", True, "as stated"]
    ]
    assert stated.role_questions.empty
    lows = [each.effects.set_index("archetype")["share_low"]["Tempo Rogue"] for each in (unknown, stated)]
    assert lows[0] < lows[1] - 0.03


def test_the_evidence_says_when_a_list_is_borrowed(meta):
    result = what_if(meta, NERF)
    borrowed = result.roles.set_index("archetype")["evidence"].str.contains("borrows")
    assert borrowed.to_dict() == {"Tempo Rogue": False, "Big Priest": True, "Zoo Warlock": False}
    assert result.lists.query("lists == 0")["archetype"].tolist() == ["Big Priest", "Aggro Druid"]


def test_a_patch_without_cards_has_no_roles(meta):
    result = what_if(meta, nerf())
    assert (len(result.roles), len(result.role_questions)) == (0, 0)

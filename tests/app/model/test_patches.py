from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import partial

import pytest

from deckflux.app.model import edits
from deckflux.app.model.forms import draft_of, keys_of
from deckflux.app.model.work import Change, Draft
from deckflux.core.errors import InputError
from deckflux.engines import load_engine
from deckflux.sim.rules import PRESETS, Rules
from support.app import Desk
from support.engines import write_engine
from support.scenarios import expected, nerf

MARE_TO_8 = {"period": 1, "kind": "nerf", "card": "Mare", "cost": 8}
BAN_OF_MARE = {"period": 1, "kind": "ban", "cards": ["Mare"], "replace": "adapt"}

FORMS = [
    ({"card": "Mare", "role": "filler"}, MARE_TO_8 | {"role": "filler"}),
    ({"subject": "ban", "cards": ["Mare"], "role": "core"}, BAN_OF_MARE | {"role": "core"}),
    (
        {"card": "Mare", "cost": "5", "adopters": ["Jade Druid"]},
        {"kind": "buff", "card": "Mare", "cost": 5, "adopters": ["Jade Druid"]},
    ),
    (
        {"subject": "unban", "cards": ["Old Idol"], "adopters": ["Jade Druid"]},
        {"kind": "unban", "cards": ["Old Idol"], "adopters": ["Jade Druid"]},
    ),
    ({"card": "Mare"}, MARE_TO_8),
    ({"card": "Mare", "cost": " 5", "period": 3}, {"period": 3, "kind": "buff", "card": "Mare", "cost": 5}),
    ({"card": "Mare", "card_action": "stats", "stats": -2}, {"kind": "nerf", "card": "Mare", "power_change": -1}),
    ({"card": "Mare", "card_action": "text", "text": "buff"}, {"kind": "buff", "card": "Mare", "change": "text"}),
    (
        {"subject": "ban", "cards": ["Mare", "Slayer"], "limit": 1},
        {"kind": "ban", "cards": ["Mare", "Slayer"], "limit": 1, "replace": "adapt"},
    ),
    ({"subject": "deck", "deck": "Tempo Rogue", "points": -3}, nerf()),
    (
        {"subject": "deck", "deck": "Big Priest", "deck_action": "ban", "successor": "Jade Druid"},
        {"kind": "ban", "archetypes": ["Big Priest"], "successor": "Jade Druid"},
    ),
    (
        {"subject": "expansion", "label": "Tides", "period": 2},
        {"period": 2, "kind": "expansion", "new_decks": 3, "label": "Tides"},
    ),
    (
        {"subject": "expansion", "new_deck": "Murlocs", "parent": "Zoo Warlock"},
        {"kind": "expansion", "new_decks": [{"name": "Murlocs", "parent": "Zoo Warlock"}]},
    ),
    (
        {"subject": "rotation", "sets": ["Jungle"], "reaction": "stand-in"},
        {"kind": "rotation", "sets": ["Jungle"], "replace": True},
    ),
    (
        {"card": "Mare", "playtest": {"Zoo Warlock": "−3.5"}, "playtest_games": "900"},
        MARE_TO_8 | {"playtest": {"Zoo Warlock": -0.035}, "playtest_games": 900},
    ),
    (
        {"subject": "ban", "cards": ["Mare"], "successor": "Jade Druid"},
        BAN_OF_MARE | {"successor": "Jade Druid"},
    ),
    (
        {"subject": "expansion", "new_deck": "Murlocs", "matchups": {"Big Priest": "57%"}},
        {"kind": "expansion", "new_decks": [{"name": "Murlocs", "matchups": {"Big Priest": 0.57}}]},
    ),
    (
        {"subject": "rule", "rule": "max_mana", "rule_value": "5"},
        {"kind": "rules", "label": "Most mana in a turn: 5", "rules": {"max_mana": 5}},
    ),
    (
        {"subject": "rule", "rule": "coin"},
        {"kind": "rules", "label": "The second player gets the coin: no", "rules": {"coin": False}},
    ),
]


@pytest.mark.parametrize(("form", "event"), FORMS)
def test_the_form_gives_the_event_that_a_scenario_would_state_and_gets_it_back(desk, form, event):
    choices = desk.now.choices
    assert keys_of(Draft(**form), choices) == {"period": 1} | event
    assert keys_of(draft_of(Change(id="1", keys=event), choices), choices) == {"period": 1} | event


@pytest.mark.parametrize(
    ("form", "told"),
    [
        *(
            ({"cost": cost}, "“New cost” takes a whole number from 0 to 100")
            for cost in ("", "-1", "2.5", "101", "nan")
        ),
        ({"cost": "7"}, "Mare costs 7 already"),
        ({"playtest": {"Zoo Warlock": ""}}, "“Zoo Warlock” takes a number from -49 to 49"),
        ({"subject": "expansion", "new_deck": "X", "matchups": {"Big Priest": "0.57"}}, "from 1 to 99, not '0.57'"),
        ({"subject": "rule", "rule": "hand_limit", "rule_value": "0"}, "“Hand limit” takes a whole number from 1"),
        ({"subject": "rule", "rule": "hand_limit", "rule_value": "10"}, "“Hand limit” is 10 already"),
    ],
)
def test_an_invalid_number_adds_nothing(desk, form, told):
    desk.fill("own", "draft", card="Mare", cost="9")
    with pytest.raises(InputError, match=told):
        desk.try_change(**form)
    assert not desk.data.patches


@pytest.mark.parametrize("game", PRESETS)
def test_every_rule_of_every_game_opens_with_a_value_that_changes_it(desk, game):
    rules = Rules(preset=game)
    choices = copy(desk.now.choices)
    choices.setup = replace(choices.setup, scenario=choices.setup.scenario.model_copy(update={"rules": rules}))
    for rule in choices.rules:
        changed = rules.with_keys(keys_of(Draft(subject="rule", rule=rule), choices)["rules"])
        assert getattr(changed, rule) != getattr(rules, rule)


@pytest.mark.slow
def test_a_patch_that_ships_anyway_is_under_every_other(desk, meta):
    desk.try_change(subject="rule", rule="max_mana", rule_value="6")
    desk.try_change("A", rule_value="5")
    desk.set(shared=desk.patch("A").id)
    assert [each.name for each in desk.now.scenario.candidates] == ["A · Most mana in a turn: 5"]
    assert not desk.now.scenario.events
    desk.try_change(subject="card", card="Mare")
    effects, run = desk.now.preview().effects, expected(meta, [{"kind": "rules", "max_mana": 5}, MARE_TO_8])
    assert effects.set_index("archetype")["share"][run.names].tolist() == pytest.approx(run.shares[-1])


@pytest.mark.slow
def test_a_slider_or_a_studys_size_has_no_file_read_again(desk, monkeypatch):
    desk.try_change(card="Mare")
    monkeypatch.delattr("deckflux.sim.scenario.loading.load_lists")
    desk.set(settings=desk.data.settings | {"behaviour.field_strength": 0.1, "players": 700})
    assert desk.now.choices.decks == list(desk.now.preview().setup.start.archetypes)
    assert desk.now.preview().setup.behaviour.segments[0].behaviour.field_strength == 0.1


def test_a_change_that_the_form_cannot_hold_is_not_offered_for_editing(desk):
    assert draft_of(Change(id="1", keys=MARE_TO_8 | {"appeal_factor": 0.5}), desk.now.choices) is None
    assert draft_of(Change(id="1", keys={"kind": "ban", "card": "Mare"}), desk.now.choices).reaction == "adapt"


@pytest.mark.slow
def test_each_action_done_twice_does_one_thing_and_one_undo_takes_it_back(desk):
    def on(letter, edit, *arguments):
        return partial(desk.do, edit, desk.patch(letter).id, *arguments)

    def actions():
        yield partial(desk.try_change, card="Mare")
        yield partial(desk.try_change, "A", card="Slayer")
        yield partial(desk.try_change, card="Oracle")
        yield on("A", edits.without_change, desk.patch("A").changes[0].id)
        yield on("B", edits.with_patch_name, "Mill")
        yield on("A", edits.without_patch)

    earlier = []
    for action in actions():
        earlier.append(desk.data.patches)
        action()
        once = desk.work
        with suppress(InputError):  # which says that it is there already
            action()
        assert (desk.data.patches, desk.work.steps) == (once.current.patches, once.steps)
        assert desk.data.patches != earlier[-1]
    for patches in reversed(earlier):
        step = desk.work.steps[-1].id
        desk.undo(step)
        desk.undo(step)
        assert desk.data.patches == patches


def test_a_patch_keeps_its_letter_whatever_becomes_of_the_others(desk):
    desk.try_change(card="Mare")
    desk.try_change(card="Slayer")
    first = desk.patch("A")
    desk.do(edits.without_change, first.id, first.changes[0].id)
    assert [each.name for each in desk.now.scenario.candidates] == ["B · Slayer: costs 6"]
    desk.do(edits.without_patch, first.id)
    desk.try_change(card="Mare")
    assert list(desk.events()) == ["B", "C"]
    for taken in ("patch b", "No patch", "b", "B · Slayer: costs 7"):
        with pytest.raises(InputError, match="is taken"):
            desk.do(edits.with_patch_name, desk.patch("C").id, taken)


def test_no_two_patches_come_to_have_one_name(desk):
    desk.try_change(card="Mare")
    desk.do(edits.with_patch_name, desk.patch("A").id, "Patch B")
    desk.try_change(card="Slayer")
    assert [patch.heading for patch in desk.data.patches] == ["Patch B", "Patch C"]
    with pytest.raises(InputError, match="is taken"):
        desk.do(edits.with_patch_name, desk.patch("C").id, "A")


@pytest.mark.parametrize(("text", "games"), [("2,000", 2000), ("2 000", 2000), ("1,234,567", 1234567), ("2e3", 2000)])
def test_numbers_are_read_as_people_type_them(desk, text, games):
    keys = keys_of(Draft(card="Mare", playtest={"Zoo Warlock": "-2,5"}, playtest_games=text), desk.now.choices)
    assert (keys["playtest"], keys["playtest_games"]) == ({"Zoo Warlock": -0.025}, games)


def test_nothing_but_the_subject_carries_over_to_the_next_change(desk):
    desk.try_change(subject="ban", cards=["Mare"], successor="Jade Druid", period=3, limit=1, reaction="illegal")
    desk.try_change(cards=["Slayer"])
    assert desk.events()["B"] == [BAN_OF_MARE | {"cards": ["Slayer"]}]


def test_a_change_beyond_the_look_ahead_is_run_and_can_be_edited(desk):
    desk.try_change(card="Mare", period=6)
    desk.do(edits.with_setting, "periods", 3)
    desk.try_change("A", **dict(draft_of(desk.patch("A").changes[0], desk.now.choices)) | {"cost": "9"})
    assert desk.events()["A"] == [MARE_TO_8 | {"period": 6, "cost": 9}]
    assert desk.now.preview().setup.periods == 6


def test_a_duplicate_is_refused_and_a_replaced_change_is_named(desk):
    def edit(letter, **fields):
        desk.try_change(letter, **dict(draft_of(desk.patch(letter).changes[-1], desk.now.choices)) | fields)

    desk.try_change(card="Mare")
    desk.try_change(cost="9")
    with pytest.raises(InputError, match="the same as Patch A"):
        edit("B", cost="8")
    desk.try_change("A", card="Slayer", cost=None, editing="")
    with pytest.raises(InputError, match="already holds"):
        edit("A", card="Mare", cost="8")
    assert "Mare: costs 8" in desk.try_change("A", cost="10", editing="")


def test_an_edited_change_keeps_its_place(desk):
    desk.try_change(card="Mare")
    desk.try_change("A", card="Slayer")
    desk.try_change("A", **dict(draft_of(desk.patch("A").changes[0], desk.now.choices)) | {"cost": "9", "period": 2})
    assert [(keys["card"], keys["cost"], keys["period"]) for keys in desk.events()["A"]] == [
        ("Mare", 9, 2),
        ("Slayer", 6, 1),
    ]
    assert not desk.data.forms.draft.editing


def test_a_banned_cards_cost_no_longer_counts(desk):
    desk.try_change(card="Mare")
    desk.try_change("A", subject="ban", cards=["Mare"], period=3)
    assert len(desk.events()["A"]) == 2
    desk.try_change("A", cards=["Mare"], editing=desk.patch("A").changes[1].id)
    assert desk.events() == {"A": [BAN_OF_MARE]}
    with pytest.raises(InputError, match="would do nothing, because Patch A already holds “Ban of Mare”"):
        desk.try_change("A", subject="card")


def test_a_change_that_the_model_refuses_is_not_added(desk):
    with pytest.raises(InputError) as refusal:
        desk.try_change(subject="rotation", decks=desk.now.choices.decks)
    assert "scenario.toml" not in str(refusal.value)
    assert not desk.data.patches


def test_the_card_form_starts_on_a_spell_though_a_land_is_played_more(desk):
    lists = [("Tempo Rogue", "Imp"), ("Jade Druid", "Elf")]
    rows = [row for deck, spell in lists for row in (f"{deck},Bog,0,20,Basic Land", f"{deck},{spell},1,40,Creature")]
    desk.do(edits.with_setting, "rules.preset", "magic")
    desk.add_files("lists", [("decks.csv", "\n".join(["archetype,card,cost,copies,type", *rows]).encode())])
    choices = desk.now.choices
    assert choices.fitted(Draft()).card in ("Imp", "Elf")
    assert choices.cards_of("Tempo Rogue") == ["Imp", "Bog"]


@pytest.mark.slow
def test_lands_and_games_without_mana_have_no_cost_to_change(desk):
    rows = ["archetype,card,cost,copies,type", "Tempo Rogue,Mire,0,20,Land", "Tempo Rogue,Imp,1,40,Creature"]
    desk.do(edits.with_setting, "rules.preset", "magic")
    desk.add_files("lists", [("decks.csv", "\n".join(rows).encode())])
    assert list(desk.now.choices.values_of("mulligan")) == ["keep", "london"]
    assert ["cost" in desk.now.choices.card_actions(card) for card in ("Imp", "Mire")] == [True, False]
    assert desk.now.request("recommendation").keywords["levers"] == ["ban"]
    desk.do(edits.with_setting, "rules.preset", "plain")
    desk.try_change(card="Imp", cost="2")
    assert desk.events() == {"A": [{"period": 1, "kind": "nerf", "card": "Imp", "power_change": -0.5}]}
    assert desk.now.request("recommendation").keywords["levers"] == ["power"]


@pytest.mark.slow
def test_an_engine_is_played_only_by_an_app_that_was_started_with_it(desk, tmp_path):
    (tmp_path / "game").mkdir()
    played = Desk(desk.folder.path, load_engine(write_engine(tmp_path / "game", logs=False), budget=3000))
    assert (played.now.choices.setup.launch, played.loaded(played.work.data_set("own")).choices.settings) == (True, {})
    played.try_change(subject="setting", setting="edge", setting_value="-0,1")
    assert played.events() == {"A": [{"period": 1, "kind": "setting", "values": {"edge": -0.1}}]}
    assert played.now.preview().effects.set_index("archetype")["change"].idxmin() == "Ash"
    asked = played.now.request("recommendation").keywords
    assert (asked["engine"], "levers" in asked) == (str(tmp_path / "game" / "game.py"), False)
    with pytest.raises(InputError) as refusal:
        desk.now.preview()
    assert refusal.value.code == "engine_needed"

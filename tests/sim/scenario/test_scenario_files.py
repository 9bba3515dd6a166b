"""Scenario files: the stored format, and one clear message for each kind of bad input."""

import pickle
import shutil
import tomllib

import pytest

from deckflux import InputError, scenarios
from deckflux.sim.expectation import expect
from deckflux.sim.scenario import Scenario
from deckflux.sim.scenario.draws import behaviour_ranges
from deckflux.sim.scenario.loading import load_setup
from support.paths import FORMAT_1
from support.scenarios import write_meta

SAMPLE = FORMAT_1 / "scenario.toml"
META = '[meta]\ndata = "meta"\ndecks = "decks.csv"\n'
EVENT = META + "[[events]]\n"


@pytest.mark.slow
def test_the_format_1_sample_runs_and_survives_a_round_trip(cli, tmp_path):
    write_meta(tmp_path)
    document = cli("run", shutil.copy(SAMPLE, tmp_path), "--json").json
    gone = {
        each["name"]: {row["archetype"] for row in each["effects"] if row["win_rate"] is None}
        for each in document["candidates"]
    }
    assert gone == {"Ban": set(), "Rotate": {"Big Priest", "Jade Druid", "Aggro Druid"}}  # on a borrowed list
    assert Scenario.from_dict(tomllib.loads(Scenario.load(SAMPLE).to_toml()), SAMPLE) == Scenario.load(SAMPLE)


@pytest.mark.slow
@pytest.mark.parametrize(
    "file",
    sorted(scenarios.FOLDER.glob("*.toml")),
    ids=lambda file: file.stem,
)
def test_each_bundled_scenario_moves_players(file):
    setup = load_setup(file)
    assert setup.synthetic
    assert all(note.level == "info" for note in setup.notes)
    for events in setup.arms().values():
        shares = expect(setup, events).shares
        assert abs(shares[-1] - shares[0]).sum() / 2 > 0.01


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "code", "option"),
    [
        ({"events": [{"kind": "ban", "card": "Mare", "period": 9}]}, "", "periods"),
        ({"events": [{"kind": "relabel"}]}, "", "meta.aliases"),
        ({"events": [{"kind": "rules", "deck_size": 40}]}, "", "rules"),
        ({"events": [{"kind": "nerf", "card": "Mare", "cost": 6}]}, "wrong_direction", "events.kind"),
        ({"events": [{"kind": "ban", "card": "Mare"}], "meta.decks": []}, "no_lists", "meta.decks"),
        ({"rules.deck_size": 40}, "unplayable_list", "rules.deck_size"),
    ],
)
def test_an_error_keeps_the_key_to_change_apart_from_its_finding(meta, keys, code, option):
    def run():
        setup = load_setup({"meta": meta}, keys)
        expect(setup, setup.scenario.events)

    with pytest.raises(InputError) as refused:
        run()
    assert (refused.value.code, refused.value.option) == (code, option)
    assert refused.value.advice
    assert "[" not in refused.value.finding


def test_a_setup_pickles_alike_before_and_after_use(meta):
    setup = load_setup({"meta": meta})
    before = pickle.dumps(setup)
    expect(setup, [])
    assert len(setup.time.ends) == 1
    assert pickle.dumps(setup) == before


def test_stated_keys_override_a_behaviour_file_and_its_intervals(meta, tmp_path):
    file = tmp_path / "fitted.toml"
    file.write_text(
        "[behaviour]\nchar = 1.2\nreconsider = 0.2\n[intervals]\nchar = [1.1, 1.3]\nreconsider = [0.19, 0.21]"
    )
    setup = load_setup({"meta": meta, "behaviour": {"file": str(file), "reconsider": 0.5}})
    assert (setup.behaviour.common.char, setup.behaviour.common.reconsider) == (1.2, 0.5)
    assert behaviour_ranges(setup)["char"] == (1.1, 1.3)
    assert behaviour_ranges(setup)["reconsider"] == pytest.approx((0.5 / 1.5, 0.75))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("perods = 3\n" + META, "unknown key 'perods'; did you mean 'periods'"),
        (META + "[behavior]\nchar = 2", "did you mean 'behaviour'"),
        (META + "[behaviour]\nchra = 2", "behaviour: unknown key 'chra'; did you mean 'char'"),
        (META + "[behaviour]\nreconsider = 35", "behaviour.reconsider: should be less than or equal to 1, not 35"),
        (META + "[behaviour]\nchar = nan", "behaviour.char: should be a finite number"),
        (META + '[behaviour]\npreset = "papre"', "unknown preset 'papre'; did you mean 'paper'"),
        (META + '[behaviour]\nwin_rate_response = "quartik"', "'quartic'"),
        (META + "[uncertainty]\nranges = { char = [3, 1] }", "runs backwards"),
        ("format = 2\n" + META, "reads format 1, not 2"),
        ("players = true\n" + META, "players should be a number"),
        ("players = 100_000_000_000\n" + META, "players: should be less than or equal to 10000000"),
        ("periods = = 3", "line 1"),
        ("periods = 3", "the key 'meta' is missing"),
        ('[meta]\ndata = "mtea"', "meta.data: there is no file or folder 'mtea'; did you mean 'meta'"),
        (META + "start = 5", "meta.start: unknown period '5'"),
        (META + 'aliases = { Zoolock = "Zoo Warlok" }', "did you mean 'Zoo Warlock'"),
        (META + "[rules]\ndeck_size = 40", "the list has 30 cards, but a deck holds 40"),
        (EVENT + 'kind = "nref"', "events.0: unknown kind 'nref'; did you mean 'nerf'"),
        (EVENT + 'kind = "relabel"', "observed series"),
        (EVENT + 'kind = "nerf"\ncard = "Mare"\ncots = 8', "events.0: unknown key 'cots'; did you mean 'cost'"),
        (EVENT + 'kind = "nerf"\ncard = "Maer"\ncost = 8', "events.0: unknown card 'Maer'; did you mean 'Mare'"),
        (EVENT + 'kind = "nerf"\ncard = "Mare"\ncost = 6', 'did you mean kind = "buff"'),
        (EVENT + 'kind = "nerf"\ncard = "Mare"', "changes nothing"),
        (EVENT + 'kind = "nerf"\ncard = "Mare"\nkey_bonus = 2', "no list marks 'Mare' as a key card"),
        (EVENT + 'kind = "nerf"\ncard = "Mare"\ncost = 8\nperiod = 9', "period 9 is after the last period, 8"),
        (EVENT + 'kind = "nerf"\narchetypes = "Tempo Rouge"\nwin_rate_change = -0.01', "did you mean 'Tempo Rogue'"),
        (EVENT + 'kind = "nerf"\narchetypes = "Tempo Rogue"\nwin_rate_change = -3', "for -3 points write -0.03"),
        (EVENT + 'kind = "nerf"\narchetypes = "Tempo Rogue"\nwin_rate_change = 0.03', "goes the wrong way"),
        (EVENT + 'kind = "nerf"\narchetypes = "Tempo Rogue"\nwin_rate_change = -0.45', "out of reach"),
        (EVENT + 'kind = "nerf"\narchetypes = "*"\nwin_rate_change = -0.03', "the field as a whole always wins 50%"),
        (EVENT + 'kind = "ban"\narchetypes = "*"', "events.0: this leaves no legal deck"),
        (
            EVENT + 'kind = "ban"\narchetypes = "* Rogue"\nsuccessor = "Mill Rogue"',
            "'Mill Rogue', falls under this ban",
        ),
        (EVENT + 'kind = "rotation"\nsets = "Jungel"', "unknown set 'Jungel'; did you mean 'Jungle'"),
        (EVENT + 'kind = "rules"\nrules = { hand_limt = 9 }', "did you mean 'hand_limit'"),
        (EVENT + 'kind = "expansion"\nnew_decks = [{ name = "Big Priest" }]', "a deck named 'Big Priest' already"),
        (
            EVENT + 'kind = "expansion"\nnew_decks = [{ name = "X", matchups = { "Big Priest" = 55 } }]',
            "for 55% write 0.55",
        ),
        (EVENT + 'kind = "expansion"\nnew_decks = -2', "greater than or equal to 0"),
        (META + '[[candidates]]\nname = "A"\n[[candidates]]\nname = "a"', "two candidates are named"),
        (META + '[[candidates]]\nname = "A"\n[[candidates.events]]\nkind = "ban"\ncard = "X"', "candidates.0.events.0"),
    ],
)
def test_bad_input_gets_one_clear_message(cli, tmp_path, text, message):
    write_meta(tmp_path)
    (tmp_path / "bad.toml").write_text(text)
    outcome = cli("run", "bad.toml", "--out", "out")
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err
    assert "bad.toml" in outcome.err or "decks.csv" in outcome.err
    assert not (tmp_path / "out/report.html").exists()


@pytest.mark.slow
def test_a_list_that_matches_no_archetype_is_named_with_the_nearest(cli, tmp_path):
    write_meta(tmp_path)
    decks = tmp_path / "decks.csv"
    decks.write_text(decks.read_text().replace("\nMill Rogue,", "\nMill Rouge,"))
    (tmp_path / "s.toml").write_text(EVENT + 'kind = "nerf"\ncard = "Oracle"\ncost = 4')
    (note,) = (note for note in load_setup(tmp_path / "s.toml").notes if note.code == "unmatched_lists")
    assert (note.level, note.option) == ("warning", "meta.aliases")
    assert "'Mill Rouge' (nearest: 'Mill Rogue'" in note.finding
    assert "only lists of 'Mill Rouge' hold 'Oracle'" in cli("run", "s.toml").err
    decks.write_text("archetype,card,cost,copies\nStray,Card,1,30")
    assert "'Stray'" in cli("run", "s.toml").err


@pytest.mark.parametrize(("has_cards", "cause"), [(False, "'Imps' has no cost"), (True, "did you mean 'Imp'")])
def test_a_hearthstone_card_without_a_cost_is_refused_at_its_line(meta, tmp_path, has_cards, cause):
    (tmp_path / "own.csv").write_text("archetype,card,cost,copies\nZoo Warlock,Mare,7,28\nZoo Warlock,Imps,,2\n")
    (tmp_path / "cards.json").write_text('[{"name": "Imp", "dbfId": 1, "cost": 1, "collectible": true}]')
    files = {"decks": str(tmp_path / "own.csv"), "card_file": str(tmp_path / "cards.json") if has_cards else None}
    with pytest.raises(InputError, match=rf"own\.csv, line 3: .*{cause}"):
        load_setup({"meta": meta | files})

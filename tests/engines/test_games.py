"""Playing an engine's games: seeds, the store, and engines that misbehave."""

import importlib.util
import json
import shutil
import sqlite3
import sys
import time
from collections import Counter

import numpy as np
import psutil
import pytest

from deckflux import InputError, load_engine
from deckflux.core.notes import InputWarning
from deckflux.engines.games import DEFAULTS, Games, settings_key
from deckflux.engines.loading import STORE_FILE
from deckflux.execution import Compute
from support.engines import calls, write_engine
from support.paths import ROOT

PAIR, WEAKER = ("Ash", "Elm"), '{"edge": 0.0}'


def played(engine, wanted=None, **compute):
    games = Games(load_engine(engine), Compute(**{"jobs": 1} | compute), "1")
    games.play(wanted or {(DEFAULTS, PAIR): 40})
    return games


def refusal(engine, wanted=None):
    with pytest.raises(InputError) as caught:
        played(engine, wanted)
    return caught.value


def test_a_change_is_played_on_the_same_seeds_and_in_both_seats(tmp_path):
    games = played(write_engine(tmp_path), {(DEFAULTS, PAIR): 40, (WEAKER, PAIR): 40})
    before, after = ({(a, b, seed) for a, b, edge, seed in calls(tmp_path) if edge == each} for each in (0.1, 0))
    assert before == after == {(b, a, seed) for a, b, seed in before}
    assert len(before) == 80
    points = {}
    spec = importlib.util.spec_from_file_location("game", tmp_path / "game.py")
    spec.loader.exec_module(game := importlib.util.module_from_spec(spec))
    for a, b, seed in before:
        score = game.play(a, b, game.SETTINGS, seed)
        points[seed] = points.get(seed, 0) + (score if a == "Ash" else 1 - score) / 2
    assert sorted(games.scores(DEFAULTS, PAIR, 40)) == sorted(points.values())


def test_no_game_is_played_twice_but_for_one_check_of_the_seeds(tmp_path):
    file = write_engine(tmp_path)
    first = played(file)
    assert Counter(Counter(calls(tmp_path)).values()) == {1: 32, 2: 48}
    again, more = played(file), played(file, {(DEFAULTS, PAIR): 50})
    assert (first.played, again.played, more.played, len(calls(tmp_path))) == (80, 0, 20, 148)
    assert np.array_equal(first.scores(DEFAULTS, PAIR, 40), more.scores(DEFAULTS, PAIR, 40))


@pytest.mark.parametrize(
    ("name", "top", "body"),
    [
        ("game.py", "", ""),
        ("helper.py", "import helper", ""),
        ("helper.py", "", "import helper"),
        ("cards.txt", "CARDS = open('cards.txt').read()", ""),
        ("cards.txt", "from pathlib import Path", "if settings['edge'] == 0: Path('cards.txt').read_text()"),
        ("../cards.txt", "import os; open(os.path.abspath('../cards.txt')).read()", ""),
        ("rules.txt", "import subprocess, sys; subprocess.run([sys.executable, '-S', 'rules.txt'])", ""),
    ],
)
def test_an_edit_to_any_file_of_the_engine_sets_its_games_aside(tmp_path, name, top, body):
    (tmp_path := tmp_path / "engine").mkdir()
    (tmp_path / name).write_text("X = 1\n")
    file, wanted = write_engine(tmp_path, top, body), {(WEAKER, PAIR): 5}
    cold, text = played(file, wanted).played, (tmp_path / name).read_text()
    (tmp_path / "notes.py").write_text("Not part of it")
    assert played(file, wanted).played == 0
    (tmp_path / name).write_text(text + "X = 2\n")
    assert played(file, wanted).played == cold
    (tmp_path / name).write_text(text)
    assert played(file, wanted).played == 0


def test_a_declared_version_sets_games_aside(tmp_path, monkeypatch):
    file, counts = write_engine(tmp_path, "import os; VERSION = os.environ['BUILD']"), []
    for build in "112":
        monkeypatch.setenv("BUILD", build)
        counts.append(played(file).played)
    assert counts == [80, 0, 80]


@pytest.mark.parametrize(
    ("fault", "code", "shown"),
    [
        ("raise KeyError('mana')", "engine_failed", "KeyError: 'mana' (at game.py, line"),
        ("return 'win'", "engine_failed", "'win'"),
        ("return None", "engine_failed", "None"),
        ("return float('nan')", "engine_failed", "nan"),
        ("return 0.7", "engine_failed", "0.7"),
        ("return [1]", "engine_failed", "[1]"),
        ("raise SystemExit(0)", "engine_failed", "SystemExit"),
        ("__import__('os')._exit(7)", "engine_failed", "7"),
        ("10 ** 10 ** 10", "engine_too_slow", "0.5 s"),
    ],
)
def test_a_failing_game_is_named_and_those_before_it_are_kept(tmp_path, fault, code, shown):
    body = f"if settings['edge'] == 0 and a == 'Elm' and seed % 7 == 0: {fault}"
    engine = load_engine(write_engine(tmp_path, body=body), timeout=0.5)
    error = refusal(engine, {(WEAKER, PAIR): 40})
    *finished, (_, _, _, seed) = [call for call in calls(tmp_path) if call[2] == 0]
    assert error.code == code
    assert all(part in str(error) for part in (shown, "'Elm' against 'Ash'", f"seed {seed}", "edge = 0.0", "game.py"))
    assert sum(len(row[3]) for row in load_engine(tmp_path / "game.py").store.rows("1", WEAKER)) == len(finished) > 0


def test_a_program_that_hangs_is_ended_with_the_engine(tmp_path):
    body = (
        "child = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(60)']); "
        "open('pid', 'w').write(str(child.pid)); child.wait()"
    )
    assert refusal(load_engine(write_engine(tmp_path, "import subprocess, sys", body), timeout=0.5)).option == "timeout"
    pid, deadline = int((tmp_path / "pid").read_text()), time.monotonic() + 10
    while psutil.pid_exists(pid) and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
        assert time.monotonic() < deadline


@pytest.mark.parametrize(
    ("top", "body"),
    [
        ("", "seed = random.random()"),
        ("once = random.Random(1)", "seed = once.random()"),
        ("", "seed = 42"),
        ("", "return int(a < b)"),
    ],
)
def test_an_engine_that_ignores_its_seed_is_refused_every_time(tmp_path, top, body):
    file = write_engine(tmp_path, top, body)
    assert [refusal(file).code for _ in range(2)] == ["engine_ignores_seed"] * 2


def test_a_lopsided_game_is_not_taken_for_one_that_ignores_its_seed(tmp_path):
    body = "return int((a == 'Ash') != (random.Random(seed).random() < 0.01))"
    assert played(write_engine(tmp_path, body=body)).scores(DEFAULTS, PAIR, 40).mean() > 0.9


def test_games_do_not_meet_each_other_or_the_output(tmp_path, capfd):
    body = "print('turn 1'); assert settings['cards']['imp'].pop('cost') == (2 if settings['edge'] else 3)"
    engine = load_engine(write_engine(tmp_path, "SETTINGS['cards'] = {'imp': {'cost': 2}}", body))
    key = settings_key(engine, engine.checked({"cards": {"Imp": {"cost": 3.0}}, "edge": 0}))
    assert json.loads(key) == {"cards.imp.cost": 3, "edge": 0}
    assert played(engine, {(key, PAIR): 3}).played == 54
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize(
    ("top", "code"),
    [
        ("del DECKS", "engine_incomplete"),
        ("DECKS = 'Ash, Elm'", "engine_incomplete"),
        ("DECKS = ['Ash']", "engine_incomplete"),
        ("DECKS = ['Ash', 'ash']", "engine_incomplete"),
        ("DECKS = ['Ash', 'Other']", "engine_incomplete"),
        ("SETTINGS = [1]", "engine_incomplete"),
        ("import no_such_library", "engine_not_loaded"),
        ("def (", "engine_not_loaded"),
        ("input()", "engine_not_loaded"),
    ],
)
def test_a_file_that_is_no_engine_is_refused(tmp_path, top, code):
    assert refusal(write_engine(tmp_path, top)).code == code


@pytest.mark.parametrize("values", [{"egde": 1}, {"edge": "much"}, {"edge": True}, {"edge": float("inf")}])
def test_a_setting_must_be_the_engines_and_of_its_type(tmp_path, values):
    with pytest.raises(InputError, match="'edge'"):
        load_engine(write_engine(tmp_path)).checked(values)


def test_a_module_plays_as_it_now_stands(tmp_path, monkeypatch):
    file = write_engine(tmp_path)
    spec = importlib.util.spec_from_file_location("game", file)
    spec.loader.exec_module(game := importlib.util.module_from_spec(spec))
    monkeypatch.setitem(sys.modules, "game", game)
    scores = [played(each).scores(DEFAULTS, PAIR, 40) for each in (game, file)]
    assert np.array_equal(*scores)
    assert played(game).played == 0
    game.STRENGTH["Ash"] = 0.33
    assert played(game).scores(DEFAULTS, PAIR, 40).mean() > 0.75 > scores[0].mean()


def test_the_stored_sample_opens(tmp_path):
    shutil.copytree(ROOT / "tests/samples/engine-games", tmp_path / "sample")
    games = played(tmp_path / "sample/game.py", {(DEFAULTS, PAIR): 40, (WEAKER, PAIR): 10})
    fresh = played(load_engine(tmp_path / "sample/game.py", store=tmp_path / "new.sqlite"))
    assert (games.played, fresh.played) == (0, 80)
    assert np.array_equal(games.scores(DEFAULTS, PAIR, 40), fresh.scores(DEFAULTS, PAIR, 40))


@pytest.mark.parametrize("statement", ["PRAGMA user_version = 2", "CREATE TABLE mine (x)", None])
def test_a_store_that_is_not_ours_to_write_is_left_alone(tmp_path, statement):
    store = tmp_path / STORE_FILE
    if statement:
        (database := sqlite3.connect(store)).execute(statement)
        database.close()
    else:
        store.write_text("Something else " * 100)
    content = store.read_bytes()
    assert refusal(write_engine(tmp_path)).file == store
    assert store.read_bytes() == content


def test_games_are_played_even_if_they_cannot_be_kept(tmp_path):
    with pytest.warns(InputWarning) as caught:
        engine = load_engine(file := write_engine(tmp_path), store=file / "games.sqlite")
    assert (caught[0].message.note.code, played(engine).played) == ("games_not_kept", 80)

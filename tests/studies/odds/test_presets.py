import itertools
from fractions import Fraction
from pathlib import Path
from statistics import mean

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import hypergeom, multivariate_hypergeom

from deckflux.core.errors import InputError
from deckflux.studies.odds import odds
from deckflux.studies.odds.dealing import Dealing, DrawProblem, GuaranteedBasic, London, Replacement, holding_chance

MAGIC = "Companion\n1 Cat\n\nDeck\n4 Ash // Elm\n32 Bear\n4 Bog\n20 Forest\n\nSideboard\n1 Cat\n4 Zap\n"
CARDS = "name,type,cost\nAsh // Elm,Instant,{R}\nBear,Creature,{1}{G}\nBog,Land,\n"
POCKET = "Pokémon: 6\n2 Pup A1 1\n2 Hound A1 2\n2 Kit A1 3\n\nTrainer: 14\n14 Ball P-A 5\n\nEnergy: Fire\n"

small_draws = st.builds(
    DrawProblem,
    groups=st.tuples(st.just(0), st.just(1), *[st.integers(0, 2)] * 4),
    marked=st.tuples(*[st.booleans()] * 6),
    needs=st.tuples(st.integers(1, 2), st.just(1)),
    hand=st.just(3),
)


def exact(*arguments, **options):
    result = odds(*arguments, trials=4000, **options)
    assert abs(result.exact - result.monte_carlo) <= 4.5 * result.rows["standard_error"][0] + 1e-3
    return pytest.approx(result.exact)


def meets(draw, cards):
    held = [draw.groups[card] for card in cards]
    return all(held.count(group) >= need for group, need in enumerate(draw.needs))


def after_draws(draw, hand, pile, draws):
    return mean(Fraction(meets(draw, [*hand, *drawn])) for drawn in itertools.combinations(pile, draws))


def london_by_brute_force(london, draw, draws, size):
    chances = []
    for dealt in itertools.combinations(range(6), draw.hand):
        has_lands = london.keep_lands[0] <= sum(draw.marked[card] for card in dealt) <= london.keep_lands[1]
        if size == london.down_to or (has_lands and (meets(draw, dealt) or not london.seeks_wanted)):
            of_group = [[card for card in dealt if draw.groups[card] == group] for group in range(2)]
            needed = of_group[0][: draw.needs[0]] + of_group[1][: draw.needs[1]]
            chances.append(after_draws(draw, needed[:size], set(range(6)) - set(dealt), draws))
        else:
            chances.append(None)
    again = london_by_brute_force(london, draw, draws, size - 1) if None in chances else 0
    return mean(again if chance is None else chance for chance in chances)


@pytest.mark.slow
@settings(max_examples=25)
@given(small_draws, st.builds(London, st.booleans(), st.sampled_from([(0, 3), (1, 2)]), st.integers(1, 3)))
def test_the_london_mulligan_equals_brute_force(draw, london):
    assert holding_chance(london.starts(draw), draw.needs, 2) == london_by_brute_force(london, draw, 2, 3)


@pytest.mark.slow
@settings(max_examples=25)
@given(small_draws)
def test_the_guaranteed_basic_equals_brute_force(draw):
    basics, chances = {card for card in range(6) if draw.marked[card]}, []
    for dealt in map(set, itertools.combinations(range(6), 3)):
        swapped = [dealt - {leaving} | {basic} for leaving in dealt for basic in basics if not dealt & basics]
        chances.append(mean(after_draws(draw, hand, set(range(6)) - hand, 1) for hand in swapped or [dealt]))
    assert holding_chance(GuaranteedBasic().starts(draw), draw.needs, 1) == mean(chances)


@pytest.mark.slow
@settings(max_examples=25)
@given(
    small_draws, st.sampled_from([Replacement(), GuaranteedBasic(), London(True, (1, 2), 1), London(False, (2, 3), 2)])
)
def test_dealt_games_agree_with_the_count(draw, opening):
    dealing = Dealing("plain", False, 3, opening, False, 0, 1, 0.5)
    (simulated,) = dealing.monte_carlo(draw, [1], 4000, np.random.default_rng(0))
    assert simulated == pytest.approx(dealing.exact(draw, [1])[0], abs=0.035)


def test_only_the_player_on_the_draw_draws_on_turn_one():
    assert exact(4, 0, preset="magic") == hypergeom.sf(0, 60, 4, 7)
    assert exact(4, 1, preset="magic") == hypergeom.sf(0, 60, 4, 7)
    assert exact(4, 3, preset="magic", second=True) == hypergeom.sf(0, 60, 4, 10)
    assert exact(4, 0, preset="magic", mulligan=True, down_to=4) == 1 - hypergeom.pmf(0, 60, 4, 7) ** 4


def test_land_drops_are_hypergeometric():
    table = odds(preset="magic", land_drops=True, turn=4, trials=100).rows.set_index("outcome")["exact"]
    assert table.to_dict() == pytest.approx({f"{n} lands": hypergeom.sf(3, 60, n, 10) for n in range(18, 28)})
    kept = sum(hypergeom.pmf(n, 60, 24, 7) * hypergeom.sf(2 - n, 53, 24 - n, 2) for n in range(2, 6))
    again = 1 - sum(hypergeom.pmf(range(2, 6), 60, 24, 7))
    assert exact(turn=3, preset="magic", lands=24, mulligan=True, down_to=6) == kept + again * hypergeom.sf(
        2, 60, 24, 9
    )
    assert exact(turn=5, preset="magic", lands=24, at_least=3) == hypergeom.sf(2, 60, 24, 11)
    hands = [(cards, lands, 9 - cards - lands) for cards in range(1, 5) for lands in range(3, 10 - cards)]
    both = sum(multivariate_hypergeom.pmf(hands, [4, 24, 32], 9))
    assert exact(4, 3, preset="magic", lands=24, land_drops=True) == both


def test_a_pocket_hand_is_sure_of_a_basic():
    assert exact(2, 0, preset="pocket", is_basic=True) == 1
    without = hypergeom.pmf(0, 20, 6, 5)
    assert exact(2, 0, preset="pocket", basics=6, is_basic=True) == hypergeom.sf(0, 20, 2, 5) + without * 2 / 6
    assert exact(1, 0, preset="pocket", basics=6) == 5 / 20 - without / 14
    assert exact(2, 1, preset="pocket") == hypergeom.sf(0, 20, 2, 6)


def test_a_deck_of_250_in_any_preset():
    assert exact(4, 5, deck_size=250) == hypergeom.sf(0, 250, 4, 8)
    assert exact(4, 0, deck_size=250, preset="plain", hand=7) == hypergeom.sf(0, 250, 4, 7)


@pytest.fixture
def files(tmp_path, monkeypatch):
    for name, text in {"magic.txt": MAGIC, "cards.csv": CARDS, "pocket.txt": POCKET}.items():
        (tmp_path / name).write_text(text, "utf-8")
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
def test_a_magic_list_gives_what_its_counts_give(files):
    asked = {"turn": 3, "preset": "magic", "keep_lands": (2, 4), "land_drops": True, "trials": 10}
    counted = odds(4, lands=24, **asked).exact
    assert odds(deck="magic.txt", cards="ash", card_file="cards.csv", **asked).exact == counted
    assert odds(deck="magic.txt", cards="Ash/Elm", lands=24, **asked).exact == counted
    Path("some.csv").write_text(CARDS.replace("Bog", "Fen"))
    with pytest.raises(InputError, match="'Bog' may be lands too"):
        odds(deck="magic.txt", card_file="some.csv", **asked)
    lands = exact(turn=0, preset="magic", deck="magic.txt", card_file="cards.csv", cards="Lands", at_least=2)
    assert lands == hypergeom.sf(1, 60, 24, 7)


def test_a_pocket_list_gives_what_its_counts_give(cli, files):
    def ask(*flags):
        return cli("odds", "--preset", "pocket", "--turn", 2, "--trials", 10, "--json", *flags).json

    listed = ask("--deck", "pocket.txt", "--card", "Pup", "--basic", "pup", "--basic", "Kit")
    assert (listed["exact"], listed["warnings"]) == (ask("--copies", 2, "--is-basic", "--basics", 4)["exact"], [])
    note = odds(turn=2, preset="pocket", deck="pocket.txt", cards="Pup", trials=10).notes[-1]
    assert (note.code, note.level, note.option) == ("no_basics", "warning", "basic_cards")


@pytest.mark.slow
@pytest.mark.parametrize("game", ["magic", "pocket"])
def test_another_games_list_is_dealt_as_in_that_game(files, game):
    found, stated, other = (
        odds(turn=1, deck=f"{game}.txt", preset=name, trials=10) for name in (None, game, "hearthstone")
    )
    assert list(found.rows["exact"]) == list(stated.rows["exact"]) != list(other.rows["exact"])
    assert ["rules_from_lists" in [note.code for note in each.notes] for each in (found, stated)] == [True, False]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preset": "magik"}, "did you mean 'magic'"),
        ({"lands": 24}, "--lands goes with --preset magic"),
        ({"preset": "pocket", "mulligan": True}, "not pocket"),
        ({"preset": "pocket", "copies": 2, "is_basic": True, "basics": 1}, "at least the 2"),
        ({"preset": "magic", "copies": 4, "keep_lands": (2, 5)}, "number of --lands"),
        ({"preset": "magic", "lands": 24, "keep_lands": (5, 2)}, "the fewest and the most"),
        ({"preset": "magic", "lands": 57, "copies": 4}, "do not fit"),
        ({"preset": "magic", "deck": "magic.txt", "cards": "Cat"}, "never drawn"),
        ({"preset": "magic", "deck": "magic.txt", "cards": ["Forest", "lands"], "lands": 24}, "count twice"),
        ({"preset": "magic", "deck": "magic.txt", "lands": 19}, "20 to 56 lands"),
        ({"preset": "magic", "deck": "magic.txt", "land_drops": True}, "lands cannot be counted"),
        ({"deck": "magic.txt", "keep_cost": 3}, "none for 'Ash // Elm'"),
    ],
)
def test_bad_questions(files, options, message):
    with pytest.raises(InputError, match=message):
        odds(turn=2, **options)


@pytest.mark.slow
def test_cards_with_the_same_chances_share_a_line(files):
    figure = odds(preset="pocket", deck="pocket.txt", basic_cards=["Pup", "Kit"], trials=10).plot()
    assert {text.get_text() for text in figure.axes[0].texts} == {"Pup and 1 more", "Hound", "Ball"}

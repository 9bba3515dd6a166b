import itertools
import subprocess
import sys
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, hypergeom

from deckflux.core.cards import Card, DeckList
from deckflux.core.errors import InputError
from deckflux.studies.odds import odds
from deckflux.studies.odds.damage import exact_kills
from deckflux.studies.odds.dealing import DrawProblem, Replacement, holding_chance

REFERENCE = {
    (2, 1): (0.2529, 0.3103, 0.4125, 0.5098),
    (2, 4): (0.4184, 0.4690, 0.5427, 0.6226),
    (1, 4): (0.2333, 0.2667, 0.3185, 0.3795),
    (6, 2): (0.7017, 0.7733, 0.8644, 0.9265),
}
DECK = "### Toy\n# 2x (1) Imp\n# 2x (2) Elf\n# 1x (7) Giant\n# 10x (3) Guard\n# 15x (5) Ogre\n"


def agrees(result):
    rows = result.rows
    return ((rows["exact"] - rows["monte_carlo"]).abs() <= 4.5 * rows["standard_error"] + 2 / result.trials).all()


@pytest.mark.slow
@pytest.mark.parametrize(("copies", "turn"), REFERENCE)
def test_reference_chances_from_the_command(cli, copies, turn):
    flags = [], ["--second"], ["--mulligan"], ["--second", "--mulligan"]
    for flag, expected in zip(flags, REFERENCE[copies, turn], strict=True):
        found = cli("odds", "--copies", copies, "--turn", turn, *flag, "--json").json
        assert found["exact"] == pytest.approx(expected, abs=5e-5)
        assert found["monte_carlo"] == pytest.approx(expected, abs=0.005)
        assert found["monte_carlo"] != found["exact"]


def by_brute_force(draw, draws):
    """Every order of the deck, then every set of draws from what the mulligan leaves."""
    outcomes = []
    for order in itertools.permutations(range(len(draw.groups))):
        kept = [card for card in order[: draw.hand] if draw.marked[card]]
        hand = kept + list(order[draw.hand : 2 * draw.hand - len(kept)])
        for drawn in itertools.combinations(set(order) - set(hand), draws):
            held = [draw.groups[card] for card in [*hand, *drawn]]
            outcomes.append(all(held.count(group) >= need for group, need in enumerate(draw.needs)))
    return Fraction(sum(outcomes), len(outcomes))


@pytest.mark.slow
@given(
    st.tuples(*[st.integers(0, 2)] * 6),
    st.tuples(*[st.booleans()] * 6),
    st.tuples(st.integers(1, 2), st.just(1)),
    st.integers(0, 3),
    st.integers(0, 2),
)
def test_exact_chances_equal_brute_force(groups, keep, needs, hand, draws):
    draw = DrawProblem((0, 1, *groups[2:]), keep, needs, hand)
    assert holding_chance(Replacement().starts(draw), needs, draws) == by_brute_force(draw, draws)


@pytest.mark.parametrize(
    ("size", "published"),
    [(30, {(1, 1): 3.3, (2, 4): 25.3, (6, 2): 36.6, (10, 10): 99.4}), (26, {(1, 1): 3.8, (2, 4): 28.9, (6, 2): 41.5})],
)
def test_tables_of_draws_alone_are_the_published_ones(size, published):
    result = odds(deck_size=size, hand=0, trials=5000)
    table = result.grid().drop(columns="outcome").to_numpy()
    for copies, turn in itertools.product(range(1, 11), repeat=2):
        assert table[copies - 1, turn - 1] == pytest.approx(hypergeom.sf(0, size, copies, turn))
    assert {(copies, turn): round(100 * table[copies - 1, turn - 1], 1) for copies, turn in published} == published
    assert agrees(result)
    assert result.exact is None
    assert "chance of holding the card is higher" in " ".join(result.terms)


def test_a_whole_number_may_be_a_float_but_not_a_fraction():
    assert odds(2.0, 4.0, deck_size=30.0, trials=10.0).exact == pytest.approx(hypergeom.sf(0, 30, 2, 7))
    with pytest.raises(InputError, match="--deck-size must be a whole number"):
        odds(2, 4, deck_size=30.5)


def test_extra_and_chance_draws():
    result = odds(2, 3, extra_draws=2, chance_draws=3, chance=0.3)
    assert result.exact == pytest.approx(sum(binom.pmf(n, 3, 0.3) * hypergeom.sf(0, 30, 2, 8 + n) for n in range(4)))
    assert agrees(result)
    alone = odds(chance_draws=2)
    assert alone.rows["exact"].tolist() == [0.75, 0.25]
    assert agrees(alone)
    assert odds(1, 99).exact == odds(1, 99).monte_carlo == 1


def test_a_deck_list_gives_what_its_counts_give(tmp_path):
    (deck := tmp_path / "deck.txt").write_text(DECK)
    listed = odds(turn=5, deck=deck, cards=["imp|Elf", "Giant"], at_least=[2, 1], mulligan=True, second=True)
    assert listed.exact == odds([4, 1], 5, at_least=[2, 1], mulligan=True, second=True).exact
    assert agrees(listed)
    curve = odds(turn=1, deck=deck, keep_cost=3)
    chances = curve.rows.set_index("outcome")["exact"]
    assert agrees(curve)
    assert chances["Imp"] > odds(2, 1).exact
    assert chances["Giant"] < odds(1, 1).exact


@pytest.mark.parametrize(
    ("shots", "targets", "exact"),
    [
        (3, [1, 30, 30], 19 / 27),
        (3, [1, 30], 7 / 8),
        (3, [2, 30], 1 / 2),
        (2, [1, 1, 30], 2 / 3 - 1 / 18),  # 5/9 if the dead stayed targets
        (9, [1, 2], 1),
    ],
)
def test_random_damage(shots, targets, exact):
    result = odds(shots=shots, targets=targets, trials=20_000)
    assert exact_kills(targets, shots)[0] == pytest.approx(exact)  # the result's own is clipped to 1
    assert result.exact == pytest.approx(exact)
    assert agrees(result)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--copies 31 --turn 1", "do not fit"),
        ("--copies 0", "--copies must be"),
        ("--copies 2 --turn -1", "--turn must be"),
        ("--copies 2 --at-least 3", "no hand holds 3"),
        ("--copies 2 --deck-size 251", "2 to 250"),
        ("--copies 2 --deck-size 5 --mulligan", "cannot deal and replace"),
        ("--copies 2 --chance 50", "fraction"),
        ("--deck deck.txt --card Gaint", "did you mean 'Giant'"),
        ("--deck deck.txt --card Imp --card imp", "named twice"),
        ("--card Imp", "--deck"),
        ("--shots 3", "--targets"),
        ("--shots 3 --targets 1,x", "whole numbers"),
        ("--shots 3 --targets 1 --copies 2", "not both"),
    ],
)
def test_bad_questions(cli, tmp_path, arguments, message):
    (tmp_path / "deck.txt").write_text(DECK)
    outcome = cli("odds", *arguments.split())
    assert outcome.code == 2
    assert message in outcome.err


@pytest.mark.slow
def test_the_policy_is_printed_and_a_report_written(cli, tmp_path):
    assert "Mulligan: full" in cli("odds", "--turn", 2, "--mulligan", "--trials", 100, "--out", "out").out
    assert len((tmp_path / "out" / "tables" / "odds.csv").read_text().splitlines()) == 11


@pytest.mark.slow
def test_odds_load_neither_mesa_nor_matplotlib():
    command = [sys.executable, "-X", "importtime", "-m", "deckflux", "odds", "--copies", "2", "--turn", "1"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in imports.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"mesa", "matplotlib", "numba"}


def test_a_mistyped_name_is_refused_for_a_list_in_memory_and_for_a_grid():
    deck = DeckList("Toy", tuple(Card(f"Card {n}", 1) for n in range(30)))
    found = odds(turn=2, deck=deck, cards="Card 1", list_name="toy", trials=10)
    assert found.exact == pytest.approx(5 / 30)
    with pytest.raises(InputError, match="unknown list 'Tyo'"):
        odds(turn=2, deck=deck, list_name="Tyo")
    with pytest.raises(InputError, match="did you mean 'exact'"):
        found.grid("exakt")
    with pytest.raises(InputError, match="only draws from a deck"):
        odds(chance_draws=2, trials=10).grid()

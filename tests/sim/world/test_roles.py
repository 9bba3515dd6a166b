"""What the lists say of a card's role, what a stated one does, and the lists that decks borrow."""

import numpy as np
import pytest
from scipy.sparse import csc_array, csr_array

import deckflux
from deckflux.core.list_use import ListUse, likely_lands
from deckflux.sim.scenario.loading import load_setup
from deckflux.studies.experiment import Experiment
from support.card_metas import write_card_meta
from support.scenarios import expected

CORE, SUPPORT, FILLER = range(3)


def chances(meta, card, deck="Ash"):
    world = load_setup({"meta": meta}).world()
    return world.roles_of(card).chances[world.names.index(deck)]


def test_the_evidence_of_the_lists_orders_the_cards(tmp_path):
    meta = write_card_meta(tmp_path)
    playset, staple, one_of, tech = (
        chances(meta, card) for card in ("Ash engine", "Staple 0", "Ash spare", "Ash tech A")
    )
    assert playset[CORE] > 0.5 > max(staple[CORE], one_of[CORE], tech[CORE])
    assert staple.argmax() == SUPPORT
    assert min(one_of[FILLER], tech[FILLER]) > max(playset[FILLER], staple[FILLER])
    assert load_setup({"meta": meta}).catalogue.evidence.substitute("Ash tech A", "Ash") == "Ash tech B"


@pytest.mark.parametrize(
    ("column", "value", "role"),
    [("key", "yes", CORE), ("role", "Support", SUPPORT), ("role", "filler", FILLER), ("type", "Land", FILLER)],
)
def test_what_a_list_states_is_certain(tmp_path, column, value, role):
    meta = write_card_meta(tmp_path, **{column: {"Ash engine": value}})
    assert chances(meta, "Ash engine") == pytest.approx(np.eye(3)[role])


def test_a_measured_power_and_another_key_card_move_the_chance_of_core(tmp_path):
    def core(**columns):
        return chances(write_card_meta(tmp_path, **columns), "Ash engine")[CORE]

    assert core(power={"Ash engine": 12}) > core() > max(core(power={"Ash engine": 1}), core(key={"Ash helper": "yes"}))


def test_like_decks_own_a_card_together(tmp_path):
    whole, split = (write_card_meta(tmp_path / str(each), split=each) for each in (None, "Ash"))
    for card in ("Ash engine", "Staple 0"):
        assert chances(split, card) == pytest.approx(chances(whole, card), abs=0.01)


def test_lands_are_found_from_how_players_swap_cards():
    rng, lands, spells = np.random.default_rng(0), [f"Land {n}" for n in range(8)], [f"Spell {n}" for n in range(24)]
    rows = []
    for deck in np.repeat(np.arange(4), 80):
        in_deck = np.arange(len(spells)) % 4 == deck
        rows.append([*rng.multinomial(rng.integers(20, 23), np.full(9, 1 / 9))])
        rows[-1] += [*rng.multinomial(60 - sum(rows[-1]), (in_deck + 0.1) / (in_deck + 0.1).sum())]
    weights = np.full(len(rows), 1 / 80)
    cards, deck_of = ("Island", *lands, *spells), np.repeat(np.arange(4), 80)
    use = ListUse(tuple("ABCD"), cards, deck_of, csc_array(np.array(rows)), weights, weights, csr_array(weights[None]))
    assert likely_lands(use) == set(lands)


@pytest.mark.slow
def test_the_interval_spans_the_roles_and_evidence_narrows_it(tmp_path):
    def row(**keys):
        event = {"kind": "nerf", "card": "Ash engine", "change": "mana", **keys}
        scenario = {"meta": write_card_meta(tmp_path), "events": [event], "uncertainty": {"draws": 80}}
        found = deckflux.run(scenario, agents=False, jobs=1).effects.set_index("archetype").loc["Ash"]
        return found, np.array([found["high"] - found["low"], found["share_high"] - found["share_low"]])

    (unknown, widths), (core, core_widths), (support, support_widths) = row(), row(role="core"), row(role="support")
    assert unknown["low"] < core["change"] < support["change"] < unknown["high"]
    assert (core_widths < 0.85 * widths).all()
    assert support_widths[0] < 0.85 * widths[0]
    assert row(playtest={"Ash": -0.02}, playtest_games=5000)[1][0] < 0.9 * widths[0]


def test_decks_that_one_card_hits_share_its_draw(tmp_path):
    quiet = {"draws": 30, "sampling": False, "behaviour": False}
    event = {"kind": "nerf", "card": "Staple 0", "change": "text"}
    setup = load_setup({"meta": write_card_meta(tmp_path), "events": [event], "periods": 1, "uncertainty": quiet})
    points = [runs[1].world.changed_cards["Staple 0"].points for runs in Experiment.of_scenario(setup).draws(range(30))]
    assert np.corrcoef(np.transpose(points)).min() > 0.8


def test_a_deck_without_a_list_borrows_from_its_class_and_so_does_not_escape_a_nerf(tmp_path):
    meta = write_card_meta(tmp_path, split="Ash", without=["Ash twin"])
    setup = load_setup({"meta": meta})
    assert setup.catalogue.evidence.borrowed == {"Ash twin": "Ash"}
    assert "lists_borrowed" in [note.code for note in setup.notes]
    run = expected(meta, [{"kind": "nerf", "card": "Ash engine", "change": "text"}])
    assert run.shares[-1, run.names.index("Ash twin")] < 0.8 * run.shares[0, run.names.index("Ash twin")]


def test_one_list_is_not_lent_to_a_whole_meta(tmp_path):
    meta = write_card_meta(tmp_path, without=["Birch", "Cedar", "Dune", "Elm"])
    assert not load_setup({"meta": meta}).catalogue.evidence.borrowed

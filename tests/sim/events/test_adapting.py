from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import deckflux
from deckflux import InputError
from deckflux.sim.world.assumptions import Assumptions, BanRule, Strata
from deckflux.sim.world.reaction import destinations
from support.metas import make_series
from support.scenarios import SHARES, expected, nerf

RULE = {"ownership": 2.0, "new_decks": 0.4, "comeback": 0.0, "likeness": 0.0}
# Players who follow appeal and win rates alone, so that a pull is a factor on a share.
PLAIN = {"win_rate_strength": 0, "frequency_strength": 0, "loss_factor": 1, "char": 1, "overlap": 0}


@pytest.fixture
def even(meta):
    """With even matchups. Big Priest and Aggro Druid have lists of their own, so they borrow none."""
    rows = [f"{deck},{deck} {n},2,2,Core," for deck in ("Big Priest", "Aggro Druid") for n in range(15)]
    lists = Path(meta["decks"]).with_name("all.csv")
    lists.write_text("\n".join([Path(meta["decks"]).read_text(), *rows]))
    return {"data": make_series({0: SHARES}), "decks": str(lists)}


def ban(*cards, **keys):
    return {"kind": "ban", "cards": cards, "role": "core", "power_loss": 0, **keys}


def last_shares(meta, events, **keys):
    run = expected(meta, events, **{"periods": 30, "bans": RULE, "behaviour": PLAIN, **keys})
    return dict(zip(run.names, run.shares[-1], strict=True))


def test_players_settle_where_the_rule_says(even):
    holders = "Tempo Rogue", "Zoo Warlock"
    kept = {deck: share * np.exp(-2) if deck in holders else share for deck, share in SHARES.items()}
    displaced = 1 - sum(kept.values())
    by_hand = {deck: share * (1 + 0.6 * displaced / (1 - displaced)) for deck, share in kept.items()}
    assert last_shares(even, [ban("Mare")]) == pytest.approx(by_hand | {"New decks": 0.4 * displaced}, abs=1e-3)


def test_the_displaced_leave_at_once(meta):
    shares = expected(meta, [ban("Mare")], periods=12).shares[:, 0]
    assert shares[0] - shares[1] > 0.8 * (shares[0] - shares[-1]) > 0.1


def test_bans_of_one_period_are_one_ban(meta):
    together = last_shares(meta, [ban("Mare", "Slayer")])
    assert last_shares(meta, [ban("Slayer"), ban("Mare")]) == pytest.approx(together, abs=1e-4)


def test_a_restriction_takes_half_a_playset_and_leaves_a_copy(even):
    run = expected(even, [ban("Mare", limit=1)], periods=30, bans=RULE | {"new_decks": 1}, behaviour=PLAIN)
    assert run.world.game.archetypes[0].builds.copies["Mare"] == 1
    assert run.shares[-1, 0] == pytest.approx(0.3 * np.exp(-1), abs=1e-3)


def test_a_deck_does_not_outlive_its_key_card_unless_the_ban_says_that_it_is_not_core(even):
    shares = last_shares(even, [{"kind": "ban", "card": "Oracle"}])
    assert shares["Mill Rogue"] == 0
    assert shares["New decks"] == pytest.approx(0.4 * 0.08, abs=1e-3)
    assert last_shares(even, [ban("Oracle", role="support")])["Mill Rogue"] > 0.06


def test_only_a_core_card_drives_players_off_beyond_its_win_rate(even):
    for role in ("support", "filler"):
        assert last_shares(even, [ban("Mare", role=role)]) == pytest.approx(SHARES | {"New decks": 0}, abs=1e-6)
    by_deck = last_shares(even, [ban("Mare", role={"Tempo Rogue": "filler", "zoo warlock": "core"})])
    assert by_deck["Zoo Warlock"] < 0.05 < 0.3 < by_deck["Tempo Rogue"]


def test_a_nerf_beside_a_ban_still_acts(meta):
    alone, both = (last_shares(meta, [ban("Mare"), *more])["Jade Druid"] for more in ([], [nerf("Jade Druid")]))
    assert both < 0.75 * alone


def test_later_bans_share_the_row_of_new_decks(meta):
    run = expected(meta, [ban("Mare"), ban("Slayer", period=10)], periods=20)
    assert run.names == [*SHARES, "New decks"]
    assert run.shares[20, -1] > run.shares[9, -1] > 0.05
    with pytest.raises(InputError, match="'Mare' has been banned by then"):
        expected(meta, [ban("Mare"), ban("mare", period=2)])


@pytest.mark.parametrize(
    ("event", "adapts"),
    [
        ({"kind": "ban", "card": "Mare"}, True),
        ({"kind": "ban", "card": "Mare", "replace": False}, False),
        ({"kind": "ban", "archetypes": "Mill Rogue"}, False),
        ({"kind": "rotation", "sets": "Frost"}, True),
        ({"kind": "rotation", "sets": "Frost", "fatal_loss": 0.5}, False),
    ],
)
def test_when_players_adapt(meta, event, adapts):
    assert ("New decks" in expected(meta, [event], periods=1).names) == adapts


@pytest.mark.slow
def test_agents_follow_the_expectation_and_the_report_has_one_row_of_new_decks(meta, unrendered):
    scenario = {"meta": meta, "events": [ban("Mare")], "periods": 4, "uncertainty": {"draws": 20}}
    result = deckflux.run(scenario, players=4000, replicates=2, jobs=1)
    assert result.arms[0].shares[-1] == pytest.approx(result.arms[0].expected.shares[-1], abs=0.02)
    new = result.effects.set_index("archetype").loc["New decks"]
    assert 0 < new["low"] < new["share"] < new["high"]
    assert result.bans[["archetype", "holding"]].to_numpy().tolist() == [
        [deck, 1] for deck in ("Tempo Rogue", "Big Priest", "Zoo Warlock")
    ]


def gains(shares, kept, usual, overlap, rule, strata=None):
    assumed = Assumptions(np.array(shares), np.zeros(0), (), bans=rule, strata=strata, draw=1)
    return destinations(*map(np.array, (shares, kept, usual, overlap)), assumed, 1)


def test_the_displaced_prefer_last_years_decks_and_like_ones():
    overlap, rule = np.eye(4) + np.eye(4)[[2, 1, 0, 3]] * 0.5, BanRule(comeback=1, likeness=2)
    gained, _ = gains([0.4, 0.2, 0.2, 0.2], [0.1, 0.2, 0.2, 0.2], [0, 0.4, 0.2, 0.2], overlap, rule)
    assert gained[1:3] / gained[3] == pytest.approx([0.405 / 0.205, np.exp(2 * 0.5)])


@given(st.lists(st.tuples(*[st.floats(0, 1)] * 3), min_size=2, max_size=6), st.integers(0, 9))
def test_no_player_is_lost_or_made(decks, draw):
    weights, staying, usual = np.array(decks).T
    shares = (weights + 0.01) / (weights + 0.01).sum()
    gained, new = gains(shares, shares * staying, usual, np.eye(len(shares)), BanRule(), Strata(1, draw, 10))
    assert min(gained.min(), new) >= 0
    assert shares @ staying + gained.sum() + new == pytest.approx(1)


def test_a_successor_takes_its_part_of_the_players_who_leave(even):
    plain, led = (last_shares(even, [ban("Mare", **keys)]) for keys in ({}, {"successor": "Jade Druid"}))
    left = 0.5 * (1 - np.exp(-2))
    assert led["Jade Druid"] == pytest.approx(0.15 + 0.6 * left + 0.4 * (plain["Jade Druid"] - 0.15), abs=1e-3)
    assert led["New decks"] == pytest.approx(0.4 * plain["New decks"], abs=1e-3)

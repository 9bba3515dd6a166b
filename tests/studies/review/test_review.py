from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import deckflux
from deckflux import InputError
from deckflux.core.play_table import play_table
from deckflux.core.series import MetaSeries, SeriesEvent
from deckflux.studies.review.cut import ShippedPatch, breaks_of
from support import banned
from support.shipped import AFTER, BEFORE, DECKS, PATCH_DATE, calendar, ladder


@pytest.fixture(scope="module")
def log():
    return ladder(days_after=5, strengths=(-0.5, 0, 0, 0, 0))  # the last two days are a partial week


@pytest.fixture(scope="module")
def series(log):
    return deckflux.load([log, calendar()])


@pytest.fixture(scope="module")
def reviewed(series):
    return deckflux.review(series)


def with_events(series, *rows):
    events = [replace(series.events[0], **row) for row in rows]
    return replace(series, events=tuple(events))


def codes(result):
    return {note.code for note in result.notes}


def by_deck(result):
    return result.decks.set_index("archetype").loc[DECKS]


def test_the_data_is_cut_on_the_day_of_the_patch_and_every_day_since_is_used(log, reviewed):
    decks, since = by_deck(reviewed), log[log["date"] >= PATCH_DATE]
    assert decks["before"].tolist() == pytest.approx(BEFORE)
    assert decks["after"].tolist() == pytest.approx(AFTER)
    won = pd.concat([(since["winner"] == side)[since[f"archetype_{side}"] == "Rogue"] for side in "ab"])
    assert decks.loc["Rogue", ["win_rate_after", "games_after"]].tolist() == pytest.approx([won.mean(), 5 * 60])
    assert decks["moved"].tolist() == [True, True, False, False, False]
    assert decks.loc["Rogue", "win_rate_moved"]
    assert decks["settles"].tolist() == pytest.approx(AFTER, abs=0.01)
    assert ((decks["low"] < AFTER) & (decks["high"] > AFTER)).all()


def test_the_answer_says_that_it_worked_and_what_it_broke(reviewed):
    assert reviewed.answer == "Patch 2.1 did what it was meant to. After five days, Rogue fell from 40% to 15% of play."
    assert reviewed.broke.to_numpy().tolist() == [["Druid", "dominant"]]


@pytest.mark.parametrize(
    ("kind", "label", "subject"),
    [
        ("ban", "Mare + Imp", "the ban of Mare and Imp"),
        ("limit", "Mare + Imp", "the limit of Mare and Imp"),
        ("hotfix", "Mare + Imp", "the change of Mare and Imp"),
        ("ban", "Spring bans", "Spring bans"),
    ],
)
def test_a_label_that_only_names_cards_is_not_said_to_have_done_anything(kind, label, subject):
    assert ShippedPatch(0, (SeriesEvent(0, kind, label, cards=("Mare", "Imp")),)).subject == subject


def test_players_are_followed_across_the_patch(reviewed):
    rogues = reviewed.moves[reviewed.moves["origin"] == "Rogue"]
    assert rogues[["archetype", "players"]].to_numpy().tolist() == [["Druid", 100], ["Rogue", 60]]


@pytest.mark.slow
def test_an_imported_folder_gives_what_its_log_does(series, reviewed, cli, unrendered):
    deckflux.import_data(series, out="series")
    assert cli("review", "series", "--json").json == reviewed.to_json()
    told = cli("review", "series", "--out", "review")
    assert "Of 160 players of Rogue who were seen again, 38% stayed; 62% went to Druid." in told.out
    assert pd.read_csv("review/tables/decks.csv")["archetype"][0] == "Druid"


@pytest.mark.parametrize(
    ("events", "finding"),
    [
        ([{"archetypes": ("Mage",)}], "failed"),
        ([{"archetypes": ("Druid",)}], "failed"),
        ([{"archetypes": ("Rogue", "Mage")}], "partly"),
        ([{"kind": "buff", "archetypes": ("Dru*",)}], "worked"),
        ([{"archetypes": (), "cards": ("Dagger",)}], "no aim"),
    ],
)
def test_the_verdict_follows_what_the_patch_was_meant_to_move(series, events, finding):
    assert deckflux.review(with_events(series, *events)).verdict.finding == finding


def test_a_card_is_found_in_a_table_of_holders(series, tmp_path):
    (tmp_path / "holders.csv").write_text("card,archetype\nDagger,rogue\n")
    result = deckflux.review(
        with_events(series, {"archetypes": (), "cards": ("Dagger",)}), holders=tmp_path / "holders.csv"
    )
    assert by_deck(result)["meant_to"].tolist() == ["fall", "", "", "", ""]


@pytest.mark.slow
def test_the_games_that_it_asks_for_are_enough():
    def reviewed_after(days):
        return deckflux.review([ladder(days, players=20, after=[0.25, 0.35, 0.2, 0.1, 0.1]), calendar()])

    early = reviewed_after(1)
    assert early.verdict.finding == "too early"
    assert early.games_needed == pytest.approx(10 * early.days_needed, abs=10)
    assert reviewed_after(1 + early.days_needed).verdict.finding == "worked"


@pytest.mark.parametrize(
    ("goal", "finding"),
    [
        ({"max_share": 0.6}, "worked"),
        ({"max_share": 0.35}, "failed"),
        ({"max_share": 0.45}, "too close"),
        ({"min_win_rate": 0.49}, "failed"),
        ({"min_effective_decks": 3}, "worked"),
    ],
)
def test_goals_are_judged_on_where_the_meta_is_heading(series, goal, finding):
    assert deckflux.review(series, **goal).verdict.finding == finding


def test_a_goal_that_is_missed_in_a_new_place_is_what_it_broke(series):
    result = deckflux.review(series, max_share=0.35)
    assert "Druid is heading for 4" in result.answer
    assert "What it broke: Druid is heading for 4" in result.details[-1]
    assert "chance of failing" in result.report().html()


def test_without_days_the_period_that_holds_the_patch_is_used_with_a_warning(series):
    result = deckflux.review(replace(series, days=None))
    rogue = by_deck(result).loc["Rogue"]
    assert rogue["after"] == pytest.approx((4 * 0.4 + 3 * 0.15) / 7)
    assert rogue["settles"] == pytest.approx(0.15, abs=0.01)
    assert result.cut.days_too_early == 4
    assert {"period_holds_patch", "cut_between_periods"} <= codes(result)


def test_a_series_that_is_cut_short_again_keeps_to_its_days(series):
    result = deckflux.review(deckflux.load(series, end="2025-04-12"))
    assert result.to_json()["windows"]["after"] == "2025-04-11 to 2025-04-12"
    assert not result.warnings


def test_days_are_not_used_once_the_shares_were_edited(series):
    edited = replace(series, shares=series.shares.replace("Mage", "Wizard"))
    result = deckflux.review(edited)
    assert "Wizard" in set(result.decks["archetype"])
    assert "shares_edited" in codes(result)


def test_numbered_periods_without_counts_are_cut_at_the_patchs_period():
    rows = [
        (period, *deck) for period in range(1, 7) for deck in zip(DECKS, AFTER if period > 4 else BEFORE, strict=True)
    ]
    events = calendar().drop(columns="date").assign(period=5)
    result = deckflux.review([pd.DataFrame(rows, columns=["period", "archetype", "share"]), events])
    assert by_deck(result)["settles"].tolist() == pytest.approx(AFTER, abs=0.015)
    assert "After two periods" in result.answer
    assert result.to_json()["windows"] == {"before": "period 4", "after": "periods 5 to 6"}


def test_one_share_list_from_either_side_of_the_patch_is_enough():
    rows = [
        (date, *deck)
        for date, own in (("2025-04-01", BEFORE), ("2025-04-20", AFTER))
        for deck in zip(DECKS, own, strict=True)
    ]
    decks = by_deck(deckflux.review([pd.DataFrame(rows, columns=["date", "archetype", "share"]), calendar()]))
    assert decks.loc["Rogue", ["before", "after"]].tolist() == pytest.approx([0.4, 0.15])
    assert decks.loc["Rogue", "moved"]


def test_an_earlier_patch_is_reviewed_up_to_the_next(series):
    twice = with_events(series, {"date": "2025-03-26", "label": "Patch 2.0"}, {})
    result = deckflux.review(twice, event="2.0")
    assert result.to_json()["windows"]["after"] == "2025-03-26 to 2025-04-10"
    assert deckflux.review(twice).patch.label == "Patch 2.1"


def test_a_patch_that_is_still_to_come_does_not_hide_a_recent_one(series):
    result = deckflux.review(with_events(series, {}, {"date": "2025-06-01", "label": "Patch 2.2"}))
    assert result.patch.label == "Patch 2.1"
    assert "later_patch" in codes(result)


@pytest.mark.parametrize(
    ("events", "options", "code"),
    [
        ([], {}, "no_calendar"),
        ([{"kind": "expansion"}], {}, "no_patch"),
        ([{"date": "2025-05-01"}], {}, "no_data_after"),
        ([{}, {"date": "2025-04-16", "label": "Hotfix"}], {}, "no_data_after"),
        ([{"date": "2025-03-03"}], {}, "no_data_before"),
        ([{}], {"event": "Patch 21"}, "unknown_event"),
        ([{}, {"date": "2025-03-26"}], {"event": "Patch 2.1"}, "unclear_event"),
        ([{}], {"candidate": "A"}, "candidate_without_prediction"),
    ],
)
def test_what_cannot_be_reviewed_is_refused(series, events, options, code):
    with pytest.raises(InputError) as refusal:
        deckflux.review(with_events(series, *events), **options)
    assert refusal.value.code == code


def test_a_refusal_gives_the_facts_that_would_mend_it(series):
    with pytest.raises(InputError, match="it ends on 2025-04-15"):
        deckflux.review(with_events(series, {"date": "2025-05-01"}))
    with pytest.raises(InputError, match="2025-03-26, 2025-04-11"):
        deckflux.review(with_events(series, {}, {"date": "2025-03-26"}), event="Patch 2.1")
    with pytest.raises(InputError, match=r"for 30% write 0\.3"):
        deckflux.review(series, max_share=30)


def test_the_decks_meant_to_move_are_those_whose_lists_held_the_card():
    after = (14, banned.FIELD | {"Affinity": 1, "Burn": 12}, ())
    listed = banned.series([(28, banned.FIELD, ()), after], [(28, "nerf", "Staple"), (28, "buff", "Oddity")])
    decks = deckflux.review(listed).decks.set_index("archetype")
    expected = {"Burn": "", "Affinity": "fall", "Faeries": "fall", "Gates": "fall", "Elves": "rise"}
    assert decks["meant_to"].to_dict() == expected


@pytest.mark.parametrize(("card", "is_break"), [("Staple", True), ("Unplayed", False)])
def test_a_patch_is_minor_only_if_its_cards_spare_the_large_decks_too(card, is_break):
    listed = banned.series([(42, banned.FIELD, ())], [(28, "nerf", card)])
    listed = with_events(listed, {"archetypes": ("A deck that nobody plays",)})
    assert bool(breaks_of(listed, play_table(listed))) == is_break


def test_a_pattern_names_the_same_decks_for_a_review_and_for_the_estimate(series):
    by_name, by_pattern = (with_events(series, {"archetypes": (name,)}) for name in ("Rogue", "*ogue"))
    assert deckflux.review(by_pattern).decks.equals(deckflux.review(by_name).decks)
    assert by_pattern.estimate().win_rates == pytest.approx(by_name.estimate().win_rates)


def counted_by_day(counts, patch_day, kind="nerf", hit=()):
    """`counts[day, deck]` of decks named by their numbers, with a patch on the day given."""
    day, deck = np.indices(counts.shape).reshape(2, -1)
    shares = (counts / counts.sum(axis=1, keepdims=True)).ravel()
    rows = pd.DataFrame({"period": day, "archetype": [f"D{each}" for each in deck], "share": shares})
    event = SeriesEvent(patch_day, kind, "Patch", archetypes=tuple(f"D{each}" for each in hit))
    return MetaSeries(rows.assign(count=counts.ravel()), events=(event,), period_days=1)


def drifting(seed, decks=30, days=200, counted=2000, step=0.04):
    """`[day, deck]`: counts of log shares that wander about fixed levels, untouched by any patch."""
    rng, logs = np.random.default_rng(seed), np.zeros((days, decks))
    for day in range(1, days):
        logs[day] = 0.98 * logs[day - 1] + rng.normal(0, step, decks)
    weights = np.exp(logs) / np.arange(3, decks + 3)
    return rng.multinomial(counted, weights / weights.sum(axis=1, keepdims=True))


@pytest.mark.slow
@pytest.mark.parametrize("step", [0.0, 0.03, 0.1])
def test_one_deck_in_ten_moves_by_chance_and_eight_settle_in_their_intervals_whatever_the_drift(step):
    moved, covered = [], []
    for seed in range(12):
        counts = drifting(seed, days=128, step=step)
        decks = deckflux.review(counted_by_day(counts[:103], 100)).decks
        later = (counts[107:].sum(axis=0) / counts[107:].sum())[decks["archetype"].str[1:].astype(int)]
        moved.append(decks["moved"])
        covered.append((decks["low"] <= later) & (later <= decks["high"]))
    assert 0.05 < np.mean(moved) < 0.15
    assert 0.7 < np.mean(covered) < (0.92 if step else 1.01)  # it cannot know that a meta stands quite still


def test_a_deck_that_broke_out_just_before_the_patch_was_not_moved_by_it():
    counts = np.full((63, 20), 1000)
    counts[57:, 0] = 1600  # so the week before understates it
    counts[60:, 1:3] = 700, 1300
    counts = np.random.default_rng(0).poisson(counts)
    decks = deckflux.review(counted_by_day(counts, 60, hit=[1])).decks.set_index("archetype")
    assert decks.loc["D0", "after"] > decks.loc["D0", "before_high"] * 1.15
    assert decks.loc[["D0", "D1", "D2"], "moved"].tolist() == [False, True, True]


@settings(max_examples=15)
@given(st.integers(0, 1000), st.integers(1, 6))
def test_shares_settle_on_the_data_as_it_grows_whatever_was_expected(seed, decks):
    nerfed = np.flatnonzero(np.random.default_rng(seed).random(decks) < 0.5)
    found = deckflux.review(counted_by_day(drifting(seed, decks, 20, 10**7, step=0), 12, hit=nerfed)).decks
    truth = 1 / np.arange(3, decks + 3)
    assert found["settles"].tolist() == pytest.approx(truth / truth.sum(), abs=5e-3)
    assert (found["low"] <= found["settles"]).all()
    assert (found["settles"] <= found["high"]).all()


@pytest.mark.parametrize(("kind", "counted", "is_gone"), [("ban", 100, True), ("ban", 4, False), ("nerf", 100, False)])
def test_a_banned_deck_is_gone_once_its_absence_is_no_luck(kind, counted, is_gone):
    counts = np.full((23, 4), 100)
    counts[20:] = [0, *[counted // 3] * 3]
    counts[20, 0] = 1  # in the hours before the ban
    decks = deckflux.review(counted_by_day(counts, 20, kind, [0])).decks.set_index("archetype")
    assert (decks.loc["D0", "settles"] == 0) == is_gone


def test_play_on_the_day_of_the_patch_does_not_hold_a_deck_back():
    counts = np.full((32, 4), 50_000)
    counts[30:, 0] = 30_000, 10_000
    decks = deckflux.review(counted_by_day(counts, 30, hit=[0])).decks.set_index("archetype")
    assert decks.loc["D0", "settles"] == pytest.approx(1 / 16, rel=0.05)

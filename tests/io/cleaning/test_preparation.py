import datetime

import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

from deckflux.core.errors import InputError
from deckflux.io.load import Preparation, load
from support.sheets import load_text, noted, result_of, shares_of, write

WEEKS = "date,deck,count\n" + "".join(
    f"{date},{deck},{count}\n"
    for date, counts in {"2024-01-01": (90, 9, 1), "2024-01-08": (60, 10, 30), "2024-01-15": (98, 1, 1)}.items()
    for deck, count in zip(("Big Red / Elf", "Small Red", "Late Blue"), counts, strict=True)
)


def log_of(days, per_day=1):
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(list(days), "D")
    return "date,deck1,deck2,winner\n" + "".join(f"{date:%Y-%m-%d},X,Y,a\n" * per_day for date in dates)


@pytest.mark.slow
def test_partial_periods_are_dropped_unless_kept(tmp_path):
    log = log_of(range(17))
    assert load_text(tmp_path, log).periods == ("2024-01-01", "2024-01-08")
    assert load_text(tmp_path, log, keep_partial=True).periods[-1] == "2024-01-15"
    assert load_text(tmp_path, log, start="2023-12-28").periods == ("2024-01-04", "2024-01-11")
    cut = load_text(tmp_path, log, start=datetime.date(2024, 1, 3), end="2024-01-12", period_length="5d")
    assert cut.matchups[["period", "games"]].to_numpy().tolist() == [["2024-01-03", 5], ["2024-01-08", 5]]


def test_a_log_of_weekends_has_no_partial_week(tmp_path):
    assert len(load_text(tmp_path, log_of([5, 6, 12, 13, 19, 20])).periods) == 3


@pytest.mark.slow
@pytest.mark.parametrize(("per_day", "weeks", "days"), [(40, 16, 7), (20, 32, 14), (1, 32, 28), (1, 4, 7)])
def test_periods_lengthen_until_they_hold_enough_decks(tmp_path, per_day, weeks, days):
    assert load_text(tmp_path, log_of(range(7 * weeks), per_day)).period_days == days


@pytest.mark.slow
def test_pooling_the_tail_never_looks_ahead(tmp_path):
    series = load_text(tmp_path, WEEKS, min_share="20%")
    assert shares_of(series, "2024-01-01") == approx({"Big Red / Elf": 0.9, "Other": 0.1})
    assert shares_of(series, "2024-01-15") == approx({"Big Red / Elf": 0.98, "Late Blue": 0.01, "Other": 0.01})
    early = load_text(tmp_path, WEEKS, min_share=0.2, end="2024-01-01")
    assert shares_of(early) == shares_of(series, "2024-01-01")
    assert "Late Blue" in shares_of(load_text(tmp_path, WEEKS, min_share=0.2, tail="ever"), "2024-01-01")


@pytest.mark.slow
def test_only_a_long_tailed_log_is_pooled_by_default(tmp_path):
    log = "deck1,deck2,winner\n" + "".join(f"X,Rare {number},a\n" for number in range(200))
    assert shares_of(load_text(tmp_path, log, shares_from="both")) == {"X": 0.5, "Other": 0.5}
    assert len(load_text(tmp_path, log, shares_from="both", min_share=0).archetypes) == 201
    assert len(load_text(tmp_path, "deck,count\n" + "".join(f"D {n},1\n" for n in range(200))).archetypes) == 200


def test_the_papers_filter_keeps_decks_that_all_met(tmp_path):
    shares = "deck,count\nA,4\nB,3\nC,2\nD,1\n"
    games = {"AB": 20, "AC": 50, "BC": 19, "AD": 20, "BD": 25}
    matchups = "deck,opponent,win_rate,games\n" + "".join(f"{a},{b},.5,{n}\n" for (a, b), n in games.items())
    assert shares_of(load_text(tmp_path, shares, matchups, min_games=20)) == {
        "A": 0.4,
        "B": 0.3,
        "Other": 0.2,
        "D": 0.1,
    }


@pytest.mark.slow
def test_aliases_rename_and_merge(tmp_path):
    files = "deck,count\nA,5\nB,3\nC,2\n", "deck,opponent,wins,losses\nA,B,9,1\nC,A,9,21\nB,C,5,5\n"
    table = write(tmp_path, "names/aliases.csv", "from,to\nb,C\nC,New\nListed,A\n")
    for aliases in ({"b": "C", "C": "New", "Listed": "A"}, table):
        series = load_text(tmp_path, *files, aliases=aliases)
        assert shares_of(series) == {"A": 0.5, "New": 0.5}
        assert result_of(series, "A", "New") == approx((0.75, 40))
        assert series.aliases == {"b": "New", "C": "New", "Listed": "A"}
    assert series.preparation == {"aliases": "aliases.csv"}
    with pytest.raises(InputError, match="circle"):
        load_text(tmp_path, *files, aliases={"A": "B", "B": "A"})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("families", "expected"),
    [
        (None, ["Big Red", "Small Red", "Late Blue"]),
        ("last-word", ["Elf", "Red", "Blue"]),
        ("first-word", ["Big", "Small", "Late"]),
        ("none", [None, None, None]),
        ("deck", ["Big Red / Elf", "Small Red", "Late Blue"]),
        ({"small red": "Red"}, [None, "Red", None]),
        ("families.csv", [None, None, "Blue"]),
    ],
)
def test_families(tmp_path, families, expected):
    write(tmp_path, "families.csv", "deck,family\nLate Blue,Blue\n")
    options = Preparation.of({"families": families}).relative_to(tmp_path).given()
    classes = load_text(tmp_path, WEEKS, **options).classes
    assert [classes.get(deck) for deck in ("Big Red / Elf", "Small Red", "Late Blue")] == expected


def test_a_series_can_be_prepared_further(tmp_path):
    events = 'date,kind,label,cards\n2024-01-10,Nerf,Patch,"One, the First;Two"\n'
    series = load_text(tmp_path, WEEKS, events)
    assert load(series) is series
    assert (series.events[0].period, series.events[0].cards) == ("2024-01-08", ("One, the First", "Two"))
    longer = load(series, period_length="2w", prior_games=5)
    assert shares_of(longer, "2024-01-01")["Late Blue"] == approx(31 / 200)
    assert (longer.period_days, longer.prior_games, longer.events[0].period) == (14, 5, "2024-01-01")
    assert noted(longer, "read", "9 shares")
    for options, message in (({"period_length": 10}, "cannot be regrouped"), ({"mode": "ranked"}, "raw files")):
        with pytest.raises(InputError, match=message):
            load(series, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"period_lenght": 7}, "did you mean 'period_length'"),
        ({"period_length": "1 month"}, "as in 7d or 2w"),
        ({"min_share": 5}, "min_share: should be less than or equal to 1, not 5"),
        ({"tail": "never"}, "'so-far' or 'ever'"),
        ({"start": "2030-01-01"}, "runs from 2024-01-01 to 2024-01-15"),
        ({"start": "soon"}, "'soon' is not a date"),
        ({"families": "last-wrod"}, "did you mean 'last-word'"),
        ({"exclude": "source"}, "not a condition"),
        ({"ranks": "1-5"}, "applies to no table"),
        ({"min_games": 20}, "needs matchups with counts"),
    ],
)
def test_bad_options(tmp_path, options, message):
    with pytest.raises(InputError, match=message) as caught:
        load_text(tmp_path, WEEKS, **options)
    assert [caught.value.option] == [key if key in Preparation.model_fields else "" for key in options]

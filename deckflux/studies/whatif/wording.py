"""A scenario in words: its events, its dates, what it assumes, and the decision between its candidates.

The reports of `run` and `balance` and the app all use these.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from deckflux.core.names import NEW_DECKS
from deckflux.core.period_labels import is_version
from deckflux.core.series import Period
from deckflux.core.time_axis import date_of
from deckflux.core.words import counted
from deckflux.reports.numbers import day_in_words, percent, points, span_in_words, whole_percent, with_interval
from deckflux.sim.events import Ban, Buff, Event, Nerf, Rotation
from deckflux.sim.expectation import Expectation
from deckflux.sim.scenario.setup import Setup

# How the columns of a what-if's tables read.
FORMATS = {
    **dict.fromkeys(["start_share", "baseline_share", "share", "share_low", "share_high", "share_before"], percent),
    **dict.fromkeys(["share_if_core", "share_if_support", "share_if_filler", "size"], percent),
    **dict.fromkeys(["top_share", "aimed_share", "bystander_share", "moved", "baseline_win_rate", "win_rate"], percent),
    **dict.fromkeys(["baseline_fraction", "fraction", "early_baseline_fraction", "early_fraction"], percent),
    **dict.fromkeys(["change", "low", "high", "net", "win_rate_change"], points),
    **dict.fromkeys(["aimed_change", "bystander_change", "early_change"], points),
    **dict.fromkeys(["chance_gone", "chance_weakened", "chance_barely_touched", "chance_grows"], whole_percent),
    **dict.fromkeys(["holding", "owns", "lived_without", "play_on", "kill_chance", "chance_core"], whole_percent),
}
RANGE_MEANING = "Brackets hold the likely range, in which four of five outcomes fall."
DECISION_MEANING = (
    f"{RANGE_MEANING} A deck is killed if it keeps under a quarter of its players. Bystanders are decks that a patch "
    "hits without aiming at them. Variety is the number of equally played decks that would be as varied. Only decks "
    "with 1% of play count as strongest, or as killed."
)
# A smaller change of a share or a win rate rounds to 0.0 points.
NOTICEABLE = 0.0005
DECKS_SHOWN = 12

_MOST_IN_A_CELL = 4
_DAY = pd.Timedelta(days=1)
_LONGEST_DATED_DAYS = 36_500  # a longer run would pass the last date that pandas can hold


# Events


def events_of(setup: Setup) -> list[Event]:
    """The scenario's events and those of all its candidates."""
    return [event for _, event in setup.scenario.placed_events()]


def patch_note(event: Event, run: Expectation) -> str:
    """The event's description, with the card's old cost, which only the run knows."""
    if isinstance(event, Nerf | Buff) and event.cost is not None:
        effects = (effect for effect in run.card_effects if effect.event is event and effect.hits)
        cards = (each.before.archetypes[each.hits[0].deck].cards[each.hits[0].card] for each in effects)
        return event.describe(next((card.current_cost for card in cards if card.has_cost), None))
    return event.describe()


def changes_cell(events: Sequence[Event], run: Expectation) -> str:
    lines = [patch_note(event, run) for event in events]
    if len(lines) > _MOST_IN_A_CELL:
        lines[_MOST_IN_A_CELL - 1 :] = [f"and {len(lines) - _MOST_IN_A_CELL + 1} more"]
    return "\n".join(lines)


# Time


def time_span(setup: Setup, periods: int | None = None) -> str:
    """How long a run lasts, or so many of its periods."""
    return span_in_words((periods or setup.periods) * setup.period_days)


def period_in_words(setup: Setup, period: int) -> str:
    """When a period begins."""
    if setup.replay:
        return f"From {setup.period_labels[period]}"
    days = round((period - 1) * setup.period_days)
    when = f"Week {days // 7 + 1}" if setup.period_days % 7 == 0 else f"Day {days + 1}"
    last = _last_observed_day(setup)
    return when if last is None else f"{when}, from {day_in_words(last + (days + 1) * _DAY)}"


def axis_labels(setup: Setup) -> tuple[list[Period], str]:
    """For a figure: a label for the end of each period, and the title of the axis."""
    if setup.replay:
        return list(setup.period_labels), "" if setup.time.is_dated else "period"
    days, last = [period * setup.period_days for period in range(setup.periods + 1)], _last_observed_day(setup)
    if last is not None and setup.period_days >= 1 and days[-1] < _LONGEST_DATED_DAYS:
        return [str((last + round(day) * _DAY).date()) for day in days], ""
    if setup.period_days % 7 == 0:
        return [day / 7 for day in days], "weeks from the start"
    return list(days), "days from the start"


def _start_in_words(setup: Setup) -> str:
    """When the data that a run starts from was observed."""
    last, days = _last_observed_day(setup), setup.time.period_days
    if last is None:
        unit = "patch" if is_version(setup.start.period) else "week" if days == 7 else "period"
        return f"{unit} {setup.start.period}"
    if setup.last_day:
        return f"play up to {day_in_words(last)}"
    if setup.time.is_monthly:
        return f"{last:%B %Y}"
    if not days or days <= 1:
        return day_in_words(last)
    return f"the {'week' if days == 7 else counted(days, 'day')} to {day_in_words(last)}"


def _last_observed_day(setup: Setup) -> pd.Timestamp | None:
    """None if the data has no dates."""
    time = setup.time
    if setup.last_day or not time.is_dated:
        return pd.Timestamp(setup.last_day) if setup.last_day else None
    first, end = (days[time.rows[setup.start.period]] for days in (time.starts, time.ends))
    # An irregular report shows the time before its own day.
    return pd.Timestamp(date_of(first if time.is_irregular else max(first, round(end) - 1)))


# The data and the assumptions


def source_of(setup: Setup) -> str:
    found = " Archetypes were found from the lists, not given." if setup.found_archetypes else ""
    return f"{'Synthetic data' if setup.synthetic else 'Data'}: {setup.source}, {_start_in_words(setup)}.{found}"


def assumptions_of(setup: Setup) -> list[str]:
    scenario = setup.scenario
    published = "mean win rates over draws" if scenario.publish == "expected" else "win rates measured in their games"
    assumptions = [
        f"{scenario.players:,} players play {scenario.games} matches each in a period of {setup.period_days:g} days, "
        f"and choose on last period's shares and {published}.",
    ]
    if setup.launch:
        assumptions.append(
            "This is a launch: all decks start with the same share and are equally appealing, so win rates decide. The "
            "intervals try appeals that differ as much as they do in real metas."
        )
    elif setup.behaviour.holds_start_at_rest:
        assumptions.append(
            "Without a patch, shares are expected to stay as they are. Their likely ranges allow for drift."
        )
    else:
        assumptions.append("These players keep the meta moving, so shares change without a patch too.")
    if setup.catalogue.lists:
        by_cost = scenario.rules.preset == "hearthstone"
        power = "a card's power is its cost + 1" if by_cost else "a card matters by how central it is to its deck"
        assumptions.append(
            f"A match is scored from the cards drawn and played, by the rules of the preset “{scenario.rules.preset}”. "
            f"The score does not read card text, and {power} unless its power was given."
        )
    if any(isinstance(event, Ban | Rotation) and event.adapts for event in events_of(setup)):
        assumptions.append(
            "Shares after a ban follow a rule that was fitted to real bans. "
            f"“{NEW_DECKS}” is one row for all decks that nobody plays yet, and is taken to be as strong as the field."
        )
    if setup.replay or any(getattr(event, "deck_count", 0) for event in events_of(setup)):
        assumptions.append(
            "A new deck is as appealing as the median deck unless stated, so its win rate decides its share. An "
            "invented deck is one random draw: read those together."
        )
    return assumptions


# The decision


def share_with_interval(effect: "Mapping[Any, Any] | pd.Series[Any]") -> str:
    """The share in a row of `effects`, with its interval in brackets."""
    return with_interval(effect["share"], effect["share_low"], effect["share_high"])


def shares_text(effects: pd.DataFrame) -> pd.DataFrame:
    """Some rows of `effects` as text, for a run without events."""
    cells = {"deck": effects["archetype"], "share (likely range)": effects.apply(share_with_interval, axis=1)}
    return pd.DataFrame(cells | {"win rate": effects["win_rate"].map(percent, na_action="ignore")})


def effects_text(effects: pd.DataFrame) -> pd.DataFrame:
    """Some rows of one candidate's `effects` as text, under plain headings."""
    rows = effects.to_dict("records")
    risks = effects["chance_gone"].where(effects["hit"] | effects["chance_gone"].gt(0))
    cells = {
        "deck": effects["archetype"].tolist(),
        "without the patch": effects["baseline_share"].map(percent).tolist(),
        "with it (likely range)": ["gone" if pd.isna(row["win_rate"]) else share_with_interval(row) for row in rows],
        "change, in points": effects["change"].map(points).tolist(),
        "win rate": effects["win_rate"].map(percent, na_action="ignore").tolist(),
        "risk of being killed": risks.map(whole_percent, "ignore").tolist(),
    }
    return pd.DataFrame(cells).dropna(axis=1, how="all").fillna("–")


def decision_text(
    decision: pd.DataFrame, effects: pd.DataFrame, aims: Mapping[str, Sequence[str]], heads: pd.DataFrame
) -> pd.DataFrame:
    """A what-if's `decision` as text: a column for no patch and each candidate, and a row for each thing to weigh.

    `heads` has the first rows.
    """
    # Each candidate's first aim comes before any one's second.
    ranked = sorted((rank, place, deck) for place, each in enumerate(aims.values()) for rank, deck in enumerate(each))
    decks = list(dict.fromkeys(deck for *_, deck in ranked))[: max(_MOST_IN_A_CELL, len(aims))]
    aims_differ = len({frozenset(each) for each in aims.values()}) > 1
    columns = {}
    for row in decision.to_dict("records"):
        name = row["candidate"]
        patched = name in aims
        rows = effects[effects["candidate"] == name] if patched else effects.drop_duplicates("archetype")
        cells = {str(title): text for title, text in heads[name].items()}
        if "meets_goal" in row:
            cells["Meets the goal"] = "yes" if row["meets_goal"] else "no"
        if aims_differ:
            cells["Aims at"] = "\n".join(aims.get(name, ())[:_MOST_IN_A_CELL])
        by_deck = rows.set_index("archetype").to_dict("index")
        cells |= {f"Share of {deck}": _share_cell(by_deck.get(deck), patched) for deck in decks}
        cells |= {
            "Top deck": f"{row['top_deck']}\n{percent(row['top_share'])}",
            "Strongest deck": f"{row['strongest_deck']}\nwins {percent(row['strongest_win_rate'])}",
            "Variety": f"{row['effective_decks']:.1f} decks",
            "Bystanders": _bystanders_cell(row) if patched else "",
            "Risk of killing a deck": _risk_cell(row) if patched else "",
        }
        columns[name] = cells
    return pd.DataFrame(columns).replace("", "–")


def _share_cell(effect: Mapping[Any, Any] | None, patched: bool) -> str:
    if effect is None or (not patched and pd.isna(effect["baseline_win_rate"])):
        return ""
    if not patched:
        return f"{percent(effect['baseline_share'])}\nwins {percent(effect['baseline_win_rate'])}"
    if pd.isna(effect["win_rate"]):
        return "gone"
    return f"{share_with_interval(effect)}\nwins {percent(effect['win_rate'])}"


def _bystanders_cell(row: Mapping[Any, Any]) -> str:
    if not row["bystanders"]:
        return "none"
    size = f"{counted(row['bystanders'], 'deck')} with {percent(row['bystander_share'])}"
    return f"{size}\n{points(row['bystander_change'])} points"


def _risk_cell(row: Mapping[Any, Any]) -> str:
    if pd.isna(row["kill_chance"]):
        return ""
    if row["kill_chance"] < 0.005:
        return "under 1%"
    return f"{row['kill_chance']:.0%}\nmostly {row['most_at_risk']}"

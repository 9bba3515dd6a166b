"""Notes and errors in the page's terms.

A message's finding names no flag or scenario key, so it is shown as it is. Its advice is for the command line, so the
page gives its own instead: by the message's code, or else by pointing to the field that stands for its option.
"""

import logging
from typing import NamedTuple

from deckflux.core.errors import InputError
from deckflux.core.notes import Note
from deckflux.core.series import MetaSeries, Period
from deckflux.core.time_axis import date_of


class ReadingOption(NamedTuple):
    """The field for an option of `load`."""

    label: str
    example: str = ""
    choices: tuple[str, ...] = ()  # none: it is typed


_YES_NO = ("yes", "no")

READING_OPTIONS = {
    "period_length": ReadingOption("Length of a period", "7d"),
    "start": ReadingOption("First day", "2024-01-31"),
    "end": ReadingOption("Last day", "2024-12-31"),
    "date_order": ReadingOption("Order of dates", choices=("day-first", "month-first")),
    "columns": ReadingOption("Columns to use", "archetype=Mazo, share=Uso"),
    "aliases": ReadingOption("Names to merge", "Mono Red=Mono-Red"),
    "card_aliases": ReadingOption("Cards' other names", "Blitzschlag=Lightning Bolt"),
    "only": ReadingOption("Rows to keep", "region=Europe; players>=32"),
    "exclude": ReadingOption("Rows to leave out", "source=MTGO"),
    "exclude_from_shares": ReadingOption("Rows to leave out of shares", "source=MTGO"),
    "sheet": ReadingOption("Sheet of a workbook", "Week 12"),
    "encoding": ReadingOption("Text encoding", "cp1251"),
    "matrix": ReadingOption("A square table holds", choices=("rates", "wins")),
    "format": ReadingOption("Tournament format", "Pauper"),
    "mode": ReadingOption("Game mode", "ranked"),
    "ranks": ReadingOption("Ladder ranks", "legend-15"),
    "shares_from": ReadingOption("Count shares from", choices=("opponents", "players", "both", "matchups")),
    "perspectives": ReadingOption("A pair's two sides", choices=("average", "pool", "same")),
    "keep_partial": ReadingOption("Keep partial periods", choices=_YES_NO),
    "keep_top_cuts": ReadingOption("Count top cuts", choices=_YES_NO),
    "unclassified": ReadingOption("Unclassified decks", choices=("keep", "drop", "spread", "class")),
    "min_share": ReadingOption("Pool decks below", "1%"),
    "tail": ReadingOption("Name a pooled deck", choices=("so-far", "ever")),
    "min_games": ReadingOption("Fewest games of a pair", "20"),
    "prior_games": ReadingOption("Prior games", "20"),
    "filler": ReadingOption("Win rate that means unseen", "0.5"),
    "families": ReadingOption("Decks' classes", "last-word"),
}

ROLES = {
    "": "Not sure: judge from the lists",
    "core": "Core: they are built around it",
    "support": "Support: it makes them better",
    "filler": "Filler: another card would do",
}

GOAL_LABELS = {
    "max_share": "Largest share of a deck, %",
    "win_rate_band": "Decks' win rates: points from 50%",
    "class_parity": "Classes' win rates: points from 50%",
    "effective_decks": "Least variety, in decks",
}

# The label of the field that stands for each keyword or scenario key. The tabs take their labels from here.
FIELDS = {key: option.label for key, option in READING_OPTIONS.items()} | {
    "meta.start": "Start from",
    "period": "Start from",
    "meta.launch": "The game is not out yet",
    "periods": "Look ahead",
    "players": "Players",
    "replicates": "Runs to average",
    "seed": "Random seed",
    "rules.preset": "Game",
    "rules.deck_size": "Cards in a deck",
    "behaviour.preset": "How players behave",
    "max_share": GOAL_LABELS["max_share"],
    "min_win_rate": GOAL_LABELS["win_rate_band"],
    "max_win_rate": GOAL_LABELS["win_rate_band"],
    "class_parity": GOAL_LABELS["class_parity"],
    "min_effective_decks": GOAL_LABELS["effective_decks"],
    "target_matchups": "Target matchups for",
    "matchup_tolerance": "Within, points",
    "levers": "What may change",
    "lock": "Leave alone",
    "roles": "Cards' roles",
    "max_changes": "Changes at most",
    "max_step": "Largest step",
    "nerfs_only": "Nerfs only",
    "horizon": "Forecast ahead",
    "event": "Patch to review",
    "prediction": "What-if to check",
    "candidate": "Patch that shipped",
}

_ON_THE_DATA_TAB = {*READING_OPTIONS, "rules.preset", "rules.deck_size", "meta.launch"}

# For the options that are no single field.
ADVICE_BY_OPTION = {
    **dict.fromkeys(("meta.decks", "decks"), "Add lists under “Deck lists” on the Data tab."),
    **dict.fromkeys(("meta.card_file", "card_file"), "Add a file under “Card data” on the Data tab."),
    "meta.aliases": "Pair lists with their decks under “Lists under other names” on the Data tab.",
    "events.adopters": "Pick some under “Decks that would take it up”.",
    "events.role": "Edit the change to say what the card's role is.",
    "events": "See the Calendar tab.",
}

ADVICE_BY_CODE = {
    "basic_banned": "Say what its role is: filler if decks have a substitute, and core if they have none.",
    "card_not_banned": "If it is limited, try the further copies as a buff.",
    "cards_have_no_cost": "Pick “Card stats” under “What may change”.",
    "cards_without_set": "Name those that should under the rotation's “Cards”.",
    "commander_banned": "To end a commander's decks, ban them as whole decks.",
    "engine_needed": "Start the app with your engine: deckflux app --engine FILE.py.",
    "follow_up": "“Try a follow-up patch” on the Review tab starts from there.",
    "goal_beyond_budget": "Allow more under “Changes at most” or “Largest step”.",
    "goal_out_of_reach": "Add a list where one is missing, or loosen “Leave alone”, “Nerfs only” or “What may change”.",
    "hit_decks_unknown": "Give the row its “Decks hit” on the Calendar tab, or add lists on the Data tab.",
    "no_patch": "Pick one under “Patch to review”, or add the patch on the Calendar tab.",
    "no_shares": "The Patches tab shows where such a launch ends up.",
    "prediction_of_other_patch": "Check which study you picked, and the patch's row in the calendar.",
    "prediction_after_patch": "Pick another “What-if to check”, or run one with an earlier “Start from”.",
    "recent_patch": "The Review tab says whether it worked and where the meta is heading.",
    "rerun_scenario": "“Scenario with its data”, on the Full study tab, downloads all that this run needs.",
    "role_unknown": "Say what you know under “Cards' roles”, and search again.",
    "run_recommended_patch": "To see where the players go, add it to your patches and run the full study.",
    "shares_look_assigned": "If decks were handed out, tick “The game is not out yet” on the Data tab.",
    "unsteady_crowd": "A lower “Prefer popular decks” or “Copy the crowd” steadies it.",
    "usual_patch_size": "The Patches tab tries an exact one.",
}


def period_text(series: MetaSeries, period: Period) -> str:
    """A period by its first and last day, where it has them."""
    time, row = series.time, series.time.rows[period]
    if not time.is_dated:
        return f"{'week' if series.period_days == 7 else 'period'} {period}"
    if time.is_irregular or time.ends[row] - time.starts[row] <= 1:
        return str(period).replace("T", " ")
    return f"{date_of(time.starts[row])} to {date_of(time.ends[row] - 1)}"


def periods_format(days: float | None, periods: int) -> str:
    """How a slider shows so many periods of this length."""
    unit = {7.0: "week", 1.0: "day"}.get(days or 0, f"{days:g}-day period" if days else "period")
    return f"%d {unit}{'s' * (periods != 1)}"


def note_text(note: Note) -> str:
    """The finding, and the page's advice.

    >>> note_text(Note("Two names look alike.", option="aliases", advice="Give --aliases A=B.", value="A=B"))
    'Two names look alike. To change that, set “Names to merge” to A=B.'
    """
    return _with_advice(note.finding, note)


def error_text(error: BaseException) -> str:
    """The file, the place and the cause, and the page's advice. A fault of ours goes to the terminal in full."""
    if not isinstance(error, InputError):
        logging.getLogger(__name__).error("A fault in deckflux", exc_info=error)
        return "This failed through a fault in deckflux. Your work is kept, and the terminal has the details."
    if error.file is None and error.place in FIELDS:  # what was typed into that field is itself at fault
        return f"“{FIELDS[error.place]}”: {error.finding}"
    return _with_advice(str(InputError(error.finding, error.file, error.place)), error)


def _with_advice(finding: str, message: Note | InputError) -> str:
    advice = _advice(message)
    stop = "." if finding and advice and not finding.endswith((".", "?")) else ""
    return f"{finding}{stop} {advice}".strip()


def _advice(message: Note | InputError) -> str:
    if message.code in ADVICE_BY_CODE:
        return ADVICE_BY_CODE[message.code]
    if message.option not in FIELDS:
        return ADVICE_BY_OPTION.get(message.option, "")
    field, level = f"“{FIELDS[message.option]}”", message.level if isinstance(message, Note) else "error"
    # Remarks on reading are listed beside their fields, but a warning or an error can show on any tab.
    if message.option in _ON_THE_DATA_TAB and level != "info":
        field += " on the Data tab"
    if not message.value:
        return f"See {field}."
    return f"{'Set' if level == 'error' else 'To change that, set'} {field} to {message.value}."

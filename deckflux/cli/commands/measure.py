"""The commands that measure a meta: `analyze`, `compare` and `forecast`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from deckflux.cli import options
from deckflux.cli.calling import call
from deckflux.cli.terminal import present, print_part, print_table, say

if TYPE_CHECKING:
    from deckflux.studies.analyze import Analysis
    from deckflux.studies.compare import Comparison, ModelCheck
    from deckflux.studies.forecast import Forecast

_MOST_DECKS, _MOST_CARDS, _MOST_PERIODS, _MOST_COMPARED, _MOST_CHOICES = 15, 10, 12, 8, 5
_RESPONSES = "linear, quadratic, sqrt, quartic or none"

FrequencyResponse = Annotated[
    str, Option("--frequency-response", metavar="R", help=f"AIS's response to popularity: {_RESPONSES}.")
]
WinRateResponse = Annotated[
    str, Option("--win-rate-response", metavar="R", help=f"AIS's response to win rates: {_RESPONSES}.")
]
Char = Annotated[float, Option("--char", metavar="X", help="How many times likelier a move within a class is.")]
History = Annotated[int, Option("--history", metavar="K", help="Past periods that AIS looks at.")]


def analyze(
    data: options.Data,
    out: options.Out = None,
    period: Annotated[
        str | None, Option("--period", metavar="PERIOD", help="Period of the tier list. By default, the last.")
    ] = None,
    frequency_response: FrequencyResponse = "quartic",
    win_rate_response: WinRateResponse = "quartic",
    char: Char = 2.0,
    history: History = 1,
    prior_games: options.PriorGames = None,
    period_length: options.PeriodLength = None,
    format: options.Format = None,
    resamples: Annotated[int | None, Option(help="Bootstrap resamples; 0 for none. By default, up to 100.")] = None,
    seed: options.Seed = None,
    as_json: options.AsJson = False,
) -> None:
    """Measure a meta: tier list, entropy, AIS and what events did to them."""
    present(call("analyze", locals(), preloaded="analyze" if out else ""), _print_analyze, out, as_json)


def _print_analyze(analysis: "Analysis") -> None:
    from deckflux.reports.statistics import INFORMATION, INFORMATION_EXPLAINED

    say(f"\n{analysis.tiers_title}", "bold")
    tiers = analysis.main_tiers.drop(columns=["games", "polarity"], errors="ignore")
    print_part(tiers.head(_MOST_DECKS), analysis.FORMATS, len(analysis.tiers), "decks")
    if "nash_share" in tiers:
        say("The Nash share is a deck's share in a field that none of these decks beats.", "dim")
    if len(cards := analysis.main_cards(_MOST_CARDS)):
        say(f"\nThe {len(cards)} most played of {len(analysis.cards):,} cards", "bold")
        cards = cards.drop(columns=["lists", "low", "high", "owned"], errors="ignore")
        print_table(cards.rename(columns={"owner": "played most in"}), analysis.FORMATS)
    say(f"\n{INFORMATION}", "bold")
    say(INFORMATION_EXPLAINED, "dim")
    periods = analysis.main_periods.tail(_MOST_PERIODS).dropna(axis=1, how="all")
    print_part(periods, analysis.FORMATS, len(analysis.periods), "periods", "last")
    for note in analysis.remarks:
        say(note, "dim")


def compare(
    a: Annotated[Path, Argument(metavar="DATA", help="A series folder, or data that `import` reads.")],
    b: Annotated[
        Path | None,
        Argument(metavar="[OTHER]", help="A second series, to compare with DATA in place of synthetic metas."),
    ] = None,
    out: options.Out = None,
    behaviour: Annotated[
        list[str] | None,
        Option(
            metavar="NAME|FILE",
            help="The players to judge: a preset, a file, or `fitted`, the default. Repeat it to rank several.",
        ),
    ] = None,
    runs: Annotated[int | None, Option(metavar="N", help="Synthetic metas for each behaviour; by default 60.")] = None,
    frequency_response: FrequencyResponse = "quartic",
    win_rate_response: WinRateResponse = "quartic",
    char: Char = 2.0,
    history: History = 1,
    prior_games: options.PriorGames = None,
    period_length: options.PeriodLength = None,
    format: options.Format = None,
    seed: options.Seed = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.AsJson = False,
) -> None:
    """Ask whether simulated players make a meta like the real one, or how far one series is from another."""
    result = call("compare", locals())
    present(result, _print_checks if b is None else _print_distances, out, as_json)


def _print_checks(result: "ModelCheck") -> None:
    from deckflux.reports.statistics import INFORMATION_EXPLAINED

    for line in result.details:
        say(line)
    if len(result.ranking) > 1:
        print_table(result.short_ranking, result.FORMATS)
        say(f"The checks of “{result.ranking['behaviour'][0]}”:")
    print_table(result.readable())
    say(INFORMATION_EXPLAINED, "dim")


def _print_distances(comparison: "Comparison") -> None:
    periods = comparison.main_periods.tail(_MOST_PERIODS).dropna(axis=1, how="all")
    print_part(periods, comparison.FORMATS, len(comparison.periods), "periods", "last")
    print_part(comparison.decks.head(_MOST_COMPARED), comparison.FORMATS, len(comparison.decks), "decks")
    if comparison.dynamics_answer:
        say(comparison.dynamics_answer)
        print_table(comparison.readable(comparison.dynamics))
    for note in comparison.remarks:
        say(note, "dim")


def forecast(
    data: options.Data,
    out: options.Out = None,
    horizon: Annotated[int, Option(metavar="N", help="How many periods (weeks, in weekly data) to look ahead.")] = 1,
    events: Annotated[
        Path | None, Option(metavar="FILE", help="Announced changes: date, kind, label, cards, archetypes.")
    ] = None,
    behaviour: options.Behaviour = None,
    period_length: options.PeriodLength = None,
    format: options.Format = None,
    seed: options.Seed = None,
    as_json: options.AsJson = False,
) -> None:
    """Forecast the coming weeks' shares, and the best deck to bring."""
    present(call("forecast", locals()), _print_forecast, out, as_json)


def _print_forecast(result: "Forecast") -> None:
    if result.details:
        say(" ".join(result.details))
    print_part(result.main_table.head(_MOST_DECKS), result.FORMATS, len(result.decks), "decks")
    if result.pick is not None:
        print_table(result.shown_choices().head(_MOST_CHOICES), result.FORMATS)
    for note in result.remarks:
        say(note)

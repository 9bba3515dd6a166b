"""The commands that tune and test the model: `fit`, `sweep` and the backtests."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from deckflux.cli import options
from deckflux.cli.calling import call
from deckflux.cli.terminal import present, print_table, say, say_reading, tell

if TYPE_CHECKING:
    from deckflux.studies.backtest import Backtest
    from deckflux.studies.fit import Fit
    from deckflux.studies.patch_backtest import PatchBacktest
    from deckflux.studies.sweep import Sweep

_CALIBRATED = (
    "Calibrate a key by simulation, within a range: reconsider=0.1:0.8, segments.NAME.KEY=... or "
    "segments.NAME.share=... One number holds it. Repeatable."
)
_SEGMENT = "A group of players for --vary, with any fixed keys, as in grinders:share=0.3,reconsider=0.9. Repeatable."
_MOST_ROWS = 30
_VARY = (
    "A scenario key or an engine's setting, and its values: a list (behaviour.char=1,2,3), a range (0:0.8) or even "
    "steps (0:0.8:5). Repeatable. By default, the assumptions behind the intervals of `run`."
)
_DESIGN = "grid, lhs or sobol. By default a grid, or sobol if one of several keys is a range."
_ARCHETYPE = "The deck to report on. By default, the one that the events move most."


def fit(
    data: options.Data,
    out: Annotated[Path | None, Option(metavar="FILE", help="The behaviour file to write (TOML).")] = None,
    report: Annotated[
        Path | None, Option(metavar="DIR", help="Folder for a report. A calibration resumes from it.")
    ] = None,
    vary: Annotated[list[str] | None, Option(metavar="KEY=RANGE", help=_CALIBRATED)] = None,
    segments: Annotated[list[str] | None, Option("--segment", metavar="NAME:KEYS", help=_SEGMENT)] = None,
    simulations: Annotated[int | None, Option(help="Metas to simulate for --vary.")] = None,
    players: Annotated[int | None, Option(help="Players in each simulated meta.")] = None,
    replay: Annotated[
        bool, Option("--replay", help="Also fit the earlier periods, and test that fit on the later ones.")
    ] = False,
    held_out: Annotated[
        float | None, Option(metavar="FRACTION", help="The part that --replay tests on; by default a third.")
    ] = None,
    period_length: options.PeriodLength = None,
    format: options.Format = None,
    seed: options.Seed = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.AsJson = False,
) -> None:
    """Estimate how players behave, with intervals, for a what-if to use."""
    result = call("fit", locals(), preloaded="fit.calibration" if vary or segments else "")
    present(result, _print_fit, report, as_json, flag="--report")
    tell(f'Use it in a scenario: [behaviour] file = "{out.as_posix()}"' if out else "Add --out FILE to keep the fit.")


def _print_fit(result: "Fit") -> None:
    from deckflux.studies.fit.result import TURNOVER_NOTE

    say(" ".join(result.details))
    if found := result.calibration:
        print_table(found.estimates, found.FORMATS)
        print_table(found.readable_checks())
    fitted, others = result.shown_keys()
    if len(fitted):
        print_table(fitted.drop(columns="basis"))
    print_table(others[["key", "value", "basis"]])
    say(TURNOVER_NOTE)


def sweep(
    scenario: options.OptionalScenarioFile = None,
    vary: Annotated[list[str] | None, Option(metavar="KEY=VALUES", help=_VARY)] = None,
    design: Annotated[str | None, Option("--design", metavar="DESIGN", help=_DESIGN)] = None,
    points: Annotated[int | None, Option(help="The most points to run.")] = None,
    agents: Annotated[bool, Option("--agents", help="Simulate players one by one. Slow.")] = False,
    archetype: Annotated[str | None, Option(metavar="NAME", help=_ARCHETYPE)] = None,
    outcome: Annotated[
        str | None, Option("--outcome", metavar="OUTCOME", help="change (of share), share or win_rate.")
    ] = None,
    engine: options.Engine = None,
    engine_games: options.EngineGames = None,
    engine_timeout: options.EngineTimeout = None,
    max_share: options.MaxShare = None,
    min_win_rate: options.MinWinRate = None,
    max_win_rate: options.MaxWinRate = None,
    min_effective_decks: options.MinEffectiveDecks = None,
    class_parity: options.ClassParity = None,
    out: options.Out = None,
    settings: options.Settings = None,
    seed: options.Seed = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.AsJson = False,
) -> None:
    """Run a scenario under many settings, and show which of them matter."""
    present(call("sweep", locals(), preloaded="sweep"), _print_sweep, out, as_json)


def _print_sweep(result: "Sweep") -> None:
    if result.details:
        say("\n".join(result.details))
    points, checks = result.points, [name for name in ("meets_goal", "confirmed") if name in result.points]
    if checks and len(points) > _MOST_ROWS:
        points = points[points[checks[-1]]].head(_MOST_ROWS)
    if 0 < len(points) <= _MOST_ROWS:
        shown = points[[*result.design.keys, "candidate", "baseline_share", "share", "change", "win_rate", *checks]]
        print_table(result.trimmed(shown).rename(columns=result.name_of), result.formats)
    else:
        print_table(result.trimmed(result.summary), result.formats)
    if result.has_ranking:
        ranking = result.ranking.assign(key=result.ranking["key"].map(result.name_of)).dropna(axis=1, how="all")
        print_table(ranking.rename(columns={"key": "varied", "part": "part_of_variance"}), result.formats)
    say_reading(result)


def backtest(
    data: options.Data,
    out: options.Out = None,
    horizons: Annotated[
        list[int] | None,
        Option("--horizon", metavar="N", help="Periods ahead to forecast. Repeatable; by default 1, 2 and 4."),
    ] = None,
    behaviour: options.Behaviour = None,
    period_length: options.PeriodLength = None,
    format: options.Format = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.AsJson = False,
) -> None:
    """Forecast each period from the ones before it, and score that against "nothing changes"."""
    present(call("backtest", locals()), _print_backtest, out, as_json)


def _print_backtest(result: "Backtest") -> None:
    say(" ".join(result.details))
    print_table(result.shown_scores())
    say("Each method's error, as a multiple of that of “nothing changes”:")
    print_table(result.shown_methods())


def backtest_patches(
    data: Annotated[
        list[Path],
        Argument(metavar="DATA...", help="Each is one series with its events: imported, or a folder of raw files."),
    ],
    out: options.Out = None,
    holders: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Which decks hold each card: columns card, archetype and, if known, copies, deck_size, cost, key, "
            "and those of --changes.",
        ),
    ] = None,
    changes: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="What was done to each card: columns card, kind (mana, stat or text) and, if known, mana, patch.",
        ),
    ] = None,
    draws: Annotated[int, Option(metavar="N", help="Sets of assumptions behind an interval.")] = 50,
    behaviour: options.Behaviour = None,
    period_length: options.PeriodLength = None,
    format: options.Format = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.AsJson = False,
) -> None:
    """Predict past nerfs, buffs and bans as what-ifs, and score that against what happened."""
    present(call("backtest_patches", locals(), preloaded="patch_backtest"), _print_backtest_patches, out, as_json)


def _print_backtest_patches(result: "PatchBacktest") -> None:
    from deckflux.studies.patch_backtest.result import RULE_OF_THUMB

    say(result.trust)
    print_table(result.glance())
    say(RULE_OF_THUMB, "dim")

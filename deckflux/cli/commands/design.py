"""The commands that design a patch and judge it afterwards: `balance`, `review` and `arena`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from deckflux.cli import options
from deckflux.cli.calling import call, default_out
from deckflux.cli.options import option
from deckflux.cli.terminal import present, print_part, print_table, say, say_reading, tell
from deckflux.core.errors import InputError

if TYPE_CHECKING:
    from deckflux.studies.arena import CardPowers
    from deckflux.studies.balance import Balance
    from deckflux.studies.review import Review

_LIMITS = "What the patch may change"
_LEVER = "cost, power, strength or ban. Repeatable. By default cost and power if there are lists, and ban in Magic."
_ROLE = "State a card's role: core, support or filler. Repeatable."
_MAX_STEP = (
    "The largest change. By default 1 mana or stat point on a card, 2 if it costs 5 or more, and 3 points of win "
    "rate, or 25 at a launch."
)
_VARY = (
    "A setting of the engine that may change, with its values: 2,3,4 or a range, 2:6. Repeatable. By default every "
    "number, in steps of about a tenth."
)
_HOLDERS = "Which decks hold the patch's cards"
_MOST_ROWS = 15
_CARDS_SHOWN = 10
_CLASS_COLUMNS = ["class", "games", "win_rate", "predicted", "simulated_after", "at_limit", "reachable"]


def balance(
    scenario: options.OptionalScenarioFile = None,
    max_share: options.MaxShare = None,
    min_win_rate: options.MinWinRate = None,
    max_win_rate: options.MaxWinRate = None,
    min_effective_decks: options.MinEffectiveDecks = None,
    class_parity: options.ClassParity = None,
    target_matchups: options.TargetMatchups = None,
    matchup_tolerance: options.MatchupTolerance = 0.02,
    levers: Annotated[list[str] | None, option(_LIMITS, _LEVER, flag="--lever")] = None,
    lock: Annotated[list[str] | None, option(_LIMITS, "A card, deck or setting to leave alone. Repeatable.")] = None,
    roles: Annotated[list[str] | None, option(_LIMITS, _ROLE, "CARD=ROLE", "--role")] = None,
    max_changes: Annotated[int, option(_LIMITS, "The most changes that one patch may make.")] = 3,
    max_step: Annotated[int | None, option(_LIMITS, _MAX_STEP)] = None,
    nerfs_only: Annotated[bool, option(_LIMITS, "Buff nothing.", flag="--nerfs-only")] = False,
    vary: Annotated[list[str] | None, option(_LIMITS, _VARY, "KEY=VALUES")] = None,
    engine: options.Engine = None,
    engine_games: options.EngineGames = None,
    engine_timeout: options.EngineTimeout = None,
    all_checks: Annotated[
        bool, Option("--all-checks", help="Also check the best patches with agents who play matches. Slow.")
    ] = False,
    out: options.Out = None,
    seed: options.Seed = None,
    settings: options.Settings = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.AsJson = False,
) -> None:
    """Search for the smallest patch that meets a goal after the players have adapted."""
    out = out or default_out(scenario or engine, as_json, "-balance")
    result = call("balance", locals(), preloaded="balance", roles=dict(map(_card_and_role, roles or ())))
    present(result, _print_balance, out, as_json)
    if out is not None:
        tell(f"Scenario: {out / 'patch.toml'}")


def _card_and_role(option: str) -> tuple[str, str]:
    card, _, role = option.rpartition("=")
    if not card.strip():
        raise InputError(f'write CARD=ROLE, as in "Fireball=core", not {option!r}', place="--role", option="roles")
    return card.strip(), role.strip().lower()


def _print_balance(result: "Balance") -> None:
    say("\n".join(result.details))
    print_table(result.shown_patches(), result.FORMATS)
    say_reading(result)


def review(
    data: options.Data,
    event: Annotated[
        str | None, Option(metavar="LABEL", help="A label or date in the calendar. By default, its last patch.")
    ] = None,
    events: Annotated[Path | None, Option(metavar="FILE", help="A calendar, in place of the data's own.")] = None,
    prediction: Annotated[
        Path | None, Option(metavar="DIR", help="The output folder of the what-if that was run beforehand.")
    ] = None,
    candidate: Annotated[
        str | None, Option(metavar="NAME", help="Which candidate shipped. By default, the calendar tells.")
    ] = None,
    max_share: options.MaxShare = None,
    min_win_rate: options.MinWinRate = None,
    max_win_rate: options.MaxWinRate = None,
    min_effective_decks: options.MinEffectiveDecks = None,
    class_parity: options.ClassParity = None,
    target_matchups: options.TargetMatchups = None,
    matchup_tolerance: options.MatchupTolerance = 0.02,
    decks: Annotated[
        list[Path] | None, option(_HOLDERS, "Deck lists from before the patch. Repeatable.", "PATH")
    ] = None,
    card_file: Annotated[Path | None, option(_HOLDERS, "Card data for those lists.", "FILE")] = None,
    holders: Annotated[Path | None, option(_HOLDERS, "Which decks hold each card.", "FILE")] = None,
    format: options.Format = None,
    out: options.Out = None,
    as_json: options.AsJson = False,
) -> None:
    """After a patch has shipped: did it work, what did it break, and where will the meta end up?"""
    if out is None and prediction is not None and not as_json:
        out = Path("deckflux-review")
    result = call("review", locals())
    present(result, _print_review, out, as_json)
    if out is not None:
        tell(f"Scenario for a follow-up patch: {out / result.follow_up.FILE}")
        for note in result.follow_up.notes:
            tell(note)


def _print_review(result: "Review") -> None:
    if result.details:
        say(" ".join(result.details))
    if result.goal is not None and len(result.verdict.checks):
        print_part(result.shown_checks().head(_MOST_ROWS), result.FORMATS, len(result.verdict.checks), "conditions")
    print_part(result.shown_decks().head(_MOST_ROWS), result.FORMATS, len(result.decks), "decks")
    for line in result.move_lines():
        say(line)
    if result.outcomes is not None:
        say(result.prediction_answer, "bold")
        print_part(result.shown_outcomes().head(_MOST_ROWS), result.FORMATS, len(result.outcomes), "decks")
    for note in result.remarks:
        say(note, "dim")


def arena(
    data: Annotated[
        list[Path] | None, Argument(metavar="[DATA]...", help="Collect-o-Bot logs, or tables of games.")
    ] = None,
    out: options.Out = None,
    picks: Annotated[Path | None, Option(metavar="FILE", help="A table of pick rates.")] = None,
    card_file: Annotated[Path | None, Option(metavar="FILE", help="HearthstoneJSON, for rarities and classes.")] = None,
    max_change: Annotated[float, Option(help="How far a weight may move; 0.3 is ±30%.")] = 0.3,
    powers: Annotated[bool, Option("--powers", help="Only fit card powers, for constructed scenarios.")] = False,
    mode: Annotated[
        str | None, Option(help="The games to read from logs. Default: arena; with --powers, ranked.")
    ] = None,
    cut_turn: Annotated[int, Option(help="In logs of cards played, the last turn counted.")] = 6,
    synthetic: Annotated[bool, Option("--synthetic", help="Try it on an invented format.")] = False,
    games: Annotated[int | None, Option(help="Games of the invented format. Default: 300,000.")] = None,
    seed: options.Seed = None,
    as_json: options.AsJson = False,
) -> None:
    """Find the draft weights that bring every class nearest to 50%.

    With no data at hand, try `deckflux arena --synthetic --out arena`.
    """
    if powers and (picks or synthetic or games or not data):
        raise InputError("--powers takes game logs, and none of --picks, --synthetic and --games")
    flags = dict(locals(), powers=None)
    result = call("card_powers", flags, max_change=None, synthetic=None) if powers else call("arena", flags)
    present(result, lambda shown: _print_arena(shown, powers), out, as_json)
    if out is not None:
        tell(f"Powers: {out / 'powers.csv'}" if powers else f"Weights: {out / 'tables' / 'weights.csv'}")
        if not powers:
            tell(f"To see class choice respond: deckflux run {out / 'hotfix.toml'}")


def _print_arena(study: "CardPowers", powers: bool) -> None:
    from deckflux.studies.arena.result import CARD_FORMATS, CLASS_FORMATS, SCORE_FORMATS

    if powers:
        print_table(study.table.head(_CARDS_SHOWN), CARD_FORMATS)
    else:
        print_table(study.table[_CLASS_COLUMNS], CLASS_FORMATS)
    print_table(study.scores.rename(columns={"model": "held out"}), SCORE_FORMATS)
    say(study.reliability_text)
    for note in study.remarks:
        say(note, "dim")

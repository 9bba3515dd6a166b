"""`balance`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deckflux.cli import goal_options, options, terminal
from deckflux.core.errors import InputError

if TYPE_CHECKING:
    from deckflux.studies.balance import Balance

LEVERS = "What the patch may change"


def balance(
    scenario: options.OptionalScenarioFile = None,
    max_share: goal_options.MaxShare = None,
    min_win_rate: goal_options.MinWinRate = None,
    max_win_rate: goal_options.MaxWinRate = None,
    min_effective_decks: goal_options.MinEffectiveDecks = None,
    class_parity: goal_options.ClassParity = None,
    target_matchups: goal_options.TargetMatchups = None,
    matchup_tolerance: goal_options.MatchupTolerance = 0.02,
    lever: Annotated[
        list[str] | None,
        typer.Option(
            help="cost, power, strength or ban. Repeatable. By default cost and power if there are lists, and "
            "ban in Magic.",
            rich_help_panel=LEVERS,
        ),
    ] = None,
    lock: Annotated[
        list[str] | None,
        typer.Option(help="A card, deck or setting to leave alone. Repeatable.", rich_help_panel=LEVERS),
    ] = None,
    role: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CARD=ROLE",
            help="State a card's role: core, support or filler. Repeatable.",
            rich_help_panel=LEVERS,
        ),
    ] = None,
    max_changes: Annotated[
        int, typer.Option(help="The most changes that one patch may make.", rich_help_panel=LEVERS)
    ] = 3,
    max_step: Annotated[
        int | None,
        typer.Option(
            help="The largest change. By default 1 mana or stat point on a card, 2 if it costs 5 or more, and 3 "
            "points of win rate, or 25 at a launch.",
            rich_help_panel=LEVERS,
        ),
    ] = None,
    nerfs_only: Annotated[bool, typer.Option("--nerfs-only", help="Buff nothing.", rich_help_panel=LEVERS)] = False,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=VALUES",
            help="A setting of the engine that may change, with its values: 2,3,4 or a range, 2:6. Repeatable. By "
            "default every number, in steps of about a tenth.",
            rich_help_panel=LEVERS,
        ),
    ] = None,
    engine: options.Engine = None,
    engine_games: options.EngineGames = None,
    engine_timeout: options.EngineTimeout = None,
    all_checks: Annotated[
        bool, typer.Option("--all-checks", help="Also check the best patches with agents who play matches. Slow.")
    ] = False,
    out: options.Out = None,
    seed: options.Seed = None,
    settings: options.Settings = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.AsJson = False,
) -> None:
    """Search for the smallest patch that meets a goal after the players have adapted."""
    from deckflux.execution.local import preload

    preload("deckflux.studies.balance", jobs, scheduler)
    from deckflux.sim.scenario import parse_settings
    from deckflux.studies.balance import balance as search
    from deckflux.studies.factors import parse_vary

    if out is None and not as_json and (named := scenario or engine):
        out = Path(f"deckflux-{named.stem}-balance")
    with terminal.progress_bars() as progress:
        result = search(
            scenario,
            out,
            max_share=max_share,
            min_win_rate=min_win_rate,
            max_win_rate=max_win_rate,
            min_effective_decks=min_effective_decks,
            class_parity=class_parity,
            target_matchups=target_matchups,
            matchup_tolerance=matchup_tolerance,
            engine=options.engine(engine, engine_games, engine_timeout),
            vary=parse_vary(vary or ()),
            levers=lever or (),
            lock=lock or (),
            roles=dict(map(_card_and_role, role or ())),
            max_changes=max_changes,
            max_step=max_step,
            nerfs_only=nerfs_only,
            all_checks=all_checks,
            seed=seed,
            settings=parse_settings(settings or ()),
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    terminal.present(result, _print, out, as_json)
    if out is not None:
        terminal.tell(f"Scenario: {out / 'patch.toml'}")


def _card_and_role(option: str) -> tuple[str, str]:
    card, _, role = option.rpartition("=")
    if not card.strip():
        raise InputError(f'write CARD=ROLE, as in "Fireball=core", not {option!r}', place="--role", option="roles")
    return card.strip(), role.strip().lower()


def _print(result: "Balance") -> None:
    terminal.say("\n".join(result.details))
    terminal.print_table(result.shown_patches(), result.FORMATS)
    terminal.say_reading(result)


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=options.DESIGN)(balance)

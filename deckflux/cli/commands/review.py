"""`deckflux review`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deckflux.cli import goal_options
from deckflux.cli.options import DESIGN, AsJson, Data, Format, Out
from deckflux.cli.terminal import present, print_part, say, tell

if TYPE_CHECKING:
    from deckflux.studies.review import Review

_HOLDERS = "Which decks hold the patch's cards"
_MOST_ROWS = 15


def review(
    data: Data,
    event: Annotated[
        str | None, typer.Option(metavar="LABEL", help="A label or date in the calendar. By default, its last patch.")
    ] = None,
    events: Annotated[Path | None, typer.Option(metavar="FILE", help="A calendar, in place of the data's own.")] = None,
    prediction: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The output folder of the what-if that was run beforehand.")
    ] = None,
    candidate: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which candidate shipped. By default, the calendar tells.")
    ] = None,
    max_share: goal_options.MaxShare = None,
    min_win_rate: goal_options.MinWinRate = None,
    max_win_rate: goal_options.MaxWinRate = None,
    min_effective_decks: goal_options.MinEffectiveDecks = None,
    class_parity: goal_options.ClassParity = None,
    target_matchups: goal_options.TargetMatchups = None,
    matchup_tolerance: goal_options.MatchupTolerance = 0.02,
    decks: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Deck lists from before the patch. Repeatable.", rich_help_panel=_HOLDERS),
    ] = None,
    card_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Card data for those lists.", rich_help_panel=_HOLDERS)
    ] = None,
    holders: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Which decks hold each card.", rich_help_panel=_HOLDERS)
    ] = None,
    format: Format = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """After a patch has shipped: did it work, what did it break, and where will the meta end up?"""
    from deckflux.studies.review import review as study

    if out is None and prediction is not None and not as_json:
        out = Path("deckflux-review")
    result = study(
        data,
        event=event,
        events=events,
        prediction=prediction,
        candidate=candidate,
        decks=decks or (),
        card_file=card_file,
        holders=holders,
        max_share=max_share,
        min_win_rate=min_win_rate,
        max_win_rate=max_win_rate,
        min_effective_decks=min_effective_decks,
        class_parity=class_parity,
        target_matchups=target_matchups,
        matchup_tolerance=matchup_tolerance,
        out=out,
        format=format,
    )
    present(result, _print, out, as_json)
    if out is not None:
        tell(f"Scenario for a follow-up patch: {out / result.follow_up.FILE}")
        for note in result.follow_up.notes:
            tell(note)


def _print(result: "Review") -> None:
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


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=DESIGN)(review)

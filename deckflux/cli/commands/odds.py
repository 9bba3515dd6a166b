"""`deckflux odds`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deckflux.cli.options import DESIGN, AsJson, Out, Seed, pairs_or_file
from deckflux.cli.terminal import present, print_table, say
from deckflux.core.errors import InputError

if TYPE_CHECKING:
    from deckflux.studies.odds import Odds

_WANT, _DEAL, _LIST, _DAMAGE = "What you want", "The deal", "From a deck list", "Random damage"
_MAGIC, _POCKET = "With --preset magic", "With --preset pocket"


def _option(flag: str, panel: str, text: str, metavar: str | None = None) -> Any:
    return typer.Option(flag, help=text, metavar=metavar, rich_help_panel=panel)


def odds_command(
    copies: Annotated[
        list[int] | None, _option("--copies", _WANT, "Copies in the deck. Repeat it for a combination.", "K")
    ] = None,
    turn: Annotated[int | None, _option("--turn", _WANT, "By this turn; 0 is the opening hand.", "T")] = None,
    at_least: Annotated[
        list[int] | None, _option("--at-least", _WANT, "Copies needed; may be given for each part. Default: 1.", "N")
    ] = None,
    preset: Annotated[
        str | None,
        _option(
            "--preset",
            _DEAL,
            "hearthstone, magic, pocket or plain. Default: the list's game, else hearthstone.",
            "GAME",
        ),
    ] = None,
    second: Annotated[bool, _option("--second", _DEAL, "Go second: be on the draw.")] = False,
    mulligan: Annotated[bool, _option("--mulligan", _DEAL, "Mulligan for what you want.")] = False,
    extra_draws: Annotated[int, _option("--extra-draws", _DEAL, "Cards drawn besides one a turn.", "N")] = 0,
    chance_draws: Annotated[int, _option("--chance-draws", _DEAL, "Extra draws that may or may not happen.", "N")] = 0,
    chance: Annotated[float, _option("--chance", _DEAL, "The chance of each such draw.", "P")] = 0.5,
    deck_size: Annotated[int | None, _option("--deck-size", _DEAL, "By default, as in the game.", "N")] = None,
    hand: Annotated[int | None, _option("--hand", _DEAL, "Cards in the opening hand, if not as usual.", "N")] = None,
    deck: Annotated[Path | None, _option("--deck", _LIST, "A deck list, or a folder of them.", "PATH")] = None,
    cards: Annotated[
        list[str] | None, _option("--card", _LIST, 'A wanted card, "A|B" for either, or "lands". Repeatable.', "NAME")
    ] = None,
    list_name: Annotated[str | None, _option("--list", _LIST, "Which list, if there are several.", "NAME")] = None,
    keep_cost: Annotated[
        int | None, _option("--keep-cost", _LIST, "Mulligan cards that cost more than this.", "N")
    ] = None,
    card_file: Annotated[
        Path | None, _option("--card-file", _LIST, "Card data: HearthstoneJSON, Scryfall, MTGJSON or a table.", "FILE")
    ] = None,
    card_aliases: Annotated[
        list[str] | None, _option("--card-aliases", _LIST, "Two names of one card. Repeatable, or one file.", "OLD=NEW")
    ] = None,
    lands: Annotated[int | None, _option("--lands", _MAGIC, "Lands in the deck.", "N")] = None,
    land_drops: Annotated[bool, _option("--land-drops", _MAGIC, "Want a land for every turn.")] = False,
    keep_lands: Annotated[
        str, _option("--keep-lands", _MAGIC, "Mulligan hands with fewer or more lands, as in 2,5.", "RANGE")
    ] = "",
    down_to: Annotated[int | None, _option("--down-to", _MAGIC, "Keep any hand of this size. Default: 5.", "N")] = None,
    basics: Annotated[int | None, _option("--basics", _POCKET, "Basic Pokémon in the deck.", "N")] = None,
    is_basic: Annotated[bool, _option("--is-basic", _POCKET, "The first --copies are among the Basics.")] = False,
    basic_cards: Annotated[
        list[str] | None, _option("--basic", _POCKET, "A Basic Pokémon of the list. Repeatable.", "NAME")
    ] = None,
    shots: Annotated[int | None, _option("--shots", _DAMAGE, "Shots of 1 damage.", "N")] = None,
    targets: Annotated[str, _option("--targets", _DAMAGE, "Each target's health, as in 1,30,30.", "HEALTHS")] = "",
    trials: Annotated[int, typer.Option("--trials", metavar="N", help="Simulated games for each chance.")] = 200_000,
    seed: Seed = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Work out the odds of a draw or of random damage.

    Try `deckflux odds --copies 2 --turn 4 --mulligan`. Leave out `--copies` or `--turn` for a table.
    """
    from deckflux.studies.odds import odds

    result = odds(
        copies or (),
        turn,
        preset=preset,
        second=second,
        mulligan=mulligan,
        at_least=at_least or 1,
        deck=deck,
        cards=cards or (),
        list_name=list_name,
        card_file=card_file,
        card_aliases=pairs_or_file(card_aliases, "--card-aliases"),
        keep_cost=keep_cost,
        deck_size=deck_size,
        hand=hand,
        lands=lands,
        land_drops=land_drops,
        keep_lands=_numbers("--keep-lands", keep_lands.replace("-", ","), "2,5"),
        down_to=down_to,
        basics=basics,
        is_basic=is_basic,
        basic_cards=basic_cards or (),
        extra_draws=extra_draws,
        chance_draws=chance_draws,
        chance=chance,
        shots=shots,
        targets=_numbers("--targets", targets, "1,30,30"),
        trials=trials,
        seed=seed or 0,
        out=out,
    )
    present(result, _show, out, as_json)


def _numbers(flag: str, text: str, example: str) -> list[int]:
    try:
        return [int(part) for part in text.replace(",", " ").split()]
    except ValueError:
        raise InputError(f"{flag} takes whole numbers, as in {example}, not {text!r}") from None


def _show(result: "Odds") -> None:
    if result.is_grid:
        for title, column in (("Exact", "exact"), ("Monte Carlo", "monte_carlo")):
            grid = result.grid(column).rename(columns={"outcome": f"{title}, %"})
            print_table(grid, dict.fromkeys(grid.columns[1:], lambda chance: f"{100 * chance:.1f}"))
    else:
        print_table(result.rows, result.FORMATS)
    for line in (*result.remarks, *result.terms):
        say(line)


def register(app: typer.Typer) -> None:
    app.command("odds", rich_help_panel=DESIGN)(odds_command)

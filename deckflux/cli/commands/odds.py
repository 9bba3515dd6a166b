"""`deckflux odds`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from deckflux.cli import options
from deckflux.cli.calling import call, pairs_or_file
from deckflux.cli.options import option
from deckflux.cli.terminal import present, print_table, say
from deckflux.core.errors import InputError

if TYPE_CHECKING:
    from deckflux.studies.odds import Odds

_WANT, _DEAL, _LIST, _DAMAGE = "What you want", "The deal", "From a deck list", "Random damage"
_MAGIC, _POCKET = "With --preset magic", "With --preset pocket"


def odds(
    copies: Annotated[list[int] | None, option(_WANT, "Copies in the deck. Repeat it for a combination.", "K")] = None,
    turn: Annotated[int | None, option(_WANT, "By this turn; 0 is the opening hand.", "T")] = None,
    at_least: Annotated[
        list[int] | None, option(_WANT, "Copies needed; may be given for each part. Default: 1.", "N")
    ] = None,
    preset: Annotated[
        str | None,
        option(_DEAL, "hearthstone, magic, pocket or plain. Default: the list's game, else hearthstone.", "GAME"),
    ] = None,
    second: Annotated[bool, option(_DEAL, "Go second: be on the draw.", flag="--second")] = False,
    mulligan: Annotated[bool, option(_DEAL, "Mulligan for what you want.", flag="--mulligan")] = False,
    extra_draws: Annotated[int, option(_DEAL, "Cards drawn besides one a turn.", "N")] = 0,
    chance_draws: Annotated[int, option(_DEAL, "Extra draws that may or may not happen.", "N")] = 0,
    chance: Annotated[float, option(_DEAL, "The chance of each such draw.", "P")] = 0.5,
    deck_size: Annotated[int | None, option(_DEAL, "By default, as in the game.", "N")] = None,
    hand: Annotated[int | None, option(_DEAL, "Cards in the opening hand, if not as usual.", "N")] = None,
    deck: Annotated[Path | None, option(_LIST, "A deck list, or a folder of them.", "PATH")] = None,
    cards: Annotated[
        list[str] | None,
        option(_LIST, 'A wanted card, "A|B" for either, or "lands". Repeatable.', "NAME", flag="--card"),
    ] = None,
    list_name: Annotated[str | None, option(_LIST, "Which list, if there are several.", "NAME", flag="--list")] = None,
    keep_cost: Annotated[int | None, option(_LIST, "Mulligan cards that cost more than this.", "N")] = None,
    card_file: Annotated[
        Path | None, option(_LIST, "Card data: HearthstoneJSON, Scryfall, MTGJSON or a table.", "FILE")
    ] = None,
    card_aliases: Annotated[
        list[str] | None, option(_LIST, "Two names of one card. Repeatable, or one file.", "OLD=NEW")
    ] = None,
    lands: Annotated[int | None, option(_MAGIC, "Lands in the deck.", "N")] = None,
    land_drops: Annotated[bool, option(_MAGIC, "Want a land for every turn.", flag="--land-drops")] = False,
    keep_lands: Annotated[str, option(_MAGIC, "Mulligan hands with fewer or more lands, as in 2,5.", "RANGE")] = "",
    down_to: Annotated[int | None, option(_MAGIC, "Keep any hand of this size. Default: 5.", "N")] = None,
    basics: Annotated[int | None, option(_POCKET, "Basic Pokémon in the deck.", "N")] = None,
    is_basic: Annotated[bool, option(_POCKET, "The first --copies are among the Basics.", flag="--is-basic")] = False,
    basic_cards: Annotated[
        list[str] | None, option(_POCKET, "A Basic Pokémon of the list. Repeatable.", "NAME", flag="--basic")
    ] = None,
    shots: Annotated[int | None, option(_DAMAGE, "Shots of 1 damage.", "N")] = None,
    targets: Annotated[str, option(_DAMAGE, "Each target's health, as in 1,30,30.", "HEALTHS")] = "",
    trials: Annotated[int, Option(metavar="N", help="Simulated games for each chance.")] = 200_000,
    seed: options.Seed = None,
    out: options.Out = None,
    as_json: options.AsJson = False,
) -> None:
    """Work out the odds of a draw or of random damage.

    Try `deckflux odds --copies 2 --turn 4 --mulligan`. Leave out `--copies` or `--turn` for a table.
    """
    flags = dict(locals(), card_aliases=pairs_or_file(card_aliases, "--card-aliases"))
    flags["keep_lands"] = _numbers("--keep-lands", keep_lands.replace("-", ","), "2,5")
    flags["targets"] = _numbers("--targets", targets, "1,30,30")
    present(call("odds", flags), _print_odds, out, as_json)


def _numbers(flag: str, text: str, example: str) -> list[int]:
    try:
        return [int(part) for part in text.replace(",", " ").split()]
    except ValueError:
        raise InputError(f"{flag} takes whole numbers, as in {example}, not {text!r}") from None


def _print_odds(result: "Odds") -> None:
    if result.is_grid:
        for title, column in (("Exact", "exact"), ("Monte Carlo", "monte_carlo")):
            grid = result.grid(column).rename(columns={"outcome": f"{title}, %"})
            print_table(grid, dict.fromkeys(grid.columns[1:], lambda chance: f"{100 * chance:.1f}"))
    else:
        print_table(result.rows, result.FORMATS)
    for line in (*result.remarks, *result.terms):
        say(line)

"""`deckflux import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deckflux.cli.options import START, AsJson, named_pairs, pairs_or_file
from deckflux.cli.terminal import print_json, print_table, say, warn
from deckflux.reports.numbers import percent

if TYPE_CHECKING:
    from deckflux.studies.importing import Imported

_PERIODS, _ROWS, _MATCHUPS, _DECKS, _FILES = "Periods", "Rows", "Shares and matchups", "Decks", "Reading the files"
_DECKS_SHOWN = 8

SeriesOut = Annotated[Path | None, typer.Option("--out", metavar="DIR", help="Folder for the series.")]
Text = str | None
Texts = list[str] | None


def _option(panel: str | None, metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel=panel)


def _flag(panel: str, name: str, text: str) -> Any:
    return typer.Option(name, help=text, rich_help_panel=panel)


def register(app: typer.Typer) -> None:
    app.command("import", rich_help_panel=START)(import_command)


def import_command(
    context: typer.Context,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files, or folders of them.")],
    out: SeriesOut = None,
    events: Annotated[Text, _option(None, "FILE", "A calendar: date, kind, label.")] = None,
    name: Annotated[Text, _option(None, "TEXT", "What reports call the series.")] = None,
    origin: Annotated[Text, _option(None, "TEXT", "Whom to credit for the data.")] = None,
    period_length: Annotated[Text, _option(_PERIODS, "DAYS", "As in 7d or 2w. A small log gets longer ones.")] = None,
    start: Annotated[Text, _option(_PERIODS, "DATE", "The first period's first day.")] = None,
    end: Annotated[Text, _option(_PERIODS, "DATE", "The last day to read.")] = None,
    keep_partial: Annotated[bool, _flag(_PERIODS, "--keep-partial", "Keep a partly covered end period.")] = False,
    format: Annotated[Text, _option(_ROWS, "NAME", "The game format to read, such as Pauper.")] = None,
    mode: Annotated[Text, _option(_ROWS, "NAME", "A log's game mode, or all. By default, ranked.")] = None,
    ranks: Annotated[Text, _option(_ROWS, "RANGE", "A log's ladder ranks, as in 1-5 or legend-15.")] = None,
    only: Annotated[Texts, _option(_ROWS, "TEST", "Keep only such rows, as in region=Europe. Repeatable.")] = None,
    exclude: Annotated[Texts, _option(_ROWS, "TEST", "Drop such rows, as in 'decks<16'. Repeatable.")] = None,
    exclude_from_shares: Annotated[Texts, _option(_ROWS, "TEST", "Leave such rows out of the shares only.")] = None,
    keep_top_cuts: Annotated[
        bool | None, _flag(_ROWS, "--keep-top-cuts/--drop-top-cuts", "Count events that list only their best.")
    ] = None,
    shares_from: Annotated[
        Text, _option(_MATCHUPS, "WHO", "Whose decks count in the shares: opponents, players, both or matchups.")
    ] = None,
    perspectives: Annotated[
        Text, _option(_MATCHUPS, "HOW", "How A-vs-B and B-vs-A are combined: average, pool or same.")
    ] = None,
    min_games: Annotated[Text, _option(_MATCHUPS, "N", "Keep only decks that have all met N times.")] = None,
    prior_games: Annotated[Text, _option(_MATCHUPS, "N", "Games at 50% added to each matchup. Default: 20.")] = None,
    filler: Annotated[
        Text, _option(_MATCHUPS, "RATE", "A win rate that means not observed, as in 0.5, or none.")
    ] = None,
    aliases: Annotated[Texts, _option(_DECKS, "OLD=NEW", "Rename or merge. Repeatable, or one file.")] = None,
    card_aliases: Annotated[
        Texts, _option(_DECKS, "OLD=NEW", "Two names of one card. Repeatable, or a table or card file.")
    ] = None,
    families: Annotated[
        Text, _option(_DECKS, "FROM", "Decks' classes: a column, a file, first-word, last-word, first-part or none.")
    ] = None,
    min_share: Annotated[Text, _option(_DECKS, "SHARE", "Pool smaller decks into Other, as in 1%.")] = None,
    tail: Annotated[Text, _option(_DECKS, "RULE", "Apply --min-share to the share so-far, or ever.")] = None,
    unclassified: Annotated[Text, _option(_DECKS, "HOW", "For unnamed decks: keep, drop, spread or class.")] = None,
    columns: Annotated[Texts, _option(_FILES, "ROLE=HEADER", "Name a column, as in count=N. Repeatable.")] = None,
    date_order: Annotated[Text, _option(_FILES, "ORDER", "day-first or month-first.")] = None,
    matrix: Annotated[Text, _option(_FILES, "KIND", "What a square table holds: rates or wins.")] = None,
    sheet: Annotated[Text, _option(_FILES, "NAME", "Read only this sheet of a workbook.")] = None,
    encoding: Annotated[Text, _option(_FILES, "NAME", "For files not in Unicode, such as cp1251.")] = None,
    as_json: AsJson = False,
) -> None:
    """Turn logs, tournaments or spreadsheets into a series folder.

    Formats are told apart by content. Without --out nothing is written.
    """
    from deckflux.studies.importing import import_data

    options = {key: value for key, value in context.params.items() if key not in ("paths", "out", "as_json")}
    options["columns"] = named_pairs(columns or [], "--columns", "ROLE=HEADER")
    options["aliases"] = pairs_or_file(aliases, "--aliases")
    options["card_aliases"] = pairs_or_file(card_aliases, "--card-aliases")
    show_import(import_data(paths, out=out, **options), as_json)


def show_import(result: "Imported", as_json: bool) -> None:
    if as_json:
        print_json(result.to_json())
    else:
        say(result.answer, "bold")
        for note in result.remarks:
            say(f"- {note}")
        decks = result.archetypes.head(_DECKS_SHOWN)
        decks = decks if decks["class"].any() else decks.drop(columns="class")
        if len(result.table) == 1:
            decks = decks.drop(columns=["mean_share", "peak_share"]).rename(columns={"last_share": "share"})
        print_table(decks, {column: percent for column in decks.columns if column.endswith("share")})
        for deck, cards in result.typical_lists.head(_DECKS_SHOWN).itertuples(index=False):
            say(f"A typical list of {deck}: {cards}.")
    for warning in result.warnings:
        warn(warning)
    if not as_json and result.folder is None:
        say("Nothing was written: give --out DIR to keep the series.")
    elif not as_json:
        say(f"Wrote {result.folder}. Next: deckflux analyze {result.folder}")

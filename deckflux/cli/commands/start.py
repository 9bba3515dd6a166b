"""The commands to get started with: `init`, `import`, `data` and `app`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from deckflux.cli import options
from deckflux.cli.calling import call, named_pairs, pairs_or_file
from deckflux.cli.options import option
from deckflux.cli.terminal import print_json, print_table, say, tell, warn
from deckflux.core.errors import import_extra
from deckflux.reports.numbers import percent

if TYPE_CHECKING:
    from deckflux.studies.importing import Imported

_PERIODS, _ROWS, _MATCHUPS, _DECKS, _FILES = "Periods", "Rows", "Shares and matchups", "Decks", "Reading the files"
_DECKS_SHOWN = 8
Text = str | None
Texts = list[str] | None
Cache = Annotated[
    Path | None, Option("--cache", metavar="DIR", help="Where downloads are kept. By default, the user's cache.")
]


def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="Where to write them. No file there is replaced.")],
    preset: Annotated[
        str,
        Option(metavar="GAME", help="hearthstone, magic, pocket or plain; or engine, for a game with rules and bots."),
    ] = "hearthstone",
    as_json: options.AsJson = False,
) -> None:
    """Write a commented scenario and sample tables to edit."""
    files = call("init", locals())
    if as_json:
        print_json({"files": files.to_dict("records")})
    else:
        print_table(files)
        flags, file = (["--engine"], "game.py") if preset == "engine" else ([], "scenario.toml")
        tell(f"Next: deckflux run {shlex.join([*flags, (folder / file).as_posix()])}")


def import_(
    data: Annotated[list[Path], Argument(metavar="PATH...", help="Files, or folders of them.")],
    out: Annotated[Path | None, option(None, "Folder for the series.", "DIR")] = None,
    events: Annotated[Text, option(None, "A calendar: date, kind, label.", "FILE")] = None,
    name: Annotated[Text, option(None, "What reports call the series.", "TEXT")] = None,
    origin: Annotated[Text, option(None, "Whom to credit for the data.", "TEXT")] = None,
    period_length: Annotated[Text, option(_PERIODS, "As in 7d or 2w. A small log gets longer ones.", "DAYS")] = None,
    start: Annotated[Text, option(_PERIODS, "The first period's first day.", "DATE")] = None,
    end: Annotated[Text, option(_PERIODS, "The last day to read.", "DATE")] = None,
    keep_partial: Annotated[bool, option(_PERIODS, "Keep a partly covered end period.", flag="--keep-partial")] = False,
    format: Annotated[Text, option(_ROWS, "The game format to read, such as Pauper.", "NAME")] = None,
    mode: Annotated[Text, option(_ROWS, "A log's game mode, or all. By default, ranked.", "NAME")] = None,
    ranks: Annotated[Text, option(_ROWS, "A log's ladder ranks, as in 1-5 or legend-15.", "RANGE")] = None,
    only: Annotated[Texts, option(_ROWS, "Keep only such rows, as in region=Europe. Repeatable.", "TEST")] = None,
    exclude: Annotated[Texts, option(_ROWS, "Drop such rows, as in 'decks<16'. Repeatable.", "TEST")] = None,
    exclude_from_shares: Annotated[Texts, option(_ROWS, "Leave such rows out of the shares only.", "TEST")] = None,
    keep_top_cuts: Annotated[
        bool | None, option(_ROWS, "Count events that list only their best.", flag="--keep-top-cuts/--drop-top-cuts")
    ] = None,
    shares_from: Annotated[
        Text, option(_MATCHUPS, "Whose decks count in the shares: opponents, players, both or matchups.", "WHO")
    ] = None,
    perspectives: Annotated[
        Text, option(_MATCHUPS, "How A-vs-B and B-vs-A are combined: average, pool or same.", "HOW")
    ] = None,
    min_games: Annotated[Text, option(_MATCHUPS, "Keep only decks that have all met N times.", "N")] = None,
    prior_games: Annotated[Text, option(_MATCHUPS, "Games at 50% added to each matchup. Default: 20.", "N")] = None,
    filler: Annotated[
        Text, option(_MATCHUPS, "A win rate that means not observed, as in 0.5, or none.", "RATE")
    ] = None,
    aliases: Annotated[Texts, option(_DECKS, "Rename or merge. Repeatable, or one file.", "OLD=NEW")] = None,
    card_aliases: Annotated[
        Texts, option(_DECKS, "Two names of one card. Repeatable, or a table or card file.", "OLD=NEW")
    ] = None,
    families: Annotated[
        Text, option(_DECKS, "Decks' classes: a column, a file, first-word, last-word, first-part or none.", "FROM")
    ] = None,
    min_share: Annotated[Text, option(_DECKS, "Pool smaller decks into Other, as in 1%.", "SHARE")] = None,
    tail: Annotated[Text, option(_DECKS, "Apply --min-share to the share so-far, or ever.", "RULE")] = None,
    unclassified: Annotated[Text, option(_DECKS, "For unnamed decks: keep, drop, spread or class.", "HOW")] = None,
    columns: Annotated[Texts, option(_FILES, "Name a column, as in count=N. Repeatable.", "ROLE=HEADER")] = None,
    date_order: Annotated[Text, option(_FILES, "day-first or month-first.", "ORDER")] = None,
    matrix: Annotated[Text, option(_FILES, "What a square table holds: rates or wins.", "KIND")] = None,
    sheet: Annotated[Text, option(_FILES, "Read only this sheet of a workbook.", "NAME")] = None,
    encoding: Annotated[Text, option(_FILES, "For files not in Unicode, such as cp1251.", "NAME")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Turn logs, tournaments or spreadsheets into a series folder.

    Formats are told apart by content. Without --out nothing is written.
    """
    flags = dict(locals(), columns=named_pairs(columns or [], "--columns", "ROLE=HEADER"))
    flags["aliases"] = pairs_or_file(aliases, "--aliases")
    flags["card_aliases"] = pairs_or_file(card_aliases, "--card-aliases")
    _print_import(call("import_data", flags), as_json)


def _print_import(result: "Imported", as_json: bool) -> None:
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


def data_list(cache: Cache = None, as_json: options.AsJson = False) -> None:
    """Show the data sets that `data get` knows."""
    from deckflux.studies.datasets import list_data
    from deckflux.studies.result import jsonable

    datasets = jsonable(list_data(cache=cache))
    if as_json:
        print_json({"datasets": datasets})
        return
    for dataset in datasets:
        state = ", downloaded" if dataset["downloaded"] else ""
        say(f"{dataset['name']} ({dataset['megabytes']:g} MB{state})", "bold")
        say(f"  {dataset['description']}.\n  Credit: {dataset['credit']}.")
    say("Get one with: deckflux data get NAME")


def data_get(
    name: Annotated[str, Argument(help="A name from `data list`.")],
    out: Annotated[Path | None, Option(metavar="DIR", help="Folder for the series. By default, NAME.")] = None,
    cache: Cache = None,
    mirror: Annotated[
        str | None, Option(metavar="URL", help="Download from this address in place of GitHub's.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Download a data set, check its checksums, and import it with its calendar of events."""
    result = call("get_data", locals(), out=out or Path(name))
    _print_import(result, as_json)
    if not as_json:
        say(f"The data belongs to its makers; credit {result.series.origin}.")


def app(
    folder: Annotated[Path, Argument(help="Where your data, patches and results are kept.")] = Path("deckflux-app"),
    engine: options.Engine = None,
    host: Annotated[str, Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[
        int | None, Option(min=0, max=65535, help="By default 8501, or a free one if that is taken.")
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Print the address, and open nothing.")] = False,
) -> None:
    """Load data and try patches in your browser."""
    import webbrowser

    from deckflux.app.launcher import LOOPBACK, serve

    def when_ready(address: str) -> None:
        if host not in LOOPBACK:
            warn(f"the page has no login: anyone who can reach {host} can use it.")
        say(f"deckflux is at {address} (Ctrl-C stops it)", "bold")
        tell(f"Your work is kept in {folder}.")
        if not no_browser:
            webbrowser.open(address)

    import_extra("streamlit", "app")
    tell("Starting. The first time takes longer, while the match code is compiled.")
    if engine:
        tell(f"{engine} plays its decks against each other first. Its games are kept for the next time.")
    serve(folder, engine, host, port, when_ready)

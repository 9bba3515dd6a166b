"""From files and folders to one set of observations: each file is offered to the readers, and their findings joined."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from deckflux.core.errors import InputError
from deckflux.core.names import fold, unknown
from deckflux.core.notes import Note, info, warning
from deckflux.core.period_labels import time_key
from deckflux.core.series import SeriesEvent
from deckflux.core.words import listed
from deckflux.io.cleaning.far_dates import far_times, without_far_rows
from deckflux.io.cleaning.repeats import without_shared_rows
from deckflux.io.dates import is_patch_header
from deckflux.io.files import Content, is_hidden, missing_path, read_bytes, short_names, unpack
from deckflux.io.grids import Grid, partitions
from deckflux.io.observations import Observations, period_label, time_kind
from deckflux.io.output import REPORT
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common import reader as kinds
from deckflux.io.readers.common import roles
from deckflux.io.readers.common.account import column_notes
from deckflux.io.readers.common.columns import when_of
from deckflux.io.readers.common.reader import DOCUMENT, NOT_UNDERSTOOD, Kind, Part, Reading, not_understood
from deckflux.io.readers.events import read_calendar, read_events
from deckflux.io.readers.registry import READERS
from deckflux.io.sources import File, Source, warn_of_grids
from deckflux.io.tables import Table
from deckflux.io.text import NotTextError

DAYS_FILE, PLAYER_DAYS_FILE = "days.csv.gz", "player-days.csv.gz"
SETTINGS_FILE = "series.toml"
SERIES_TABLES = ("shares", "matchups", "events", "players")

_SETTINGS = Kind[None]("settings file", "skipped", option="run", advice="a scenario is for `deckflux run`")
_SERIES = Kind[None]("series folder", "skipped")
_COPY = Kind[None]("a copy of another file", "skipped")
_DOCUMENTS = frozenset({".md", ".rst", ".html", ".htm", ".py", ".r", ".ipynb", ".svg", ".log", ".sh", ".yml", ".yaml"})
_DEEPEST_FOLDER = 8  # tournaments are filed by site, year, month and day
_NUMBER = re.compile(r"\d+")
_LONGEST_SHEET = 1000  # rows; a longer table is a log


def gather(
    inputs: Sequence[Path | Grid], options: Preparation, is_stored: bool = False
) -> tuple[Observations, list[SeriesEvent]]:
    """Read files, folders and tables in memory. `is_stored` is for the tables of a folder that deckflux wrote."""
    for role in options.columns:
        if role not in roles.KNOWN_ROLES:
            raise InputError(unknown("column role", role, roles.KNOWN_ROLES), option="columns")
    survey = _Survey(options)
    try:
        parts = [_with_spellings(part, options, is_stored) for part in survey.read(inputs)]
        parts = _without_redundant_years(_without_redundant_patch(parts), options)
        reading, observed = _joined(parts, options, is_stored, [each for each in inputs if isinstance(each, Path)])
        observed.origin = ", ".join(dict.fromkeys(part.origin for part in reading.parts if part.origin))
        observed.notes += reading.notes + reading.row_filter.notes() + survey.notes()
        if not is_stored:
            observed.notes[:0] = column_notes(reading)
        return observed, [event for table in reading.of(kinds.EVENTS) for event in read_events(table)]
    except InputError as error:
        raise survey.explained(error) from None


@dataclass
class _Survey:
    """The parts that the inputs hold, in the order of their files."""

    options: Preparation
    parts: list[Part[Any]] = field(default_factory=list)
    _notes: list[Note] = field(default_factory=list)
    _cautioned: list[Grid] = field(default_factory=list)
    _digests: set[bytes] = field(default_factory=set)

    def read(self, inputs: Sequence[Path | Grid]) -> list[Part[Any]]:
        """The parts of all inputs, once the readers have settled those whose meaning depends on others."""
        for each in inputs:
            if isinstance(each, Path):
                self._add(each)
            elif not len(each.cells):
                raise InputError("the table is empty", each.name)
            else:
                self._keep([part for _, part in self._offer(each)], required=True)
        for reader in READERS:
            if reader.join is not None:
                self.parts = reader.join(self.parts, self.options, self._notes)
        if not any(part.kind.use == "data" for part in self.parts):
            raise self._nothing_found(inputs[0] if isinstance(inputs[0], Path) else inputs[0].name)
        # Named as a file that was read, but for its numbers, it is a part of the same data.
        read = {_NUMBER.sub("0", part.file) for part in self.parts if part.kind.use == "data"}
        for error in _errors_in(self.parts):
            if Path(str(error.file)).is_file() and _NUMBER.sub("0", str(error.file)) in read:
                raise error
        return self.parts

    def _add(self, path: Path, *, required: bool = True) -> None:
        if not path.exists():
            raise missing_path(path)
        if path.is_dir():
            read_apart = {Path(file).resolve() for file in self.options.files.values()}
            if (path / "shares.csv").exists():  # a series folder that has lost its settings
                read_apart |= {(path / name).resolve() for name in (DAYS_FILE, PLAYER_DAYS_FILE)}
            for file in self._walk(path):
                if file.resolve() not in read_apart:
                    self._add(file, required=file.parent == path and fold(file.stem) in SERIES_TABLES)
        elif path.suffix.casefold() == ".toml":
            self.parts.append(Part(_SETTINGS, None, str(path)))
        elif _is_document(path, required):
            self.parts.append(Part(DOCUMENT, None, str(path)))
        else:
            for content in unpack(path):
                self._add_content(content, required and content.name == str(path))

    def _keep(self, parts: list[Part[Any]], required: bool) -> None:
        """A table that is not understood is an error in a `required` source, and a warning in one found in a folder."""
        if required and _errors_in(parts) and all(part.kind in (NOT_UNDERSTOOD, DOCUMENT) for part in parts):
            raise _errors_in(parts)[0]
        self.parts += parts

    def explained(self, error: InputError) -> InputError:
        """The error, with the caution of the grid that it is in, which may be its real cause."""
        for grid in self._cautioned:
            if grid.caution and str(error.file) in (grid.name, grid.file):
                finding = f"{error.finding}. Here {grid.caution.finding.removesuffix('.')}"
                return error.at(error.file, error.place, finding)
        return error

    def notes(self) -> list[Note]:
        """What was skipped, and what had to be assumed about whole files."""
        notes = list(self._notes)
        for kind in dict.fromkeys(part.kind for part in self.parts if part.kind.use == "skipped"):
            notes.append(info("skipped_files", f"Skipped {short_names(self._files(kind))} ({kind.name})."))
        for error in _errors_in(self.parts):
            found = f"Skipped {short_names([str(error.file)])}: {error.finding}."
            advice = error.advice and f"{error.advice[0].upper()}{error.advice[1:]}."
            notes.append(warning("unread_file", found, option=error.option, value=error.value, advice=advice))
        warn_of_grids(self._cautioned, notes)
        return notes

    def _nothing_found(self, first: Path | str) -> InputError:
        """The error for inputs that hold no shares, matchups or games."""
        if series := self._files(_SERIES):
            return InputError(f"this is not a series, but it holds some; name one: {listed(series, 6, 'or')}", first)
        if errors := _errors_in(self.parts):
            return errors[0]
        cause = "there are no shares, matchups or games here"
        advised = [part for part in self.parts if part.kind.remark or part.kind.advice]
        if not advised:
            return InputError(cause, first, code="no_data")
        part = min(advised, key=lambda part: (part.kind is DOCUMENT, part.kind.use != "skipped"))
        kind = part.kind
        cause += f". This is a {kind.name}" + (f": {kind.remark}" if kind.remark else "")
        return InputError(cause, part.file, code="no_data", option=kind.option, advice=kind.advice)

    def _files(self, kind: Kind[Any]) -> list[str]:
        return [part.file for part in self.parts if part.kind is kind]

    def _walk(self, folder: Path, depth: int = 0) -> Iterator[Path]:
        for entry in sorted(folder.iterdir()):
            if is_hidden(entry.name):
                continue
            if entry.is_file():
                yield entry
            elif (entry / SETTINGS_FILE).is_file():
                self.parts.append(Part(_SERIES, None, str(entry)))
            elif (
                entry.is_dir()
                and depth < _DEEPEST_FOLDER
                and not any(map(Path.is_file, (entry / REPORT, folder / REPORT)))
            ):
                yield from self._walk(entry, depth + 1)

    def _add_content(self, content: Content, required: bool) -> None:
        digest = hashlib.sha1(content.data, usedforsecurity=False).digest()
        if content.is_parquet:  # its folders may hold columns
            digest += repr(partitions(content.name)).encode()
        named_digest = digest + Path(content.name).name.encode()
        if self._digests & {digest, named_digest}:
            self.parts.append(Part(_COPY, None, content.name))
            return
        encoding_notes: list[Note] = []
        file = File(content, self.options.code_page, encoding_notes)
        try:
            found = list(self._offer(file))
        except NotTextError as error:
            found = [(file, not_understood(error))]
        parts = [part for _, part in found]
        self._keep(parts, required)
        if any(part.kind.use != "skipped" for part in parts):
            self._notes += encoding_notes
        # Equal sheets under other names may be different weeks.
        is_sheet = any(isinstance(source, Grid) and len(source.cells) <= _LONGEST_SHEET for source, _ in found)
        self._digests.add(named_digest if content.is_workbook or is_sheet or _errors_in(parts) else digest)

    def _offer(self, source: Source) -> Iterator[tuple[Source, Part[Any]]]:
        """The parts that the first reader to recognise `source` finds, each with the innermost source that held it."""
        if isinstance(source, Grid) and source.caution:
            self._cautioned.append(source)
        for reader in READERS:
            if isinstance(source, reader.takes) and (found := reader.read(source, self.options)) is not None:
                for each in found:
                    if isinstance(each, Part):
                        yield source, each
                    else:
                        yield from self._offer(each)
                return


def _is_document(path: Path, is_named: bool) -> bool:
    """Whether a file is prose or code. Markdown is data if the user named the file, and it holds a table."""
    if fold(path.stem) in ("readme", "license", "licence"):
        return True
    if is_named and path.suffix.casefold() == ".md":
        return not re.search(rb"\| *:?--|--:? *\|", read_bytes(path).replace(b"\0", b""))
    return path.suffix.casefold() in _DOCUMENTS


def _errors_in(parts: Sequence[Part[Any]]) -> list[InputError]:
    return [part.item for part in parts if part.kind is NOT_UNDERSTOOD]


def _with_spellings(part: Part[Any], options: Preparation, is_stored: bool) -> Part[Any]:
    """Tell a table what is known of how its dates and numbers are spelled."""
    if not isinstance(table := part.item, Table):
        return part
    grid = replace(table.grid, decimal=table.grid.decimal or ".") if is_stored else table.grid
    return replace(part, item=replace(table, grid=grid, date_order=options.date_order))


def _joined(
    parts: list[Part[Any]], options: Preparation, is_stored: bool, paths: Sequence[Path]
) -> tuple[Reading, Observations]:
    """What the parts say together, without the rows that files share and those with a stray date."""
    notes: list[Note] = []
    parts = parts if is_stored else without_shared_rows(parts, notes)
    reading = Reading(options, [*parts], is_stored, [*notes])
    observed = _observed(reading)
    if not is_stored and (far := far_times(observed, options)) is not None:
        reading = Reading(options, without_far_rows(parts, far, observed.source, notes), is_stored, notes)
        del observed  # which would keep a second copy of a long log
        observed = _observed(reading)
    _refuse_mixtures(reading, paths)
    return reading, observed


def _observed(reading: Reading) -> Observations:
    """What the readers make of their parts, as one: the first shares, the only matchups, and spells with records."""
    observed: list[Observations] = []
    for reader in sorted(READERS, key=lambda reader: reader.precedence):
        needs_shares = all(each.shares is None for each in observed)
        if reader.observe is not None and (each := reader.observe(reading, needs_shares)) is not None:
            observed.append(each)
    shares, matchups, spells, lists = (
        [each for each in observed if getattr(each, table) is not None] or observed[:1]
        for table in ("shares", "matchups", "spells", "lists")
    )
    if len(matchups) > 1:
        sources = " and ".join(each.source for each in matchups)
        raise InputError(f"{sources} give matchups in different forms; import one of them at a time")
    players = max(spells, key=lambda each: each.spells is not None and each.spells["wins"].notna().any())
    is_apart = matchups[0].matchups is not None and matchups[0] is not shares[0]
    return replace(
        shares[0],
        source=shares[0].source + (f" and {matchups[0].source}" if is_apart else ""),
        matchups=matchups[0].matchups,
        perspectives=matchups[0].perspectives,
        aliases=matchups[0].aliases,
        overlapping=matchups[0].overlapping or shares[0].overlapping,
        spells=players.spells,
        spells_are_games=players.spells_are_games,
        lists=lists[0].lists,
        entry_classes=lists[0].entry_classes,
        is_raw=not reading.is_stored,
        classes={deck: family for each in observed[::-1] for deck, family in each.classes.items() if family},
        notes=[note for each in observed for note in each.notes],
    )


def _refuse_mixtures(reading: Reading, paths: Sequence[Path]) -> None:
    """Raise if subfolders of one folder cover the same days, as those of different formats or games would."""
    for kind in (kinds.MATCHES, kinds.ENTRIES, kinds.SHARES):
        # Logs with ids may overlap, as their repeats are known.
        tables = [table for table in reading.of(kind) if "period" in table and "id" not in table and len(table)]
        if len(paths) != 1 or len({Path(table.grid.file).parent for table in tables}) < 2:
            continue
        times: dict[Path, list[Any]] = {}
        for table in tables:
            span = [time_key(period_label(end) or 0) for end in when_of(table).agg(["min", "max"])]
            times.setdefault(Path(table.grid.file).parent, []).extend(span)
        ends = sorted((min(days), max(days), folder) for folder, days in times.items())
        for (_, last, folder), (first, _, other) in pairwise(ends):
            if first < last:
                cause = f"{folder} and {other} cover the same days, so they seem to be different series"
                raise InputError(f"{cause}; name one of them, or name both to join them", paths[0])


# Columns of time that are redundant, which can be told only from all the tables together.


_WEEK_OR_MONTH_NUMBER = re.compile(r"(?i)(?:(?:week|wk|w|month|q|quarter)\W*)?(\d\d?)(?:\.0)?")
_YEAR_AND_NUMBER = re.compile(r"((?:19|20)\d\d)(\d\d)")
_LONGEST_BREAK = 4  # in numbers that run on into a new year


def _without_redundant_patch(parts: list[Part[Any]]) -> list[Part[Any]]:
    """Drop a column with one patch in every row, if other tables go by dates or weeks."""
    tables = [part.item for part in parts if part.kind.use == "data" and isinstance(part.item, Table)]
    timed = [table for table in tables if "period" in table]
    patched = [table for table in timed if is_patch_header(table.header("period")) and "period" not in table.named]
    patches = {text for table in patched for text in table.text("period").cat.categories}
    others = [table for table in timed if table not in patched]
    if not patched or not others or len(patches) > 1 or any(time_kind(when_of(each)) == "patches" for each in others):
        return parts
    ids = set(map(id, patched))
    return [replace(part, item=part.item.without_roles("period")) if id(part.item) in ids else part for part in parts]


def _without_redundant_years(parts: list[Part[Any]], options: Preparation) -> list[Part[Any]]:
    """Keep weeks as numbers if these run on from year to year, and nothing else has dates."""
    tables = [part.item for part in parts if isinstance(part.item, Table) and part.kind is not kinds.TOURNAMENTS]
    numbered: set[tuple[str, int]] = set()
    for table in tables:
        if (found := _years_and_numbers(table)) is None:
            return parts
        numbered |= found
    steps = [two[1] - one[1] for one, two in pairwise(sorted(numbered)) if one[0] != two[0]]
    if not numbered or not all(0 < step <= _LONGEST_BREAK for step in steps) or _asks_for_dates(options):
        return parts
    return [replace(part, item=_as_numbers(part.item)) if isinstance(part.item, Table) else part for part in parts]


def _years_and_numbers(table: Table) -> set[tuple[str, int]] | None:
    """The table's pairs of year and week or month; None if it has dates or patches."""
    role = "period" if "period" in table else "date"
    if role not in table:
        return set()
    if len(table) and (first := table.cells[table.roles[role]].iloc[0]) and not _is_period_number(first):
        return None  # at once, since a log may be long
    texts = [text for text in table.text(role).cat.categories if text]
    if "month" in table or not all(map(_is_period_number, texts)):
        return None
    if "year" not in table:
        return {(both[1], int(both[2])) for text in texts if (both := _YEAR_AND_NUMBER.fullmatch(text))}
    rows = table.cells[[table.roles["year"], table.roles[role]]].drop_duplicates().to_numpy(object)
    found = [(year.removesuffix(".0"), _WEEK_OR_MONTH_NUMBER.fullmatch(text)) for year, text in rows]
    pairs = {(year, int(number[1])) for year, number in found if number}
    return None if any(not year for year, _ in pairs) else pairs


def _is_period_number(text: str) -> bool:
    return bool(_WEEK_OR_MONTH_NUMBER.fullmatch(text) or _YEAR_AND_NUMBER.fullmatch(text))


def _asks_for_dates(options: Preparation) -> bool:
    if any(bound and not _is_period_number(bound) for bound in (options.start, options.end)):
        return True
    return options.events is not None and any(event.date for event in read_calendar(Path(options.events), options, []))


def _as_numbers(table: Table) -> Table:
    return replace(table.without_roles("year"), keeps_numbers="year" not in table and bool(_years_and_numbers(table)))

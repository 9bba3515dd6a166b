"""Tell what an upload holds, and make a data set of it: of data, or of a scenario with the files that it names."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path, PurePosixPath
from string import ascii_uppercase
from typing import Any

from deckflux import scenarios
from deckflux.app.model.edits import with_lettered_patch
from deckflux.app.model.folder import AppFolder
from deckflux.app.model.reading import OF_A_SERIES, refusal_of
from deckflux.app.model.uploads import (
    Upload,
    files_under,
    hiding_folders,
    safe_name,
    unused_name,
    with_unique_names,
    write_under,
    zip_of,
)
from deckflux.app.model.work import ATTACHED, Change, DataSet, Files, Forms, ProposedPatch, Role
from deckflux.core.errors import InputError
from deckflux.core.words import listed
from deckflux.engines import UserEngine, play_scenario
from deckflux.execution import Compute
from deckflux.io.decklists.read import read_deck_lists
from deckflux.io.files import plain_name, unpack
from deckflux.io.load import load
from deckflux.io.survey import SETTINGS_FILE
from deckflux.io.text import parse_toml
from deckflux.sim.scenario import Scenario
from deckflux.sim.scenario.schema import with_paths

DEMO = "demo"

_SHARED = "shared"
_TABLES = ("meta", "behaviour", "rules", "patches", "bans", "uncertainty")
_ROLES: dict[str, Role] = {"meta.decks": "lists", "meta.card_file": "card_files"}
_CARD_JSON = re.compile(rb'"(dbfId|cardClass|type_line|oracle_id|manaValue|baseSetSize)"\s*:')
_NOT_DATA = re.compile(rf"^{ATTACHED}/|\.(html|toml|md|py)$")
_JSON_HEAD, _LARGEST_LISTS = 20_000, 2_000_000  # bytes
_DECK_SIZES = (20, 30, 40, 60, 100)


def demo_data_set(folder: AppFolder) -> DataSet:
    source = scenarios.FOLDER / "demo-meta"
    files, lists = files_under(source / "series"), [("decks.csv", (source / "decks.csv").read_bytes())]
    return DataSet(id=DEMO, name=_name_of(files), files=folder.keep(files), lists=folder.keep(lists))


def engine_data_set(engine: UserEngine, folder: AppFolder) -> DataSet:
    """The matchups that the engine's games give, as a launch."""
    table = play_scenario(None, engine, Compute()).table[["archetype", "opponent", "win_rate", "games"]]
    files = folder.keep([("engine matchups.csv", table.to_csv(index=False).encode())])
    return DataSet(id=f"engine {engine.name}", name=PurePosixPath(engine.name).stem, files=files)


def data_set_of(data_set_id: str, uploads: Sequence[Upload], folder: AppFolder) -> DataSet:
    """Store the uploads in the folder. If one is a scenario, its keys become the settings and the patches."""
    with folder.scratch() as scratch, hiding_folders(scratch):
        unpacked = _unzipped(uploads, scratch)
        found = [name for name, content in unpacked.items() if _is_scenario(name, content)]
        if len(found) > 1:
            raise InputError(f"{found[0]} and {found[1]} are both scenarios; open one at a time")
        if found:
            (file,) = write_under([(found[0], unpacked.pop(found[0]))], scratch)
            return _opened(data_set_id, Scenario.load(file), _ScenarioFiles(found[0], unpacked), folder)
    kept = sorted_files(list(unpacked.items()), folder)
    stems = listed([file.stem for file in kept.files or kept.lists or kept.card_files], 2)
    return DataSet(id=data_set_id, name=_name_of(unpacked.items()) or stems, **dict(kept))


def sorted_files(uploads: Sequence[Upload], folder: AppFolder, usual: Role = "files") -> Files:
    """Store the uploads as data, deck lists or card data. One that does not show which it is has the `usual` role."""
    found: defaultdict[Role, list[Upload]] = defaultdict(list)
    with folder.scratch() as scratch, hiding_folders(scratch):
        unpacked = list(_unzipped(uploads, scratch).items())
        if scenario := next((name for name, content in unpacked if _is_scenario(name, content)), None):
            raise InputError("a scenario is a data set of its own, so open it under “New data”", scenario)
        series = next((name.removesuffix(SETTINGS_FILE) for name, _ in unpacked if _is_settings(name)), None)
        for name, content in unpacked:
            if series is not None and name.removeprefix(series) in OF_A_SERIES:
                found["files"].append((name.removeprefix(series), content))
                continue
            parts = _members((name, content), scratch)
            roles = {part: _roles_of(part, scratch, usual, len(unpacked) + len(parts) > 2) for part in parts}
            for role in dict.fromkeys(role for each in roles.values() for role in each):
                held = [part for part in parts if role in roles[part]]
                found[role].append((name, content if len(held) == len(parts) else zip_of(held)))
        if usual == "files" and found["files"] and found["lists"] and _belong_to_entries(found, scratch / "together"):
            found["files"] = list(dict.fromkeys([*found["files"], *found.pop("lists")]))
    if len(cards := found["card_files"]) > 1:
        raise InputError(f"{cards[0][0]} and {cards[1][0]} are both card data; give one")
    return Files(**{role: folder.keep(files) for role, files in found.items()})


def _roles_of(upload: Upload, scratch: Path, usual: Role, has_company: bool) -> list[Role]:
    """A workbook can have two, with data on one sheet and lists on another."""
    name, content = upload
    suffix = PurePosixPath(plain_name(name)).suffix.casefold()
    if suffix in (".json", ".jsonl"):  # which is too slow to read twice
        return ["card_files" if _CARD_JSON.search(content[:_JSON_HEAD]) else usual]
    if usual == "card_files" or len(content) > _LARGEST_LISTS:
        return [usual]
    (path,) = write_under([upload], scratch / "parts")
    if (refusal := refusal_of(path)) and refusal.code == "no_data" and refusal.option in _ROLES:
        return [_ROLES[refusal.option]]
    if usual == "files" and suffix not in (".csv", ".tsv", ".parquet"):  # which may be the lists of a table of entries
        with suppress(InputError):
            lists = read_deck_lists([path], notes=[])
            if suffix == ".xlsx" and not refusal:
                return ["files", "lists"]
            # Lines such as "4 Name" can also be a tally of decks, but few tallies add up to a deck.
            if refusal or (has_company and all(len(deck.cards) in _DECK_SIZES for deck in lists)):
                return ["lists"]
    return [usual]


def _belong_to_entries(found: Mapping[Role, list[Upload]], folder: Path) -> bool:
    """Whether the lists are those that the data's entries name by id. Only reading them together shows that."""
    paths = write_under(with_unique_names([*found["files"], *found["lists"]]), folder)
    try:
        series = load(paths)
    except InputError as error:
        alone = refusal_of(paths[: len(found["files"])])
        return alone is not None and alone.finding != error.finding and alone.code != "no_data"
    return series.lists is not None and all(note.code != "skipped_files" for note in series.notes)


def _is_settings(name: str) -> bool:
    return PurePosixPath(name).name == SETTINGS_FILE


def _name_of(files: Iterable[Upload]) -> str:
    """The name in a series folder's settings; empty for other files."""
    settings = next((content for name, content in files if _is_settings(name)), b"")
    with suppress(ValueError):
        return str(parse_toml(settings.decode("utf-8-sig")).get("name", ""))
    return ""


def _unzipped(uploads: Sequence[Upload], scratch: Path) -> dict[str, bytes]:
    """The uploads, with any zip that holds a TOML file unpacked. A zip's bytes show its members' names."""
    parts = (_members(upload, scratch) if b".toml" in upload[1] else [upload] for upload in uploads)
    return dict(with_unique_names(chain.from_iterable(parts)))


def _members(upload: Upload, scratch: Path) -> list[Upload]:
    """The files in a zip, or else the upload itself."""
    if not upload[0].casefold().endswith(".zip"):
        return [upload]
    (archive,) = write_under([upload], scratch)
    return [(member.name.removeprefix(f"{archive}/"), member.data) for member in unpack(archive)] or [upload]


def _is_scenario(name: str, content: bytes) -> bool:
    is_toml = name.casefold().endswith(".toml") and not _is_settings(name)
    return is_toml and (b"[meta" in content or b"meta." in content or b"\nmeta" in content or "scenario" in name)


class _ScenarioFiles:
    """The files that came with a scenario. A browser drops their folders, so they are also found by name alone."""

    def __init__(self, scenario: str, files: Mapping[str, bytes]) -> None:
        self._scenario, self._files = scenario, dict(files)
        self._unclaimed = dict(files)

    def under(self, written: str) -> list[Upload]:
        """The file that a path names, or the files of the folder; each under its name within that."""
        path = PurePosixPath(posixpath.normpath(PurePosixPath(self._scenario).parent / written.replace("\\", "/")))
        names = [PurePosixPath(name) for name in self._files]
        found = {name: name.relative_to(path) for name in names if path in name.parents}
        if path in names or not found:
            alike = [path] if path in names else [name for name in names if name.name == path.name]
            found = {name: PurePosixPath(name.name) for name in alike[:1]}
        if not found:
            inside = ((name, parent) for name in names for parent in name.parents if parent.name == path.name)
            found = {name: name.relative_to(parent) for name, parent in inside}
        for name in found:
            self._unclaimed.pop(str(name), None)
        return [(str(inner), self._files[str(name)]) for name, inner in found.items()]

    def loose(self, of_series: bool) -> list[Upload]:
        """Claim the files that no path has named: all of them, or only those named like a series' files."""
        names = [name for name in self._unclaimed if not of_series or name in OF_A_SERIES]
        return [(name, self._unclaimed.pop(name)) for name in names]

    def missing(self, written: str) -> InputError:
        cause = f"it needs {written!r}, which did not come with it; give its files at the same time, or a zip of all"
        return InputError(cause, self._scenario)


def _opened(data_set_id: str, scenario: Scenario, beside: _ScenarioFiles, folder: AppFolder) -> DataSet:
    """The data set for a scenario. It may read only the files that came with it."""

    attachments: dict[str, bytes] = {}
    names: dict[str, str] = {}

    def attached(written: str) -> str:
        if found := beside.under(written):
            name = names.setdefault(written, unused_name(safe_name(written), names.values()))
            is_file = [inner for inner, _ in found] == [PurePosixPath(written).name]
            attachments.update((name if is_file else f"{name}/{inner}", content) for inner, content in found)
            return f"{ATTACHED}/{name}"
        if PurePosixPath(written).suffix:
            raise beside.missing(written)
        return written  # a rule or a column, where a key takes either

    keys = scenario.to_dict()
    meta = keys["meta"]
    named = {key: meta.pop(key, []) for key in ("data", "decks")}
    named["card_file"] = [meta.pop("card_file")] if "card_file" in meta else []
    keys = with_paths(keys, attached)
    files = _named_files(named, beside)
    meta, shared = keys["meta"], keys.pop("events", [])
    candidates = keys.pop("candidates", [])
    options = meta.pop("prepare", {})
    data = DataSet(
        id=data_set_id,
        name=options.pop("name", "") or _name_of(files["data"]) or scenario.name,
        files=folder.keep(files["data"]),
        options=options,
        lists=folder.keep(files["decks"]),
        card_files=folder.keep(files["card_file"][:1]),
        attachments=folder.keep(attachments.items()),
        pairings=meta.pop("aliases", {}),
    )
    # Other files are checked like a later upload, but for a report and what an earlier change had attached.
    if extra := [file for file in beside.loose(of_series=False) if not _NOT_DATA.search(file[0])]:
        data = data.replace(forms=Forms(upload=sorted_files(extra, folder)))
    settings = dict(_dotted(keys))
    if scenario.name == f"What-if on {data.name}" or len(candidates) < 2:
        del settings["name"]
    data = data.replace(settings=settings)
    for number, candidate in enumerate(candidates):
        data = _with_candidate(data, _patch_of(str(number), candidate.get("events", [])), candidate)
    if shared:
        data = with_lettered_patch(data, _patch_of(_SHARED, shared).replace(name="" if candidates else scenario.name))
        return data.replace(shared=_SHARED)
    return data


def _patch_of(patch_id: str, events: Sequence[dict[str, Any]]) -> ProposedPatch:
    changes = tuple(Change(id=f"{patch_id}.{place}", keys=event) for place, event in enumerate(events))
    return ProposedPatch(id=patch_id, letter="", changes=changes)


def _named_files(named: Mapping[str, Sequence[str]], beside: _ScenarioFiles) -> dict[str, list[Upload]]:
    """The files for each key's paths. Files that no path names stand in for a folder that is missing."""
    found = {(key, path): beside.under(path) for key, paths in named.items() for path in paths}
    missing = [place for place, files in found.items() if not files]
    for place in missing:
        if not PurePosixPath(place[1]).suffix:
            found[place] = beside.loose(of_series=place != missing[-1])
        if not found[place]:
            raise beside.missing(place[1])
    return {key: [file for path in paths for file in found[key, path]] for key, paths in named.items()}


def _dotted(keys: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in keys.items():
        if key in _TABLES:
            yield from ((f"{key}.{inner}", item) for inner, item in value.items())
        elif key != "format":
            yield key, value


def _with_candidate(data: DataSet, patch: ProposedPatch, candidate: Mapping[str, Any]) -> DataSet:
    """Add an opened candidate. If its name is one that the page made up, it gets its letter back and no name."""
    patch, letter = patch.replace(focus=candidate.get("focus", ())), candidate["name"][0]
    if letter in ascii_uppercase[data.letters_used :] and patch.replace(letter=letter).title == candidate["name"]:
        return with_lettered_patch(data.replace(letters_used=ascii_uppercase.index(letter)), patch)
    return with_lettered_patch(data, patch.replace(name=candidate["name"]))

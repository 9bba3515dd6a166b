"""Make a data set of an upload: data, or a saved scenario with the files that it names."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from string import ascii_uppercase
from typing import Any

from deckflux import scenarios
from deckflux.app.model.edits import with_lettered_patch
from deckflux.app.model.folder import AppFolder
from deckflux.app.model.reading import ATTACHED
from deckflux.app.model.uploads import Upload, files_under, hiding_folders, safe_name
from deckflux.app.model.work import Change, DataSet, ProposedPatch
from deckflux.core.errors import InputError
from deckflux.io.files import unpack
from deckflux.io.survey import SERIES_TABLES, SETTINGS_FILE
from deckflux.io.text import parse_toml
from deckflux.sim.scenario import Scenario
from deckflux.sim.scenario.schema import with_paths

DEMO = "demo"

_SHARED = "shared"
_TABLES = ("meta", "behaviour", "rules", "patches", "bans", "uncertainty")
_SERIES_FILES = (*SERIES_TABLES, "series", "entries", "lists", "days", "player-days")


def demo_data_set(folder: AppFolder) -> DataSet:
    source = scenarios.FOLDER / "demo-meta"
    files, lists = files_under(source / "series"), [("decks.csv", (source / "decks.csv").read_bytes())]
    return DataSet(id=DEMO, name=_name_of(files), files=folder.keep(files), lists=folder.keep(lists))


def data_set_of(data_set_id: str, uploads: Sequence[Upload], folder: AppFolder) -> DataSet:
    """Store the uploads in the folder. If one is a scenario, its keys become the settings and the patches."""
    with folder.scratch() as scratch, hiding_folders(scratch):
        unpacked = dict(_unzipped(uploads, scratch))
        found = [name for name, content in unpacked.items() if _is_scenario(name, content)]
        if len(found) > 1:
            raise InputError(f"{found[0]} and {found[1]} are both scenarios; open one at a time")
        if found:
            (file := scratch / safe_name(found[0])).write_bytes(unpacked.pop(found[0]))
            return _opened(data_set_id, Scenario.load(file), _ScenarioFiles(found[0], unpacked), folder)
    settings = [name for name in unpacked if PurePosixPath(name).name == SETTINGS_FILE]
    if len(settings) == len(uploads) == 1:  # a zipped series folder
        uploads = _ScenarioFiles(settings[0], unpacked).under(".")
    files = folder.keep(uploads)
    name = _name_of(uploads) or (files[0].stem if len(files) == 1 else "my data")
    return DataSet(id=data_set_id, name=name, files=files)


def _name_of(files: Iterable[Upload]) -> str:
    """The name in a series folder's settings; empty for other files."""
    with suppress(ValueError):
        return str(parse_toml(dict(files).get(SETTINGS_FILE, b"").decode("utf-8-sig")).get("name", ""))
    return ""


def _unzipped(uploads: Sequence[Upload], scratch: Path) -> Iterator[Upload]:
    """The uploads, with any zip that holds a TOML file unpacked. A zip's bytes show its members' names."""
    for name, content in uploads:
        if name.casefold().endswith(".zip") and b".toml" in content:
            (archive := scratch / safe_name(name)).write_bytes(content)
            for member in unpack(archive):
                yield member.name.removeprefix(f"{archive}/"), member.data
        else:
            yield name, content


def _is_scenario(name: str, content: bytes) -> bool:
    is_toml = name.casefold().endswith(".toml") and PurePosixPath(name).name != SETTINGS_FILE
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
        names = [name for name in self._unclaimed if not of_series or name.partition(".")[0] in _SERIES_FILES]
        return [(name, self._unclaimed.pop(name)) for name in names]

    def missing(self, written: str) -> InputError:
        cause = f"it needs {written!r}, which did not come with it; give its files at the same time, or a zip of all"
        return InputError(cause, self._scenario)


def _opened(data_set_id: str, scenario: Scenario, beside: _ScenarioFiles, folder: AppFolder) -> DataSet:
    """The data set for a scenario. It may read only the files that came with it."""

    attachments: dict[str, Upload] = {}

    def attached(written: str) -> str:
        if found := beside.under(written):
            number = len(attachments) + 1
            name = attachments.setdefault(written, (f"{number} {safe_name(found[0][0])}", found[0][1]))[0]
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
        attachments=folder.keep(attachments.values()),
        pairings=meta.pop("aliases", {}),
    )
    settings = dict(_dotted(keys))
    if scenario.name == f"What-if on {data.name}" or len(candidates) < 2:
        del settings["name"]
    if shared and candidates:  # on the page it is on by default
        settings["events_in_baseline"] = scenario.events_in_baseline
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

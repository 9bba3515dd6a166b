"""`data`: public data sets, downloaded from their pinned origins and imported."""

import logging
import os
import tempfile
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any

import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.names import fold, unknown
from deckflux.io.csv_text import write_csv
from deckflux.io.files import StrPath
from deckflux.io.folder import SERIES_FILES
from deckflux.io.output import check_output_folder
from deckflux.io.readers.events import join_names
from deckflux.studies.importing import Imported, import_data

ORIGIN = "https://raw.githubusercontent.com"
CACHE_VARIABLE = "DECKFLUX_DATA_CACHE"

_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class RemoteFile:
    address: str  # below the origin or a mirror
    name: str  # in the cache
    size: int
    sha256: str


@dataclass(frozen=True)
class Dataset:
    """An entry of datasets.toml. `events` are the rows of its calendar, and `options` those of its import."""

    description: str
    credit: str
    files: tuple[RemoteFile, ...]
    events: list[dict[str, Any]]
    options: dict[str, Any] = field(default_factory=dict)


def catalogue() -> dict[str, Dataset]:
    datasets = {}
    for name, entry in tomllib.loads(files("deckflux.studies").joinpath("datasets.toml").read_text("utf-8")).items():
        remote = []
        for source in entry.pop("sources"):
            for file in source["files"]:
                address = "/".join((source["repository"], source["commit"], source["folder"], file["name"]))
                remote.append(RemoteFile(address, file.get("saved_as", file["name"]), file["bytes"], file["sha256"]))
        datasets[name] = Dataset(files=tuple(remote), **entry)
    return datasets


def list_data(*, cache: StrPath | None = None) -> pd.DataFrame:
    """The data sets that `get_data` knows, with their size and whether the cache holds them.

    Args:
        cache: The folder of downloads, as for `get_data`.
    """
    rows = []
    for name, dataset in catalogue().items():
        is_held = all((_cache(cache) / name / file.name).is_file() for file in dataset.files)
        size = round(sum(file.size for file in dataset.files) / 1e6, 1)
        rows.append((name, dataset.description, dataset.credit, size, is_held))
    return pd.DataFrame(rows, columns=["name", "description", "credit", "megabytes", "downloaded"])


def get_data(
    name: str,
    *,
    out: StrPath | None = None,
    cache: StrPath | None = None,
    mirror: str | None = None,
    progress: Callable[[str, int, int], None] | None = None,
    **options: Any,
) -> Imported:
    """Download a data set, unless the cache holds it, and import it with its calendar of events.

    Args:
        name: One of those that `list_data` gives.
        out: The folder to write the series into. Without it nothing is written but the downloads.
        cache: The folder of downloads; by default `DECKFLUX_DATA_CACHE`, or else the user's cache folder.
        mirror: An address to download from in place of GitHub's.
        progress: Called before each file with a label, the number of files done, and their total.
        **options: As for `import_data`. They go before those that come with the data set.
    """
    known = catalogue()
    if fold(name) not in known:
        raise InputError(unknown("data set", name, known))
    name, dataset = fold(name), known[fold(name)]
    if mirror is not None and not mirror.startswith(("http://", "https://")):
        raise InputError(f"the mirror {mirror!r} should begin with https:// or http://", option="mirror")
    if out is not None:
        check_output_folder(Path(out), writes=SERIES_FILES)
    paths: list[Path] = []
    for file in dataset.files:
        if progress:
            progress("Downloading", len(paths), len(dataset.files))
        paths.append(_fetch(file, (mirror or ORIGIN).rstrip("/"), _cache(cache) / name))
    with tempfile.TemporaryDirectory() as folder:
        calendar = Path(folder) / "events.csv"
        events = [{**event, "cards": join_names(tuple(event.get("cards", ())))} for event in dataset.events]
        write_csv(pd.DataFrame(events), calendar)
        defaults = {"name": name, "origin": dataset.credit, "events": calendar, **dataset.options}
        return import_data(paths, out=out, **(defaults | options))


def _cache(given: StrPath | None) -> Path:
    import pooch

    return Path(given or os.environ.get(CACHE_VARIABLE) or pooch.os_cache("deckflux") / "data").expanduser()


def _fetch(file: RemoteFile, origin: str, folder: Path) -> Path:
    """pooch keeps a file only once its checksum is right, and fetches a damaged one again."""
    import pooch
    import requests

    url, logger = f"{origin}/{file.address}", pooch.get_logger()
    level = logger.level
    logger.setLevel(logging.WARNING)
    try:
        download = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
        return Path(pooch.retrieve(url, f"sha256:{file.sha256}", file.name, folder, downloader=download))
    except requests.HTTPError as error:
        answer = error.response
        cause = f"the server answered {answer.status_code} {answer.reason}" if answer is not None else str(error)
    except requests.exceptions.ChunkedEncodingError:
        cause = "the download was cut short; run the command again"
    except requests.RequestException:
        cause = "the server cannot be reached; check the network and any proxy, or give a --mirror"
    except ValueError:
        cause = "the download has the wrong checksum, so it was thrown away"
    finally:
        logger.setLevel(level)
    raise OSError(f"{url}: {cause}. Finished files are kept in {folder}, where you may also put {file.name}")

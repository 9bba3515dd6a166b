"""`import`: from the files that people have to a series folder, with an account of what was done."""

from pathlib import Path
from typing import Any

from deckflux.io.files import StrPath
from deckflux.io.folder import SERIES_FILES, write_series_files
from deckflux.io.load import Data, load
from deckflux.io.output import check_output_folder, output_folder
from deckflux.studies.importing.report import Imported


def import_data(data: Data, *, out: StrPath | None = None, **options: Any) -> Imported:
    """Read files or folders into a series and, given `out`, write it there. See `Preparation` for the options."""
    if out is not None:
        check_output_folder(Path(out), writes=SERIES_FILES)
    series = load(data, **options)
    if out is None:
        return Imported(series)
    with output_folder(Path(out)) as folder:
        write_series_files(series, folder)
    return Imported(series, Path(out))

"""A build hook: an editable install gets `editable_finder.py`, in place of copies of sim, analysis and scenarios."""

import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_FINDER = "_deckflux_editable_finder"


class EditableHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            self._scratch = tempfile.TemporaryDirectory()
            at_startup = Path(self._scratch.name, f"{_FINDER}.pth")
            at_startup.write_text(f"import {_FINDER}\n")
            build_data["force_include_editable"] = {
                "scripts/editable_finder.py": f"{_FINDER}.py",
                str(at_startup): at_startup.name,
            }

"""What `backtest_patches` finds."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from deckflux.studies.patch_backtest.tables import DEFAULT, NO_CHANGE, OBSERVED, PRO_RATA


@dataclass(frozen=True, eq=False, repr=False)
class PatchBacktestFindings:
    """Patches predicted as what-ifs, and their scores. An error is a total-variation distance.

    `patches` has a row for each patch, `methods` for each way to predict them, `coverage` for each width of interval,
    and `decks` for each deck in each scored period, as shares of the decks that were played at the origin.
    """

    patches: pd.DataFrame
    methods: pd.DataFrame
    coverage: pd.DataFrame
    decks: pd.DataFrame
    warnings: tuple[str, ...]
    synthetic: bool

    @property
    def summary(self) -> dict[str, Any]:
        """The headline figures, all held out. Ratios are to pro rata."""
        methods = self.methods.set_index("method").to_dict("index")
        return {
            "patches": len(self.patches),
            **{key: methods[DEFAULT][key] for key in ("error", "ratio", "ratio_low", "ratio_high")},
            "observed_preset_ratio": methods[OBSERVED]["ratio"],
            "pro_rata_error": methods[PRO_RATA]["error"],
            "no_change_error": methods[NO_CHANGE]["error"],
            **{str(key): float(value) for key, value in self.coverage.select_dtypes("float").iloc[0].items()},
        }

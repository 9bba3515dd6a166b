"""Real patches, predicted as what-ifs from the period before them."""

from deckflux.studies.patch_backtest.report import PatchBacktest
from deckflux.studies.patch_backtest.study import backtest_patches

__all__ = ["PatchBacktest", "backtest_patches"]

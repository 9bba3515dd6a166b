"""AIS in detail: by response, by deck, and by pair of decks."""

from dataclasses import replace

import numpy as np
import pandas as pd

from deckflux.analysis.information import Measure, Panel, local_storage
from deckflux.core.kernels import RESPONSES

KERNELS = ("frequency", "win rate", "combined")


def response_table(panel: Panel, measure: Measure) -> pd.DataFrame:
    """AIS in each period for the four responses, in each kernel alone and in both (the paper's Figures 7-9)."""
    parts = []
    for response in RESPONSES:
        both = replace(measure, frequency_response=response, win_rate_response=response)
        variants = replace(both, win_rate_response="none"), replace(both, frequency_response="none"), both
        for kernel, variant in zip(KERNELS, variants, strict=True):
            columns = {"period": panel.periods, "kernel": kernel, "response": response, "ais": panel.ais(variant)}
            parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)


def deck_ais_table(panel: Panel, measure: Measure) -> pd.DataFrame:
    """Eq. 13 for each deck played in each period that has a history. A period's rows add up to its AIS."""
    deck_ais = panel.deck_ais(measure)
    rows, decks = np.nonzero(panel.played & ~np.isnan(deck_ais))
    return pd.DataFrame(
        {
            "period": pd.Index(panel.periods)[rows],
            "archetype": panel.archetypes[decks],
            "share": panel.shares[rows, decks],
            "deck_ais": deck_ais[rows, decks],
        }
    )


def local_ais_table(panel: Panel, measure: Measure, most_decks: int | None = None) -> pd.DataFrame:
    """Eq. 12 for a move to `archetype` from the deck `origin`, played `lag` periods earlier.

    The local AIS of a history of K decks is the sum of its K rows. Decks that score 0 have no rows.
    `most_decks` keeps only that many of each period's most played decks, as archetypes and as origins.
    """
    scoring = panel.played & ~np.isnan(panel.storage(measure))
    ranks = np.argsort(np.argsort(-panel.shares, axis=1, kind="stable"), axis=1)
    shown = panel.played & (ranks < (most_decks or len(panel.archetypes)))
    parts = {}
    for past_row, past in panel.snapshots.items():
        local = local_storage(past.shares, measure.log_weights(past.shares, past.win_rates, past.classes))
        present = panel.played[past_row]
        for row in panel.rows[past_row + 1 : past_row + 1 + measure.history]:
            i, j = np.nonzero(np.outer((scoring[row] & shown[row])[present], shown[past_row, present]))
            names = panel.archetypes[present]
            pairs = {"archetype": names[i], "origin": names[j], "local_ais": local[i, j]}
            parts[row, row - past_row] = pd.DataFrame({"period": panel.periods[row], "lag": row - past_row, **pairs})
    if not parts:
        return pd.DataFrame(columns=["period", "lag", "archetype", "origin", "local_ais"])
    return pd.concat([parts[key] for key in sorted(parts)], ignore_index=True)

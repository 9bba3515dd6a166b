"""`python scripts/measure_patch_sizes.py DATA` measures what real nerfs cost and what real buffs draw.

It prints the calibration that the track record quotes, from the tables in DATA/patches.
"""

import numpy as np
import pandas as pd
from script_tools import data_folder

SCATTER = 2.0  # points by which decks differ beyond their sampling error


def nerfed_copies(holders: pd.DataFrame, changes: pd.DataFrame) -> pd.DataFrame:
    """By patch and deck, the copies that had each kind of change. Two mana count twice."""
    held = holders.merge(changes, on=["patch", "card"])
    held["dose"] = held["copies"] * held["mana"].clip(lower=1)
    return held.pivot_table("dose", ["patch", "archetype"], "kind", "sum")


def points_a_copy(decks: pd.DataFrame, kinds: list[str]) -> pd.DataFrame:
    """Weighted least squares of the change in win rate, with a level for each patch, which is the others' gain."""
    weights = 1 / np.hypot(decks["dw_se"].to_numpy(), SCATTER)
    design = weights[:, None] * np.hstack([decks[kinds].fillna(0), pd.get_dummies(decks["patch"], dtype=float)])
    covariance = np.linalg.inv(design.T @ design)
    points = covariance @ design.T @ (weights * decks["dw"].to_numpy())
    return pd.DataFrame({"points": points, "error": np.sqrt(np.diag(covariance))}).head(len(kinds)).set_axis(kinds)


def buffs(panel: pd.DataFrame) -> pd.DataFrame:
    """By game, what buffed characters gained over those that their patch left alone."""
    gains = pd.DataFrame({"log share": np.log(panel["s1"] / panel["s0"]), "points": panel["dw"]})
    untouched = gains.where((panel["nerf"] == 0) & (panel["buff"] == 0))
    gains -= untouched.groupby([panel["game"], panel["patch"]]).transform("mean")
    return gains[panel["buff"] == 1].groupby(panel["game"]).agg(["count", "mean", "std"])


def main() -> None:
    folder = data_folder(__doc__) / "patches"
    panel, holders, changes = (
        pd.read_csv(folder / f"{name}.csv", dtype={"patch": str}) for name in ("panel", "holders", "card-changes")
    )
    copies = nerfed_copies(holders, changes)
    decks, kinds = panel.query("game == 'HS'").join(copies, on=["patch", "deck"]).dropna(subset="dw"), list(copies)
    table = points_a_copy(decks, [*map(str, kinds)])
    for patch in decks["patch"].unique():
        table[f"without {patch}"] = points_a_copy(decks[decks["patch"] != patch], list(table.index))["points"]
    print(table.round(1).to_string(), buffs(panel).round(2), sep="\n\n")


if __name__ == "__main__":
    main()

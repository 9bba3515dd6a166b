"""Reviews of real patches from their first days, each with the constants that the other patches choose."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np
import pandas as pd

from deckflux.core.arrays import Floats
from deckflux.core.play_table import PlayTable, play_table
from deckflux.core.series import MetaSeries
from deckflux.sim.state_space.shocks import Reaction
from deckflux.studies.review.cut import (
    SETTLED_DAYS,
    Cut,
    ShippedPatch,
    Targets,
    breaks_of,
    cut_at,
    find_targets,
    patches_of,
    quiet_cuts,
)
from deckflux.studies.review.share_model import ShareModel
from deckflux.studies.review.verdict import win_rate_change, win_rate_drift
from scripts.record.inputs import FROM_WEDNESDAY, ONE_SIDED, Inputs, Record

# By game: the days that a review sees, and each series' folder and options.
GAMES = {
    "Hearthstone": (
        3,
        {
            "collectobot": FROM_WEDNESDAY,
            "hearthstone-2018/kobolds": ONE_SIDED,
            "hearthstone-2018/boomsday": ONE_SIDED,
            "firestone-2026/series": {},
        },
    ),
    "Magic": (7, {"magic/modern": {}, "magic/pauper": {}}),
    "Magic, found archetypes": (
        7,
        {f"magic-lists/{name}": {} for name in ("modern", "pauper", "pioneer", "standard", "duel-commander")},
    ),
    "Unite": (7, {"other-games/unite": {}}),
    "Wild Rift": (3, {"other-games/wild-rift": {}}),
}
# The values tried: first those that are chosen by the error, then those that are chosen by the intervals' coverage.
CENTRE = {"push": (0.3, 0.6, 1.2), "spread": (0.5, 1.0, 2.0), "buff_lasts": (0.3, 0.6, 1.0)}
WIDTH = {"knock_on": (0.3, 0.6, 1.2), "stir": (2.0, 4.0, 8.0)}
# Pro rata keeps one of these parts of a hurt deck's share, and divides a helped deck's by it.
KEPT = np.arange(0.05, 1.01, 0.05)
LEAST_SHARE, LEAST_COUNTED, LEAST_DAYS = 0.01, 30, 5
MOST_QUIET_DATES = 25  # of a series, evenly spread


@dataclass(frozen=True, eq=False)
class Case:
    """One patch, as a review of its first days saw it. `outcome[deck]` is where the shares did settle."""

    game: str
    model: ShareModel  # whose cut is of a table that ends with the first days
    targets: Targets
    outcome: Floats

    def error(self, shares: Floats) -> float:
        return float(np.abs(shares - self.outcome).sum() / 2)

    @cache  # noqa: B019
    def scores(self, reaction: Reaction) -> tuple[float, int, int]:
        """The error, the decks whose interval held the outcome, and all that are large enough to score."""
        shock = replace(self.model.patch(self.targets), reaction=reaction)
        settling = self.model.settle(shock, self.targets.banned)
        low, high = settling.interval
        scored = np.maximum(settling.shares, self.model.cut.before.shares) >= LEAST_SHARE
        return self.error(settling.shares), ((low <= self.outcome) & (self.outcome <= high))[scored].sum(), scored.sum()

    def pro_rata_error(self, kept: float) -> float:
        shares = self.model.cut.before.shares * kept**-self.targets.direction
        return self.error(shares / shares.sum())


def first_days(play: PlayTable, patch: ShippedPatch, breaks: tuple[float, ...], days: int) -> Cut | None:
    """The cut that a review would have made once the first days, or the first whole period, were in."""
    first = (play.starts >= patch.day) & (play.starts < patch.day + days)
    first &= play.ends <= min((day for day in breaks if day > patch.day), default=np.inf)
    if not first.any() or not (play.ends <= patch.day).any():
        return None
    cut = cut_at(play.only(play.ends <= play.ends[first].max()), patch, breaks, "")
    return cut if cut.after.size >= LEAST_COUNTED else None


def cases_of(game: str, series: MetaSeries, play: PlayTable, days: int) -> Iterator[Case]:
    breaks = breaks_of(series, play)
    for patch in patches_of(series):
        if patch.day not in breaks or (cut := first_days(play, patch, breaks, days)) is None:
            continue
        first = cut.settled_from
        rows = play.within(first, min([first + SETTLED_DAYS, *(day for day in breaks if day > patch.day)]))
        if rows.any() and play.span(rows)[1] - first >= LEAST_DAYS and play.sample(rows).size >= LEAST_COUNTED:
            model = ShareModel.of(series, cut, quiet_cuts(cut))
            yield Case(game, model, find_targets(series, patch, cut), play.sample(rows).shares)


def false_moves(series: MetaSeries, play: PlayTable, days: int) -> Iterator[Floats]:
    """For dates with no event in the week before or in their first days: `[deck, share or win rate]` moved."""
    breaks, cuts = breaks_of(series, play), list[Cut]()
    for day in play.starts[play.starts >= play.starts[0] + days]:
        if (cuts and day < cuts[-1].day + days) or any(day - 7 < each < day + days for each in breaks):
            continue
        if (cut := first_days(play, ShippedPatch(day, ()), breaks, days)) is not None:
            cuts.append(cut)
    for cut in cuts[:: len(cuts) // MOST_QUIET_DATES + 1]:
        quiet = quiet_cuts(cut)
        changes = (
            ShareModel.of(series, cut, quiet).change(),
            win_rate_change(cut.before, cut.after, win_rate_drift(cut, quiet)),
        )
        moved = np.transpose([each.moved for each in changes])
        yield moved[np.maximum(cut.before.shares, cut.after.shares) >= LEAST_SHARE]


def choose(cases: Sequence[Case]) -> Reaction:
    """By the error against that of the first days as they are, and by coverage. Every game counts alike."""
    games = [[case for case in cases if case.game == game] for game in dict.fromkeys(case.game for case in cases)]
    as_they_are = np.array([sum(case.error(case.model.cut.after.shares) for case in game) for game in games])

    def sums(reaction: Reaction) -> Floats:
        return np.array([np.sum([case.scores(reaction) for case in game], axis=0) for game in games]).T

    def varied(start: Reaction, values: Mapping[str, Sequence[float]]) -> Iterator[Reaction]:
        return (start._replace(**dict(zip(values, each, strict=True))) for each in product(*values.values()))

    middle = Reaction(**{key: values[1] for key, values in WIDTH.items()})
    centred = min(varied(middle, CENTRE), key=lambda each: (sums(each)[0] / as_they_are).sum())
    return min(varied(centred, WIDTH), key=lambda each: ((np.divide(*sums(each)[1:]) - 0.8) ** 2).sum())


def held_out(case: Case, cases: Sequence[Case]) -> dict[str, object]:
    """A patch learns from none of its own date, in whatever series."""
    others = [other for other in cases if other.model.cut.day != case.model.cut.day]
    kept = min(KEPT, key=lambda kept: sum(each.pro_rata_error(kept) for each in others if each.game == case.game))
    return {
        "game": case.game,
        **dict(zip(("settles", "covered", "decks"), case.scores(choose(others)), strict=True)),
        "shipped": case.scores(Reaction())[0],
        "first days": case.error(case.model.cut.after.shares),
        "pro rata": case.pro_rata_error(kept),
    }


def summary(scores: pd.DataFrame, quiet: Mapping[str, list[Floats]]) -> pd.DataFrame:
    sums = scores.groupby("game", sort=False).sum()
    moved = {game: np.concatenate(dates) for game, dates in quiet.items()}
    columns = {
        "patches": scores.groupby("game").size(),
        "to_pro_rata": sums["settles"] / sums["pro rata"],
        "to_first_days": sums["settles"] / sums["first days"],
        "shipped_to_pro_rata": sums["shipped"] / sums["pro rata"],
        "coverage80": sums["covered"] / sums["decks"],
        "quiet_dates": pd.Series({game: len(dates) for game, dates in quiet.items()}),
        "share_moved": pd.Series({game: flags[:, 0].mean() for game, flags in moved.items()}),
        "either_moved": pd.Series({game: flags.any(axis=1).mean() for game, flags in moved.items()}),
    }
    return pd.DataFrame(columns, sums.index)


def measure(inputs: Inputs) -> Record:
    cases, quiet = list[Case](), dict[str, list[Floats]]()
    for game, (days, sources) in GAMES.items():
        for path, options in list(sources.items())[: 1 if inputs.quick else None]:
            series = inputs.series(path, name=path, **options)
            play = play_table(series)
            cases += cases_of(game, series, play, days)
            quiet.setdefault(game, []).extend(false_moves(series, play, days))
    scores = pd.DataFrame([held_out(case, cases) for case in cases])
    return {"games": summary(scores, quiet).to_dict("index"), "learned": choose(cases)._asdict()}

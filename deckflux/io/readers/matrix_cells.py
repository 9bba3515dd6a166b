"""What the cells of a square matchup table are: rates, wins, records or scores out of ten."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.names import fold
from deckflux.io import values

_RATE_AND_GAMES = re.compile(
    r"(?i)(.*?)\s*(?:\((?:n ?= ?)?(\d+|\d{1,3}(?:[ ,.]\d{3})+)(?: games?| match(?:es)?)?\)"
    r"|(?<=%) ?(?:n ?= ?)?(\d+)(?: games?| match(?:es)?)?)"
)
_CHART_SCORE = re.compile(r"(\d\d?(?:[.,]\d+)?) ?[-–:] ?(\d\d?(?:[.,]\d+)?)")
_MIRROR_MARKS = frozenset({"x", "×", "mirror", "\\", "/"})
_CHART = "score out of ten"
_TEN_GAMES = (
    "opposite cells all sum to 10, and are taken for ten games each; for a chart out of ten, give --matrix rates"
)


@dataclass(frozen=True, eq=False)
class Cells:
    """A table's distinct `texts`, with "" for a mirror's mark, and `codes[deck, opponent]` into them."""

    decks: list[str]
    opponents: list[str]
    texts: list[str]
    codes: Ints
    decimal: str | None

    @classmethod
    def of(cls, decks: list[str], opponents: list[str], cells: np.ndarray, decimal: str | None) -> "Cells":
        codes, distinct = pd.factorize(cells.ravel())
        texts = ["" if fold(text) in _MIRROR_MARKS else text for text in distinct]
        return cls(decks, opponents, texts, codes.reshape(cells.shape), decimal)

    @property
    def mirrors(self) -> Bools:
        return np.asarray(np.equal.outer([*map(fold, self.decks)], [*map(fold, self.opponents)]))

    def counts(self) -> Floats:
        if negative := [text for text in self.texts if text.startswith(("-", "−")) and not values.is_blank(text)]:
            raise values.CellError(negative[0], "is negative")
        return np.asarray(values.parse_numbers(self.texts, counts=True, decimal=self.decimal)[self.codes])

    def opposite(self, numbers: Floats) -> Floats:
        """For each cell, the one with the two decks swapped; NaN if there is none."""
        return self.aligned(numbers.T, self.opponents, self.decks)

    def aligned(self, numbers: Floats, decks: list[str], opponents: list[str]) -> Floats:
        """Another table's numbers in the order of this one's rows and columns."""
        table = pd.DataFrame(numbers, index=[*map(fold, decks)], columns=[*map(fold, opponents)])
        return table.reindex(index=[*map(fold, self.decks)], columns=[*map(fold, self.opponents)]).to_numpy()

    def opposite_sums(self, numbers: Floats) -> Floats:
        sums = (numbers + self.opposite(numbers))[~self.mirrors]
        return np.asarray(sums[~np.isnan(sums)])


@dataclass(frozen=True, eq=False)
class Results:
    """By cell, NaN where not known. `kind` says what the cells were taken for, and `doubt` what else they may be."""

    win_rates: Floats
    games: Floats
    kind: str
    doubt: str | None = None

    @classmethod
    def counted(cls, wins: Floats, games: Floats, kind: str, doubt: str | None = None) -> "Results":
        return cls(np.divide(wins, games, out=np.full(wins.shape, np.nan), where=games > 0), games, kind, doubt)


def is_result(text: str) -> bool:
    number = found[1] if (found := _RATE_AND_GAMES.fullmatch(text)) else text
    is_score = values.is_record(text) or _CHART_SCORE.fullmatch(text) is not None
    return values.is_number(number) or is_score or fold(text) in _MIRROR_MARKS


def read_results(cells: Cells, stated: str | None) -> Results:
    """`stated` is "rates" or "wins" where the user or the table's title has said which. Raises `CellError`."""
    if (chart := _paired_scores(cells, stated)) is not None:
        return chart
    if any(map(values.is_record, cells.texts)):
        return _records(cells)
    found = [_RATE_AND_GAMES.fullmatch(text) for text in cells.texts]
    games = np.array([float(re.sub(r"\D", "", match[2] or match[3])) if match else np.nan for match in found])
    games = games[cells.codes]
    texts = [match[1] if match else text for match, text in zip(found, cells.texts, strict=True)]
    numbers = values.parse_numbers(texts, decimal=cells.decimal)[cells.codes]
    sums, marked = cells.opposite_sums(numbers), any("%" in text for text in texts)
    if stated != "wins" and not marked and _is_chart(cells, numbers, stated):
        doubt = None if len(sums) else "every number is between 1 and 10, so it is taken for a chart out of ten"
        return Results(numbers / 10, games, _CHART, doubt)
    if len(sums) and not sums.any() and np.nanmin(numbers) < 0:
        cause = "is an advantage, as opposite cells sum to 0, and says no win rate; write rates, or scores out of ten"
        raise values.CellError(next(text for text in texts if re.match(r"[-−]\.?\d", text)), cause)
    if (stated or _kind(texts, numbers, cells)) == "rates":
        rates = values.parse_rates(texts, decimal=cells.decimal)[cells.codes]
        return Results(np.where(games == 0, np.nan, rates), games, "win rate")
    wins = replace(cells, texts=texts).counts()
    doubt = _TEN_GAMES if stated is None and len(sums) > 2 and (sums == 10).all() else None
    if stated is None and len(sums) > 4 and np.array_equal(wins, cells.opposite(wins), equal_nan=True):
        doubt = "every cell equals its opposite, as in a table of games played, so every win rate is 50%"
    games = np.nan_to_num(wins) + np.nan_to_num(cells.opposite(wins))
    return Results.counted(wins, games, "count of wins (--matrix)", doubt)


def _records(cells: Cells) -> Results:
    apart = set(cells.codes[~cells.mirrors].tolist())  # a mirror may say 50% among records
    texts = [text if code in apart else "" for code, text in enumerate(cells.texts)]
    wins, losses, draws = np.moveaxis(values.parse_records(texts)[cells.codes], -1, 0)
    kind, against = "record", cells.opposite(wins)
    both = ~np.isnan(wins + against)
    if values.may_be_out_of(texts) and not both.any():
        doubt = "a cell such as 6/10 is read as 6 wins in 10 games; for 6 wins and 10 losses, write 6-10"
        return Results.counted(wins, losses, "wins out of games", doubt)
    if values.may_be_out_of(texts) and (against != losses)[both].any():
        draws = np.where(both & (losses == cells.opposite(losses)), np.fmax(losses - wins - against, 0), 0)
        return Results.counted(wins + draws / 2, losses, "wins out of games")
    if (against == draws)[both].all() and not (against == losses)[both].all():
        losses, draws, kind = draws, losses, "record of wins, draws and losses"
    games = wins + losses + draws
    played = games[~np.isnan(games)]
    is_doubtful = len(played) > 2 and (played == 10).all() and not np.nansum(draws)
    return Results.counted(wins + draws / 2, games, kind, _TEN_GAMES if is_doubtful else None)


def _paired_scores(cells: Cells, stated: str | None) -> Results | None:
    """Cells such as 6-4 and 5.5-4.5, where a half or a mirror's 5-5 shows that they are no records."""
    found = [_CHART_SCORE.fullmatch(text) for text in cells.texts]
    if stated == "wins" or not all(
        match or values.is_blank(text) for match, text in zip(found, cells.texts, strict=True)
    ):
        return None
    own, other = (
        np.array([float(match[side].replace(",", ".")) if match else np.nan for match in found]) for side in (1, 2)
    )
    if not any(found) or (np.abs(own + other - 10) > 1e-9).any():
        return None
    scores = own[cells.codes]
    if stated == "rates" or (own % 1 > 0).any() or _mirrors_are(5, scores, cells):
        return Results(scores / 10, np.full(scores.shape, np.nan), _CHART)
    return None


def _is_chart(cells: Cells, numbers: Floats, stated: str | None) -> bool:
    given, sums = numbers[~np.isnan(numbers)], cells.opposite_sums(numbers)
    if not len(given) or given.min() < 0 or given.max() > 10:
        return False
    if not len(sums):
        return bool(2 <= np.median(given) <= 8)
    is_no_count = stated == "rates" or (given % 1 > 0).any() or _mirrors_are(5, numbers, cells)
    return bool(is_no_count and np.median(np.abs(sums - 10)) <= 1)


def _mirrors_are(number: float, numbers: Floats, cells: Cells) -> bool:
    return bool(cells.mirrors.any() and (numbers[cells.mirrors] == number).all())


def _kind(texts: list[str], numbers: Floats, cells: Cells) -> str:
    """Whole numbers are wins, unless opposite cells tend to sum to 100 or the mirrors are all 50."""
    given = [text for text in texts if not values.is_blank(text)]
    if any("%" in text or not re.fullmatch(r"\d+([.,]0)?|[1-9]\d?\d?([ ,]\d{3})+", text) for text in given):
        return "rates"
    sums = cells.opposite_sums(numbers)
    return (
        "rates" if not len(sums) or _mirrors_are(50, numbers, cells) or np.median(np.abs(sums - 100)) <= 5 else "wins"
    )

"""Balance a draft format's classes through its card weights, and fit card powers for constructed play."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.names import fold
from deckflux.core.notes import Note
from deckflux.execution import Progress
from deckflux.io.files import StrPath
from deckflux.io.output import check_output_folder
from deckflux.sim.streams import stream
from deckflux.studies.arena.balancing import balance_draft
from deckflux.studies.arena.logs import GameLogs
from deckflux.studies.arena.picks import read_picks
from deckflux.studies.arena.report import ArenaBalance, CardPowers
from deckflux.studies.arena.scoring import fit_card_model
from deckflux.studies.arena.sources import Games, read_game_logs
from deckflux.studies.arena.synthetic import synthetic_format

_SYNTHETIC_GAMES, _LEAST_GAMES, _MOST_GAMES = 300_000, 1_000, 1_000_000


def arena(
    data: Games = (),
    *,
    picks: StrPath | None = None,
    card_file: StrPath | None = None,
    max_change: float = 0.3,
    mode: str = "arena",
    cut_turn: int = 6,
    synthetic: bool = False,
    games: int | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    out: StrPath | None = None,
) -> ArenaBalance:
    """Find the draft weights that bring every class nearest to 50%, and verify them in simulated drafts.

    `data` is Collect-o-Bot logs or tables of games. With `synthetic`, the data is `games` games of an invented format.
    """
    if not 0 < max_change < 1:
        raise InputError(f"--max-change must be above 0 and below 1, as in 0.3 for ±30%, not {max_change:g}")
    has_data = isinstance(data, pd.DataFrame) or bool(data)
    if synthetic and (has_data or picks or card_file):
        raise InputError("--synthetic makes its own games and pick data; give it no files")
    if games is not None and not (synthetic and _LEAST_GAMES <= games <= _MOST_GAMES):
        raise InputError(f"--games goes with --synthetic, and must be from {_LEAST_GAMES:,} to {_MOST_GAMES:,}")
    if not (synthetic or has_data):
        raise InputError("name the game logs, or try the method on an invented format with --synthetic")
    if out is not None:
        check_output_folder(Path(out))
    truth = pick_rates = None
    if synthetic:
        invented = synthetic_format(games or _SYNTHETIC_GAMES, seed)
        logs, pick_rates, truth = invented.logs, invented.pick_rates, invented.truth
    else:
        logs = read_game_logs(data, mode, cut_turn, card_file, by_archetype=False, progress=progress)
        if picks is not None:
            pick_rates, logs = read_picks(Path(picks), logs)
    logs = _noting_unused_mode(logs, mode, "arena")
    model = fit_card_model(logs, stream(seed, "held-out players"))
    result = balance_draft(logs, model, pick_rates, max_change, seed, truth)
    if out is not None:
        result.save(out)
    return result


def card_powers(
    data: Games,
    *,
    card_file: StrPath | None = None,
    mode: str = "ranked",
    cut_turn: int = 6,
    seed: int = 0,
    progress: Progress | None = None,
    out: StrPath | None = None,
) -> CardPowers:
    """Fit the same card model on constructed games, with archetypes held equal, for a scenario's `[meta] powers`."""
    if out is not None:
        check_output_folder(Path(out))
    logs = read_game_logs(data, mode, cut_turn, card_file, by_archetype=True, progress=progress)
    logs = _noting_unused_mode(logs, mode, "ranked")
    result = CardPowers(logs, fit_card_model(logs, stream(seed, "held-out players")))
    if out is not None:
        result.save(out)
    return result


def _noting_unused_mode(logs: GameLogs, mode: str, default: str) -> GameLogs:
    """Only logs of cards played say each game's mode, so in any other data a mode selects nothing."""
    if logs.evidence == "played" or fold(mode) == default:
        return logs
    text = f"--mode {mode!r} selects nothing here, since only Collect-o-Bot logs have modes. Every game is used."
    return replace(logs, notes=(*logs.notes, Note(text, "warning")))

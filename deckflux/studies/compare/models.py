"""The models of the players that one series is held against, and their runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

from deckflux.core.errors import InputError
from deckflux.core.notes import Note
from deckflux.core.series import MetaSeries
from deckflux.execution import Compute
from deckflux.sim.agents import Player, PlayerTypes
from deckflux.sim.choice.behaviour import Behaviour, Turnover
from deckflux.sim.choice.sources import BehaviourFile, BehaviourLike, BehaviourTable, ResolvedBehaviour
from deckflux.sim.synthetic.synthesizer import Synthesizer
from deckflux.studies.compare.held_out import Ensemble, HeldOut
from deckflux.studies.compare.result import ModelCheck
from deckflux.studies.fit.study import quick_fit
from deckflux.studies.synthesize.study import FITTED, Segments, synthetic_behaviour, synthetic_metas

_YARDSTICK = "paper"


@dataclass(frozen=True)
class Model:
    """Assumptions about the players."""

    name: str
    source: BehaviourFile | None  # a preset or a file; None for the behaviour that is fitted to the first two thirds
    keys: Mapping[str, Any]  # which override those of the source
    player: PlayerTypes
    segments: Segments


def models_of(
    given: BehaviourLike | Sequence[BehaviourLike] | None, player: PlayerTypes | None, segments: Segments
) -> list[Model]:
    """The models that `compare`'s arguments stand for. The paper's rule joins any ranking."""
    entries: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    models: list[Model] = []
    for entry in entries or [None]:
        model = _model_of(entry, player or Player, segments)
        if model not in models:
            taken = sum(each.name.partition(" #")[0] == model.name for each in models)
            models.append(replace(model, name=f"{model.name} #{taken + 1}") if taken else model)
    if len(models) > 1 and all(model.name != _YARDSTICK for model in models):
        models.append(_model_of(_YARDSTICK, Player, ()))
    return models


def _model_of(entry: BehaviourLike | None, player: PlayerTypes, segments: Segments) -> Model:
    if not (entry is None or isinstance(entry, str | PathLike | Mapping | Behaviour)):
        cause = f"a behaviour is a preset's name, a file, a dict of keys or a fit's behaviour, not {entry!r:.60}"
        raise InputError(cause, option="behaviour")
    keys = dict(entry) if isinstance(entry, Mapping) else {}
    name, player, segments = keys.pop("name", None), keys.pop("player", player), keys.pop("segments", segments)
    is_fitted = entry is None or (isinstance(entry, str) and entry == FITTED)
    table = BehaviourTable.of(keys if is_fitted or isinstance(entry, Mapping) else entry)
    stated = table.stated()
    if table.preset or table.file or not (is_fitted or isinstance(entry, Mapping)):
        source, base = table.source(), table.preset or Path(table.file or "given").stem
    else:
        source, base = None, FITTED
    if name is None:
        changes = [f"{key} = {value}" for key, value in stated.items() if isinstance(entry, Mapping)]
        changes += [player.__name__] if isinstance(player, type) and player is not Player else []
        name = ", ".join([base, *changes, *["in segments"] * bool(segments)])
    if not isinstance(name, str) or not name:
        raise InputError(f"a behaviour's name must be some text, not {name!r}", option="behaviour")
    return Model(name, source, stated, player, segments)


def files_of(given: object) -> list[str | PathLike[str]]:
    """Whatever among the behaviours may name a file, which the output must not replace."""
    entries = given if isinstance(given, list | tuple) else [given]
    named = (each.get("file") if isinstance(each, Mapping) else each for each in entries)
    return [each for each in named if isinstance(each, str | PathLike)]


def check_models(held_out: HeldOut, models: Sequence[Model], runs: int, seed: int, compute: Compute) -> ModelCheck:
    """Run each model on from the first two thirds, with the same random numbers, and rank them."""
    earlier = held_out.earlier
    fitted = cache(lambda: quick_fit(earlier).as_file())
    behaviours = [_resolved(model, model.source or fitted(), earlier) for model in models]
    ensembles: list[Ensemble] = []
    best_runs: list[MetaSeries] = []
    notes: list[Note] = []
    for model, behaviour in zip(models, behaviours, strict=True):
        synthesizer = Synthesizer(earlier, held_out.series, behaviour.common, same_samples=False)
        metas = synthetic_metas(synthesizer, behaviour, runs, seed, model.player, None, compute, f"metas: {model.name}")
        ensembles.append(Ensemble(model.name, held_out, [held_out.measure_run(meta) for meta in metas]))
        ensembles.sort(key=lambda each: each.score)
        best_runs = metas if ensembles[0].name == model.name else best_runs
        model_notes = [*behaviour.notes, *(model.source.in_sample_notes(held_out.series) if model.source else ())]
        # The paper's rule is a yardstick because it has no turnover.
        model_notes = [note for note in model_notes if (note.code, model.name) != ("no_turnover", _YARDSTICK)]
        notes += [note.with_finding(f"“{model.name}”: {note.finding}") for note in model_notes]
    assumed = {model.name: each.common.model_dump() for model, each in zip(models, behaviours, strict=True)}
    return ModelCheck(ensembles, best_runs, assumed, seed, notes)


def _resolved(model: Model, source: BehaviourFile, series: MetaSeries) -> ResolvedBehaviour:
    """The source, with the model's own keys fixed."""
    turnover = {key: value for key, value in model.keys.items() if key in Turnover.model_fields}
    changed = {
        "behaviour": source.behaviour.model_copy(update=model.keys),
        "turnover": source.turnover.model_copy(update=turnover),
        "intervals": {key: ends for key, ends in source.intervals.items() if key not in model.keys},
    }
    return synthetic_behaviour(series, source.model_copy(update=changed), model.segments)

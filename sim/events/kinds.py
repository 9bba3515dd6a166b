"""The kinds of event that a scenario file can name."""

from typing import Annotated, Any

from pydantic import Field, ValidatorFunctionWrapHandler, WrapValidator

from deckflux.core.errors import InputError
from deckflux.core.names import unknown
from deckflux.sim.events.base import Event
from deckflux.sim.events.expansion import Expansion
from deckflux.sim.events.matchups import Matchups, Setting
from deckflux.sim.events.patches import Buff, Nerf, RulesChange
from deckflux.sim.events.removals import Ban, Rotation, Unban

_KINDS = ("nerf", "buff", "ban", "unban", "expansion", "rotation", "rules", "matchups", "setting")


def _by_kind(given: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    if isinstance(given, Event):  # a program's own subclass is welcome too
        return given
    if isinstance(given, dict):
        if "kind" not in given:
            raise ValueError(f"the key 'kind' is missing; it is one of {', '.join(_KINDS)}")
        kind = str(given["kind"]).strip().lower()
        if kind == "relabel":
            cause = "a relabel belongs in an observed series' events.csv"
            raise InputError(cause, option="meta.aliases", advice="use [meta] aliases in a scenario")
        if kind not in _KINDS:
            raise ValueError(unknown("kind", kind, _KINDS))
        given = {**given, "kind": kind}
    return validate(given)


AnyEvent = Annotated[
    Nerf | Buff | Ban | Unban | Expansion | Rotation | RulesChange | Matchups | Setting,
    Field(discriminator="kind"),
    WrapValidator(_by_kind),
]

"""What a scenario's events ask of an engine: each is a step from one set of its settings to another."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from deckflux.core.errors import InputError
from deckflux.core.names import card_key, nearest
from deckflux.core.words import quoted
from deckflux.engines.games import settings_key
from deckflux.engines.loading import UserEngine
from deckflux.sim.events import Ban, Buff, Event, Nerf, Setting
from deckflux.sim.scenario import Scenario


class Step(NamedTuple):
    """Two keys of settings."""

    before: str
    after: str


class Asked(NamedTuple):
    setting: Setting  # the event, or what stands for an event of a card
    step: Step


def steps_of(scenario: Scenario, arms: Sequence[Sequence[Event]], engine: UserEngine) -> dict[int, Asked]:
    """By their `id`, the events that the engine measures. Settings stay changed until a later event changes them."""
    asked: dict[int, Asked] = {}
    for events in arms:
        changed: dict[str, Any] = {}
        for event in sorted(events, key=lambda event: event.period):
            try:
                if not (values := _values(event, engine, {**engine.settings, **changed})):
                    continue
                step = Step(settings_key(engine, changed), settings_key(engine, changed := changed | values))
                label = "" if isinstance(event, Setting) and not event.label else event.title
                setting = Setting(period=event.period, label=label, values=values)
                if asked.setdefault(id(event), Asked(setting, step)).step != step:
                    cause = "this change of settings follows other changes, which differ from one candidate to the next"
                    raise InputError(cause, code="shared_setting_late", advice="write it in each candidate instead")
            except InputError as error:
                raise scenario.blame(event, error) from None
    return asked


def _values(event: Event, engine: UserEngine, now: Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(event, Setting):
        return engine.checked(event.values)
    if isinstance(event, Nerf | Buff) and event.card:
        return engine.checked(_card_values(event, event.card, now))
    if isinstance(event, Ban) and (cards := [*filter(None, [event.card]), *event.cards]):
        if event.archetypes:
            raise InputError("with an engine, ban cards and decks in separate events")
        return engine.checked({_setting_of(card, "limit", now): event.limit for card in cards})
    return {}


def _card_values(event: Nerf | Buff, card: str, now: Mapping[str, Any]) -> dict[str, Any]:
    values, worse = {}, 1 if isinstance(event, Nerf) else -1
    if event.cost is not None or event.change == "mana":
        name = _setting_of(card, "cost", now)
        values[name] = max(now[name] + worse, 0) if event.cost is None else event.cost
        if (values[name] - now[name]) * worse < 0 and event.power_change is None:
            cause = f"{card!r} costs {now[name]:g} in the engine, so a cost of {event.cost} is no {event.kind}"
            raise InputError(cause, code="wrong_direction", option="events.kind")
    if event.power_change is not None:
        name = _setting_of(card, "power", now)
        values[name] = now[name] + event.power_change
    for key in ("draws", "key_bonus"):
        if getattr(event, key) is not None:
            values[_setting_of(card, key, now)] = getattr(event, key)
    if event.change == "text" or (event.change == "stat" and event.power_change is None):
        cause = f"an engine cannot play a {event.change} change of unstated size"
        raise InputError(cause, code="no_card_setting", advice='say what changes, in an event of kind = "setting"')
    if values and (event.playtest or event.appeal_factor != 1):
        cause = "the engine measures this change, so it takes no playtest and no appeal_factor"
        raise InputError(cause, advice="give an appeal_factor in an event of its own, which names the archetypes")
    return values


def _setting_of(card: str, key: str, now: Mapping[str, Any]) -> str:
    """The setting "CARD.key", which may be nested under others. Only its letters and digits count."""

    def letters(name: str) -> str:
        return re.sub(r"[\W_]+", "", card_key(name))

    wanted = letters(card) + letters(key)
    numbers = [name for name, value in now.items() if isinstance(value, int | float)]
    tails = {name: [name.split(".", depth)[-1] for depth in range(name.count(".") + 1)] for name in numbers}
    found = [name for name in numbers if wanted in map(letters, tails[name])]
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"both {quoted(found[:2])} could be the {key} of {card!r}", code="no_card_setting")
    cause = f"a change to a card reaches the engine as a setting, but its SETTINGS have no number '{card}.{key}'"
    if close := nearest(f"{card}.{key}", numbers):
        cause += f" (the nearest: {quoted(close)})"
    raise InputError(cause, code="no_card_setting", advice='add it, or write an event of kind = "setting"')

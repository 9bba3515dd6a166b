"""Between the form that describes a change and the keys of its event."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from deckflux.app.model.choices import RULES, Choices
from deckflux.app.model.forms import Draft
from deckflux.app.model.typed import as_percentages, as_text, typed_count, typed_fractions
from deckflux.app.model.work import Change
from deckflux.core.cards import STAT_POINT
from deckflux.core.errors import InputError
from deckflux.sim.events import Ban, Buff, Expansion, Nerf, Rotation, RulesChange
from deckflux.sim.rules import Rules

MOST_STATS, MOST_POINTS, MOST_NEW_DECKS, MOST_COPIES = 6, 10.0, 20, 3

_REPLACE: dict[str, str | bool] = {"adapt": "adapt", "stand-in": True, "illegal": False}
_DEAREST, _MOST_MEASURED_POINTS, _MOST_GAMES = 100, 49, 10**9


def keys_of(draft: Draft, choices: Choices) -> dict[str, Any]:
    """The event that the form describes, or an error that says what it lacks."""
    draft = choices.fitted(draft)
    return {"period": draft.period} | _KEYS[draft.subject](draft, choices)


def _direction(gain: float, unchanged: str) -> str:
    if not gain:
        raise InputError(unchanged)
    return "buff" if gain > 0 else "nerf"


def _card(draft: Draft, choices: Choices) -> dict[str, Any]:
    keys = _card_change(draft, choices)
    if draft.playtest:
        keys["playtest"] = typed_fractions(draft.playtest, -_MOST_MEASURED_POINTS, _MOST_MEASURED_POINTS)
        keys["playtest_games"] = typed_count(draft.playtest_games, "Games for each deck", 1, _MOST_GAMES)
    return keys


def _card_change(draft: Draft, choices: Choices) -> dict[str, Any]:
    card = choices.cards[draft.card].card
    if draft.card_action == "text":
        return {"kind": draft.text, "card": card.name, "change": "text"}
    if draft.card_action == "stats":
        kind = _direction(draft.stats, "0 stat points is no change")
        return {"kind": kind, "card": card.name, "power_change": draft.stats * STAT_POINT}
    cost = typed_count(draft.cost or "", "New cost", 0, _DEAREST)
    return {"kind": _direction(card.cost - cost, f"{card.name} costs {cost} already"), "card": card.name, "cost": cost}


def _ban(draft: Draft, choices: Choices) -> dict[str, Any]:
    if not draft.cards:
        raise InputError("pick one card or more")
    keys = {"kind": "ban", "cards": list(draft.cards), "replace": _REPLACE[draft.reaction]}
    return keys | _given(limit=draft.limit, successor=draft.successor)


def _deck(draft: Draft, choices: Choices) -> dict[str, Any]:
    if draft.deck_action == "ban":
        return {"kind": "ban", "archetypes": [draft.deck]} | _given(successor=draft.successor)
    kind = _direction(draft.points, "0 points is no change")
    return {"kind": kind, "archetypes": [draft.deck], "win_rate_change": draft.points / 100}


def _expansion(draft: Draft, choices: Choices) -> dict[str, Any]:
    keys = {"kind": "expansion", "new_decks": draft.new_decks} | _given(label=draft.label.strip())
    if name := draft.new_deck.strip():
        keys["new_decks"] = [_given(name=name, parent=draft.parent, matchups=typed_fractions(draft.matchups, 1, 99))]
    return keys


def _rotation(draft: Draft, choices: Choices) -> dict[str, Any]:
    if not (leaving := _given(sets=list(draft.sets), cards=list(draft.cards), archetypes=list(draft.decks))):
        raise InputError("pick what leaves")
    return {"kind": "rotation"} | leaving | ({"replace": _REPLACE[draft.reaction]} if draft.sets or draft.cards else {})


def _rule(draft: Draft, choices: Choices) -> dict[str, Any]:
    text = draft.rule_value or ""
    if values := choices.values_of(draft.rule):
        value = values[text]
    else:
        least, most = Rules.model_fields[draft.rule].metadata
        value = typed_count(text, RULES[draft.rule], least.ge, most.le)
    if draft.period == 1 and value == getattr(choices.setup.scenario.rules, draft.rule):
        raise InputError(f"“{RULES[draft.rule]}” is {as_text(value)} already")
    return {"kind": "rules", "label": rules_in_words({draft.rule: value}), "rules": {draft.rule: value}}


def rules_in_words(rules: Mapping[str, object]) -> str:
    return "; ".join(f"{RULES.get(rule, rule)}: {as_text(value)}" for rule, value in rules.items())


_KEYS = {"card": _card, "ban": _ban, "deck": _deck, "expansion": _expansion, "rotation": _rotation, "rule": _rule}


def _given(**keys: object) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value}


def draft_of(change: Change, choices: Choices) -> Draft | None:
    """The form that describes just this change; None if an opened scenario gave it more than the form can hold."""
    draft = Draft(editing=change.id, period=change.event.period).but(**_fields_of(change, choices))
    in_reach = abs(draft.stats) <= MOST_STATS and abs(draft.points) <= MOST_POINTS and draft.limit <= MOST_COPIES
    with suppress(InputError):
        again = Change(id=change.id, keys=keys_of(draft, choices))
        if in_reach and draft.new_decks <= MOST_NEW_DECKS and _meaning(again, choices) == _meaning(change, choices):
            return draft
    return None


def _meaning(change: Change, choices: Choices) -> Mapping[str, Any]:
    event = change.event
    keys = event.model_dump()
    if isinstance(event, RulesChange):
        keys["label"] = event.label or rules_in_words(event.rules)
    if isinstance(event, Ban):
        keys |= {"card": None, "cards": event.banned_cards}
    return keys | ({"replace": _reaction(event, choices)} if isinstance(event, Ban | Rotation) else {})


def _reaction(event: Ban | Rotation, choices: Choices) -> str:
    if event.adapts(choices.setup.catalogue.adapts):
        return "adapt"
    return "stand-in" if event.replace else "illegal"


def _fields_of(change: Change, choices: Choices) -> dict[str, Any]:
    event = change.event
    if isinstance(event, Nerf | Buff) and event.card:
        playtest = {"playtest": as_percentages(event.playtest), "playtest_games": str(event.playtest_games)}
        return {"card": event.card, **playtest, **_card_fields(event)}
    if isinstance(event, Nerf | Buff) and event.archetypes:
        return {"subject": "deck", "deck": event.archetypes[0], "points": round(100 * (event.win_rate_change or 0), 6)}
    if isinstance(event, Ban) and event.archetypes:
        return {
            "subject": "deck",
            "deck": event.archetypes[0],
            "deck_action": "ban",
            **_given(successor=event.successor),
        }
    if isinstance(event, Ban):
        banned = _given(cards=event.banned_cards, limit=event.limit, successor=event.successor)
        return {"subject": "ban", "reaction": _reaction(event, choices), **banned}
    if isinstance(event, Rotation):
        leaving = {"sets": event.sets, "cards": event.cards, "decks": event.archetypes}
        return {"subject": "rotation", "reaction": _reaction(event, choices), **leaving}
    if isinstance(event, Expansion) and event.stated_decks:
        deck = event.stated_decks[0]
        known = _given(new_deck=deck.name, parent=deck.parent, matchups=as_percentages(deck.matchups))
        return {"subject": "expansion", "label": event.label, **known}
    if isinstance(event, Expansion):
        return {"subject": "expansion", "label": event.label, "new_decks": event.new_decks or 0}
    if isinstance(event, RulesChange):
        rule, value = next(iter(event.rules.items()))
        return {"subject": "rule", "rule": rule, "rule_value": as_text(value)}
    return {}


def _card_fields(event: Nerf | Buff) -> dict[str, Any]:
    if event.cost is not None:
        return {"cost": str(event.cost)}
    if event.power_change is not None:
        return {"card_action": "stats", "stats": round(event.power_change / STAT_POINT)}
    return {"card_action": "text", "text": event.kind}

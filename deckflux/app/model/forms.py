"""What the page's forms offer, and what is made of the text in them: events, goals and limits."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, get_args

from deckflux.app.model.work import ATTACHED, Change, DataSet, Draft, Goals
from deckflux.app.wording import FIELDS, GOAL_LABELS
from deckflux.core.cards import STAT_POINT, Card, DeckList
from deckflux.core.errors import InputError
from deckflux.io.values import parse_numbers
from deckflux.sim.events import Ban, Buff, Event, Expansion, Matchups, Nerf, Rotation, RulesChange, Setting, Unban
from deckflux.sim.match.games import engine_for
from deckflux.sim.rules import PRESETS, Mulligan, Rules
from deckflux.sim.scenario.setup import Setup

# The rules that a patch can change, in their fields' words.
RULES = {
    "first_hand": "Opening hand, going first",
    "second_hand": "Opening hand, going second",
    "coin": "The second player gets the coin",
    "first_turn_draw": "The first player draws on turn 1",
    "turn_draws": "Cards drawn each turn",
    "mulligan": "Mulligan",
    "keep_cost": "Dearest card that a mulligan keeps",
    "min_lands": "Fewest lands in a kept hand",
    "max_lands": "Most lands in a kept hand",
    "hand_limit": "Hand limit",
    "starting_mana": "Mana on turn 1",
    "max_mana": "Most mana in a turn",
    "best_of": "Games in a match",
}
MOST_STATS, MOST_POINTS, MOST_NEW_DECKS, MOST_COPIES = 6, 10.0, 20, 3
_REPLACE: dict[str, str | bool] = {"adapt": "adapt", "stand-in": True, "illegal": False}
_NAMED_ALIKE = ("period", "label", "limit", "successor", "sets", "adopters")  # in an event and in a draft
_HIGHEST_COST, _MOST_MEASURED_POINTS, _MOST_GAMES = 100, 49, 10**9


def typed_number(text: str, label: str, low: float, high: float, counts: bool = False, whole: bool = False) -> float:
    """What was typed into the field `label`, read as a table's cell is: 2,000 is a count, and 2,5 a decimal."""
    with suppress(InputError):
        number = float(parse_numbers([text.strip()], counts=counts)[0])
        if low <= number <= high and (number.is_integer() or not whole):
            return number
    wanted = f"“{label}” takes a {'whole ' * whole}number from {low:,} to {high:,}"
    raise InputError(f"{wanted}, not {text!r}" if text.strip() else wanted)


def typed_count(text: str, label: str, low: int, high: int) -> int:
    return int(typed_number(text, label, low, high, counts=True, whole=True))


def typed_fractions(by_deck: Mapping[str, str], low: float, high: float) -> dict[str, float]:
    """For each deck, the fraction that was typed as a percentage or in points."""
    return {deck: round(typed_number(text, deck, low, high) / 100, 12) for deck, text in by_deck.items()}


def as_percentages(by_deck: Mapping[str, float]) -> dict[str, str]:
    """The reverse of `typed_fractions`."""
    return {deck: f"{100 * fraction:.10g}" for deck, fraction in by_deck.items()}


def as_text(value: object) -> str:
    """A rule or a reading option, as its field shows it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Mapping):
        return ", ".join(f"{key}={item}" for key, item in value.items())
    return "; ".join(value) if isinstance(value, list) else str(value)


def own_lists(setup: Setup, deck: str) -> Sequence[DeckList]:
    """Empty for a deck that only borrows a neighbour's."""
    return () if deck in setup.catalogue.evidence.borrowed else setup.catalogue.lists_of(deck)


class PlayedCard(NamedTuple):
    """A card, and the decks that hold it."""

    card: Card
    decks: list[str]


class Choices:
    """The decks, cards, sets and rules that the forms can pick from, at a scenario's start.

    The most played decks and cards come first, but lands last: they are played most and patched least.
    """

    def __init__(self, setup: Setup, settings: Mapping[str, Any]) -> None:
        held: dict[str, PlayedCard] = {}
        play: defaultdict[str, float] = defaultdict(float)
        for deck, share in zip(setup.start.archetypes, setup.start.shares, strict=True):
            for name, card in {card.name: card for each in own_lists(setup, deck) for card in each.cards}.items():
                held.setdefault(name, PlayedCard(card, [])).decks.append(deck)
                play[name] += share
        self.setup, self.decks = setup, list(setup.start.archetypes)
        in_order = sorted(held, key=lambda name: (held[name].card.is_land, -play[name], name))
        self.cards = {name: held[name] for name in in_order}
        self.bannable = list(dict.fromkeys([*self.cards, *sorted(setup.catalogue.played)]))
        self.banned = [card for card, removal in setup.catalogue.former.items() if removal and removal.kind == "ban"]
        self.sets = sorted({card_set for card_set in setup.catalogue.played.values() if card_set})
        self.shares = setup.course.shares[-1] if setup.launch else setup.start.shares  # without a patch
        self.settings = settings  # of the engine that the app was started with
        self.has_mana = bool(engine_for(setup.scenario.rules).dearest_cost)

    @property
    def rules(self) -> list[str]:
        return [rule for rule in RULES if rule in PRESETS[self.setup.scenario.rules.preset]]

    def cards_of(self, deck: str) -> list[str]:
        return [name for name, held in self.cards.items() if not deck or deck in held.decks]

    def subjects(self) -> list[str]:
        given = [*(["card", "ban", "unban"] if self.cards else []), *(["setting"] if self.settings else [])]
        return [*given, "deck", "matchups", "expansion", "rotation", "rule"]

    def card_actions(self, name: str) -> list[str]:
        has_cost = self.has_mana and not self.cards[name].card.is_land
        return ["cost", "stats", "text"] if has_cost else ["stats", "text"]

    def values_of(self, rule: str) -> dict[str, object]:
        """The values that a rule can take in this game, by their text. Empty if the rule is a number to be typed."""
        rules = self.setup.scenario.rules
        if isinstance(getattr(rules, rule), bool):
            return {as_text(value): value for value in (True, False)}
        values: dict[str, object] = {}
        for value in {"mulligan": get_args(Mulligan), "best_of": (1, 3)}.get(rule, ()):
            with suppress(InputError):
                rules.with_keys({rule: value})
                values[as_text(value)] = value
        return values

    def fitted(self, draft: Draft) -> Draft:
        """The draft as the form shows it. A choice that this data does not have is replaced by the first it has."""
        cards_of = draft.cards_of if self.cards_of(draft.cards_of) else ""
        card, rule = _among(draft.card, self.cards_of(cards_of)), _among(draft.rule, self.rules)
        return draft.replace(
            subject=_among(draft.subject, self.subjects()),
            cards_of=cards_of,
            card=card,
            card_action=_among(draft.card_action, self.card_actions(card)) if card else "cost",
            cost=draft.cost if card == draft.card and draft.cost is not None else self._next_cost(card),
            playtest=subset(draft.playtest, self.cards[card].decks) if card and card == draft.card else {},
            cards=[name for name in draft.cards if name in self.bannable or draft.subject == "unban"],
            adopters=[name for name in draft.adopters if name in self.decks],
            successor=_among(draft.successor, ["", *self.decks]),
            deck=_among(draft.deck, self.decks),
            parent=_among(draft.parent, ["", *self.decks]),
            matchups=subset(draft.matchups, self.decks),
            sets=[name for name in draft.sets if name in self.sets],
            decks=[name for name in draft.decks if name in self.decks],
            setting=_among(draft.setting, list(self.settings)),
            rule=rule,
            rule_value=self._rule_value(rule, draft.rule_value if rule == draft.rule else None),
        )

    def _next_cost(self, name: str) -> str:
        card = self.cards[name].card if name else None
        return str(card.cost + 1) if card and card.has_cost else ""

    def _rule_value(self, rule: str, typed: str | None) -> str:
        now = getattr(self.setup.scenario.rules, rule)
        if not (values := self.values_of(rule)):
            return str(now + 1) if typed is None else typed
        return typed if typed in values else next((text for text in values if values[text] != now), as_text(now))


def cleared(draft: Draft) -> Draft:
    """The form for the next change. It keeps only what was being looked at."""
    looked_at = {"subject", "cards_of", "card", "card_action", "deck", "deck_action", "rule", "setting"}
    return Draft(**draft.model_dump(include=looked_at))


def subset(words: Mapping[str, str], keys: Collection[str]) -> dict[str, str]:
    """The entries that have one of these keys."""
    return {key: text for key, text in words.items() if key in keys}


def _among(value: str, choices: list[str]) -> str:
    return value if value in choices else next(iter(choices), "")


def keys_of(draft: Draft, choices: Choices) -> dict[str, Any]:
    """The event that the form describes, or an error that says what it lacks."""
    draft = choices.fitted(draft)
    return {"period": draft.period} | _event_keys(draft, choices)


def _event_keys(draft: Draft, choices: Choices) -> dict[str, Any]:
    cards, replace = list(draft.cards), _REPLACE[draft.reaction]
    match draft.subject:
        case "card":
            return _card(draft, choices)
        case "setting":
            return _setting(draft, choices)
        case "rule":
            return _rule(draft, choices)
        case "ban" | "unban" if not cards:
            raise InputError("pick one card or more")
        case "ban":
            optional = _given(limit=draft.limit, successor=draft.successor, role=draft.role)
            return {"kind": "ban", "cards": cards, "replace": replace} | optional
        case "unban":
            return _given(kind="unban", cards=cards, adopters=list(draft.adopters), role=draft.role)
        case "deck" if draft.deck_action == "ban":
            return _given(kind="ban", archetypes=[draft.deck], successor=draft.successor)
        case "deck":
            kind = _direction(draft.points, "0 points is no change")
            return {"kind": kind, "archetypes": [draft.deck], "win_rate_change": draft.points / 100}
        case "matchups" if not draft.tables:
            raise InputError("upload the matchups that you measured")
        case "matchups":
            return {"kind": "matchups", "data": [f"{ATTACHED}/{name}" for name in draft.tables]}
        case "expansion":
            keys = {"kind": "expansion", "new_decks": draft.new_decks} | _given(label=draft.label.strip())
            if name := draft.new_deck.strip():
                matchups = typed_fractions(draft.matchups, 1, 99)
                keys["new_decks"] = [_given(name=name, parent=draft.parent, matchups=matchups)]
            return keys
    if not (leaving := _given(sets=list(draft.sets), cards=cards, archetypes=list(draft.decks))):
        raise InputError("pick what leaves")
    return {"kind": "rotation"} | leaving | ({"replace": replace} if draft.sets or cards else {})


def _direction(gain: float, unchanged: str) -> str:
    """The kind of event for this gain. If there is none, the error says `unchanged`."""
    if not gain:
        raise InputError(unchanged)
    return "buff" if gain > 0 else "nerf"


def _card(draft: Draft, choices: Choices) -> dict[str, Any]:
    keys = _card_change(draft, choices) | _given(role=draft.role)
    if keys["kind"] == "buff":
        keys |= _given(adopters=list(draft.adopters))
    elif draft.adopters:
        raise InputError("this is a nerf, so no deck would take the card up")
    if draft.playtest:
        keys["playtest"] = typed_fractions(draft.playtest, -_MOST_MEASURED_POINTS, _MOST_MEASURED_POINTS)
        keys["playtest_games"] = typed_count(draft.playtest_games, "Games for each deck", 1, _MOST_GAMES)
        keys |= {} if draft.opponents_patched else {"playtest_against": "unchanged"}
    return keys


def _card_change(draft: Draft, choices: Choices) -> dict[str, Any]:
    card = choices.cards[draft.card].card
    if draft.card_action == "text":
        return {"kind": draft.text, "card": card.name, "change": "text"}
    if draft.card_action == "stats":
        kind = _direction(draft.stats, "0 stat points is no change")
        return {"kind": kind, "card": card.name, "power_change": draft.stats * STAT_POINT}
    cost = typed_count(draft.cost or "", "New cost", 0, _HIGHEST_COST)
    return {"kind": _direction(card.cost - cost, f"{card.name} costs {cost} already"), "card": card.name, "cost": cost}


def _setting(draft: Draft, choices: Choices) -> dict[str, Any]:
    now, text = choices.settings[draft.setting], draft.setting_value.strip()
    value: object = text
    if isinstance(now, bool):
        value = not now
    elif isinstance(now, int | float):
        number = typed_number(text, "New value", -_MOST_GAMES, _MOST_GAMES, counts=isinstance(now, int))
        value = int(number) if isinstance(now, int) and number.is_integer() else number
    if value == now and draft.period == 1:
        raise InputError(f"“{draft.setting}” is {as_text(now)} already")
    return {"kind": "setting", "values": {draft.setting: value}}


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


def _given(**keys: object) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value}


def draft_of(change: Change, choices: Choices) -> Draft | None:
    """The form that describes just this change; None if an opened scenario gave it more than the form can hold."""
    event = change.event
    alike = _given(**{key: getattr(event, key, None) for key in _NAMED_ALIKE})
    role = change.keys.get("role")
    draft = Draft(editing=change.id, role=role if isinstance(role, str) else "", **alike | _fields_of(event))
    in_reach = abs(draft.stats) <= MOST_STATS and abs(draft.points) <= MOST_POINTS and draft.limit <= MOST_COPIES
    with suppress(InputError):
        again = Change(id=change.id, keys=keys_of(draft, choices)).event
        if in_reach and draft.new_decks <= MOST_NEW_DECKS and _canonical(again) == _canonical(event):
            return draft
    return None


def _canonical(event: Event) -> Mapping[str, Any]:
    """The event's keys with its defaults spelled out, so that two ways to state one event compare equal."""
    keys = event.model_dump()
    if isinstance(event, RulesChange):
        keys["label"] = event.label or rules_in_words(event.rules)
    if isinstance(event, Ban | Unban):
        keys |= {"card": None, "cards": (event.card,) if event.card else event.cards}
    return keys | ({"replace": _reaction(event)} if isinstance(event, Ban | Rotation) else {})


def _reaction(event: Ban | Rotation) -> str:
    return "adapt" if event.adapts else "stand-in" if event.replace else "illegal"


def _fields_of(event: Event) -> dict[str, Any]:
    """The draft's fields that come closest to the event, of those that have other names than its keys."""
    match event:
        case Nerf() | Buff() if event.card:
            playtest = {"playtest": as_percentages(event.playtest), "playtest_games": str(event.playtest_games)}
            fields = {"card": event.card, "opponents_patched": event.playtest_against == "patched", **playtest}
            if event.cost is not None:
                return fields | {"cost": str(event.cost)}
            if event.power_change is not None:
                return fields | {"card_action": "stats", "stats": round(event.power_change / STAT_POINT)}
            return fields | {"card_action": "text", "text": event.kind}
        case Nerf(archetypes=[deck]) | Buff(archetypes=[deck]):
            return {"subject": "deck", "deck": deck, "points": round(100 * (event.win_rate_change or 0), 6)}
        case Ban(archetypes=[deck]):
            return {"subject": "deck", "deck": deck, "deck_action": "ban"}
        case Ban():
            return {"subject": "ban", "cards": event.banned_cards, "reaction": _reaction(event)}
        case Unban():
            return {"subject": "unban", "cards": event.unbanned_cards}
        case Rotation():
            return {
                "subject": "rotation",
                "cards": event.cards,
                "decks": event.archetypes,
                "reaction": _reaction(event),
            }
        case Expansion(stated_decks=[new, *_]):
            return _given(
                subject="expansion", new_deck=new.name, parent=new.parent, matchups=as_percentages(new.matchups)
            )
        case Expansion():
            return {"subject": "expansion", "new_decks": event.new_decks or 0}
        case Matchups(data=tuple(paths)):
            return {"subject": "matchups", "tables": [path.removeprefix(f"{ATTACHED}/") for path in paths]}
        case Setting():
            name, value = next(iter(event.values.items()))
            return {"subject": "setting", "setting": name, "setting_value": as_text(value)}
        case RulesChange():
            rule, value = next(iter(event.rules.items()))
            return {"subject": "rule", "rule": rule, "rule_value": as_text(value)}
    return {}


def goals_in_force(goals: Goals, choices: Choices) -> Goals:
    """The goals as the form shows them. Until another is typed, the cap on share is 85% of the top deck's."""
    usual = str(max(math.floor(85 * choices.shares.max()), 1))
    deck = goals.deck if goals.deck in choices.decks else ""
    opponents = set(choices.decks) - {deck} if deck else ()
    max_share = usual if goals.max_share is None else goals.max_share
    return goals.replace(max_share=max_share, deck=deck, matchups=subset(goals.matchups, opponents))


def goal_keywords(goals: Goals, choices: Choices) -> dict[str, Any]:
    """The goals as `balance` and `review` take them, except that target matchups are rows and not yet a file."""

    def number(key: str, high: float) -> float:
        return typed_number(texts[key], GOAL_LABELS[key], 0.1, high)

    goals = goals_in_force(goals, choices)
    texts = {key: text for key in GOAL_LABELS if (text := getattr(goals, key).strip())}
    keywords: dict[str, Any] = {
        key: number(key, high) / 100 for key, high in (("max_share", 100), ("class_parity", 25)) if key in texts
    }
    if "win_rate_band" in texts:
        band = number("win_rate_band", 25)
        keywords |= {"min_win_rate": (50 - band) / 100, "max_win_rate": (50 + band) / 100}
    if "effective_decks" in texts:
        keywords["min_effective_decks"] = number("effective_decks", 500)
    if targets := typed_fractions(goals.matchups, 1, 99):
        keywords["target_matchups"] = [[goals.deck, opponent, rate] for opponent, rate in targets.items()]
        tolerance = typed_number(goals.matchup_tolerance, FIELDS["matchup_tolerance"], 0.1, 25)
        keywords["matchup_tolerance"] = tolerance / 100
    if not keywords:
        raise InputError("fill in one goal or more")
    return keywords


def usable_levers(choices: Choices) -> list[str]:
    if choices.settings or not choices.cards:
        return ["setting" if choices.settings else "strength"]
    return ["cost", "power", "ban", "strength"] if choices.has_mana else ["power", "ban", "strength"]


def lockable(choices: Choices) -> list[str]:
    return list(choices.settings or dict.fromkeys([*choices.decks, *choices.bannable]))


def limit_keywords(data: DataSet, choices: Choices) -> dict[str, Any]:
    """The limits as `balance` takes them, without the levers and locks that this data does not have.

    The default lever for Magic is a ban, because printed cards cannot be changed.
    """
    limits, usable = data.forms.limits, usable_levers(choices)
    usual = "ban" if "ban" in usable and choices.setup.scenario.rules.preset == "magic" else usable[0]
    roles = {card: role for role, cards in limits.roles.items() for card in cards if card in choices.bannable}
    return _given(roles=roles) | {
        "levers": [lever for lever in limits.levers if lever in usable] or [usual],
        "lock": [name for name in limits.lock if name in lockable(choices)],
        "max_changes": limits.max_changes,
        "max_step": limits.max_step or None,
        "nerfs_only": limits.nerfs_only,
    }


def behaviour_keys(data: DataSet) -> dict[str, Any]:
    """The sidebar's behaviour, as `forecast` and `compare` take it."""
    return {key.partition(".")[2]: value for key, value in data.settings.items() if key.startswith("behaviour.")}

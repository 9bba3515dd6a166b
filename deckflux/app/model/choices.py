"""What the forms can pick from, at a scenario's start."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import NamedTuple, get_args

from deckflux.app.model.forms import Draft
from deckflux.app.model.typed import as_text
from deckflux.core.cards import Card
from deckflux.core.errors import InputError
from deckflux.sim.match.games import engine_for
from deckflux.sim.rules import PRESETS, Mulligan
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


class Held(NamedTuple):
    card: Card
    decks: list[str]


class Choices:
    """The most played decks and cards come first, but lands last: they are played most and patched least."""

    def __init__(self, setup: Setup) -> None:
        held: dict[str, Held] = {}
        play: defaultdict[str, float] = defaultdict(float)
        for deck, share in zip(setup.start.archetypes, setup.start.shares, strict=True):
            for name, card in {card.name: card for own in setup.catalogue.lists_of(deck) for card in own.cards}.items():
                held.setdefault(name, Held(card, [])).decks.append(deck)
                play[name] += share
        self.setup, self.decks = setup, list(setup.start.archetypes)
        in_order = sorted(held, key=lambda name: (held[name].card.is_land, -play[name], name))
        self.cards = {name: held[name] for name in in_order}
        self.bannable = list(dict.fromkeys([*self.cards, *sorted(setup.catalogue.played)]))
        self.sets = sorted({card_set for card_set in setup.catalogue.played.values() if card_set})
        self.has_mana = bool(engine_for(setup.scenario.rules).dearest_cost)

    @property
    def rules(self) -> list[str]:
        return [rule for rule in RULES if rule in PRESETS[self.setup.scenario.rules.preset]]

    def cards_of(self, deck: str) -> list[str]:
        return [name for name, held in self.cards.items() if not deck or deck in held.decks]

    def subjects(self) -> list[str]:
        return [*(["card", "ban"] if self.cards else []), "deck", "expansion", "rotation", "rule"]

    def card_actions(self, name: str) -> list[str]:
        has_cost = self.has_mana and not self.cards[name].card.is_land
        return ["cost", "stats", "text"] if has_cost else ["stats", "text"]

    def values_of(self, rule: str) -> dict[str, object]:
        """By their words, the values that this game's rule can take; none if it is any number."""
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
        """The draft as the form shows it: what this data does not have gives way to its first choice."""
        cards_of = draft.cards_of if self.cards_of(draft.cards_of) else ""
        card, rule = _among(draft.card, self.cards_of(cards_of)), _among(draft.rule, self.rules)
        return draft.but(
            subject=_among(draft.subject, self.subjects()),
            period=min(draft.period, self.setup.periods),
            cards_of=cards_of,
            card=card,
            card_action=_among(draft.card_action, self.card_actions(card)) if card else "cost",
            cost=draft.cost if card == draft.card and draft.cost is not None else self._dearer(card),
            playtest=only(draft.playtest, self.cards[card].decks) if card and card == draft.card else {},
            cards=[name for name in draft.cards if name in self.bannable],
            successor=_among(draft.successor, ["", *self.decks]),
            deck=_among(draft.deck, self.decks),
            parent=_among(draft.parent, ["", *self.decks]),
            matchups=only(draft.matchups, self.decks),
            sets=[name for name in draft.sets if name in self.sets],
            decks=[name for name in draft.decks if name in self.decks],
            rule=rule,
            rule_value=self._rule_value(rule, draft.rule_value if rule == draft.rule else None),
        )

    def _dearer(self, name: str) -> str:
        card = self.cards[name].card if name else None
        return str(card.cost + 1) if card and card.has_cost else ""

    def _rule_value(self, rule: str, typed: str | None) -> str:
        now = getattr(self.setup.scenario.rules, rule)
        if not (values := self.values_of(rule)):
            return str(now + 1) if typed is None else typed
        return typed if typed in values else next((text for text in values if values[text] != now), as_text(now))


def only(words: Mapping[str, str], keys: Collection[str]) -> dict[str, str]:
    return {key: text for key, text in words.items() if key in keys}


def _among(value: str, choices: list[str]) -> str:
    return value if value in choices else next(iter(choices), "")

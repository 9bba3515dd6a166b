"""Draw and damage odds, exact and simulated."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path

from deckflux.core.cards import MAX_DECK_SIZE, DeckList
from deckflux.core.errors import InputError
from deckflux.core.notes import Note, texts_at, warn
from deckflux.io.files import StrPath
from deckflux.sim.streams import stream
from deckflux.studies.odds.dealing import Dealing
from deckflux.studies.odds.deck import check_costs, check_game, check_lands, find_list, with_basics
from deckflux.studies.odds.presets import london_mulligan, opening_of, preset_rules
from deckflux.studies.odds.questions import chance_draw_odds, damage_odds, draw_odds
from deckflux.studies.odds.report import Odds
from deckflux.studies.odds.wanted import Makeup, Wanted, from_cards, from_counts, from_lands, means_lands

_TABLE_COPIES = 10
_FEWEST_LANDS = 0.3  # of the deck, in the table of land drops
_MOST_TRIALS, _MOST_SHOTS, _MOST_TARGETS, _LARGEST_HAND = 5_000_000, 100, 20, 10


def odds(
    copies: int | Sequence[int] = (),
    turn: int | None = None,
    *,
    preset: str | None = None,
    second: bool = False,
    mulligan: bool = False,
    at_least: int | Sequence[int] = 1,
    deck: StrPath | DeckList | None = None,
    cards: str | Sequence[str] = (),
    list_name: str | None = None,
    card_file: StrPath | None = None,
    keep_cost: int | None = None,
    deck_size: int | None = None,
    hand: int | None = None,
    lands: int | None = None,
    land_drops: bool = False,
    keep_lands: Sequence[int] = (),
    down_to: int | None = None,
    basics: int | None = None,
    is_basic: bool = False,
    basic_cards: str | Sequence[str] = (),
    extra_draws: int = 0,
    chance_draws: int = 0,
    chance: float = 0.5,
    shots: int | None = None,
    targets: Sequence[int] = (),
    trials: int = 200_000,
    seed: int = 0,
    out: StrPath | None = None,
) -> Odds:
    """The chance of holding a card or a combination by a turn, or of killing a target with random shots.

    Several `copies`, or several `cards` of a `deck`, make a combination. Leave them out, or `turn`, for a table.
    `preset` is "hearthstone" (the default), "magic", "pocket" or "plain". `mulligan` replaces every card that is not
    wanted or, in Magic, every hand without the wanted cards. docs/reference/methods.md has each game's rules.

    >>> round(odds(2, 4, mulligan=True).exact, 4)
    0.5427
    >>> round(odds(turn=3, preset="magic", lands=24, trials=100).exact, 4)
    0.7887
    """
    copies = _wholes("--copies", copies, 1, MAX_DECK_SIZE)
    at_least = _wholes("--at-least", at_least, 1, MAX_DECK_SIZE) or [1]
    cards = [cards] if isinstance(cards, str) else list(cards)
    basic_cards = [basic_cards] if isinstance(basic_cards, str) else list(basic_cards)
    keep_lands = _wholes("--keep-lands", keep_lands, 0, _LARGEST_HAND)
    _wholes("--down-to", down_to, 1, _LARGEST_HAND)
    _wholes("--lands", lands, 1, MAX_DECK_SIZE)
    _wholes("--basics", basics, 1, MAX_DECK_SIZE)
    for flag, number in (("--turn", turn), ("--extra-draws", extra_draws), ("--chance-draws", chance_draws)):
        _wholes(flag, number, 0, 100)
    _wholes("--keep-cost", keep_cost, 0, 100)
    _wholes("--hand", hand, 0, _LARGEST_HAND)
    _wholes("--trials", trials, 1, _MOST_TRIALS)
    if not 0 <= chance <= 1:
        raise InputError(f"--chance must be a fraction from 0 to 1, not {chance:g}")
    if deck is None and (cards or list_name or card_file or keep_cost is not None):
        raise InputError("--card, --list, --card-file and --keep-cost are about a deck list; give one with --deck")
    if deck is not None and (copies or deck_size is not None):
        raise InputError("a deck list fixes the copies and the deck's size; name its cards with --card")
    if (basic_cards and deck is None) or (deck is not None and (basics is not None or is_basic)):
        raise InputError("name a deck list's Basics with --basic; without a list, count them with --basics")

    given = {
        "--lands": lands is not None,
        "--land-drops": land_drops,
        "--keep-lands": bool(keep_lands),
        "--down-to": down_to is not None,
        "--basics": basics is not None,
        "--basic": bool(basic_cards),
        "--is-basic": is_basic,
        "--mulligan": mulligan,
        "--keep-cost": keep_cost is not None,
    }
    rules, rng = preset_rules(preset, given), stream(seed, "odds")
    if land_drops and at_least != [1] and not (copies or cards):
        raise InputError("--land-drops wants a land for each turn; for a fixed number, give --at-least without it")
    only_lands = lands is not None and not copies and deck is None and at_least == [1] and turn != 0
    makeup = Makeup(lands, land_drops or only_lands, basics, is_basic)
    wants_cards = bool(copies or cards) or not makeup.land_drops
    london = london_mulligan(mulligan and wants_cards, mulligan and makeup.land_drops, keep_lands, down_to)
    dealt = hand if hand is not None else rules.second_hand if second else rules.first_hand
    opening = opening_of(rules.preset, mulligan, keep_cost, london)
    skips = not (second or rules.first_turn_draw)
    dealing = Dealing(rules.preset, second, dealt, opening, skips, extra_draws, chance_draws, chance)
    of_deck = copies or deck or second or extra_draws or any(given.values()) or {turn, deck_size, hand} != {None}
    notes: list[Note] = []
    if shots is not None or targets:
        if of_deck or chance_draws:
            raise InputError("ask about draws or about --shots, not both at once")
        result = damage_odds(*_checked_damage(shots, targets), trials, rng)
    elif chance_draws and not of_deck:
        result = chance_draw_odds(chance_draws, chance, trials, rng)
    else:
        if makeup.land_drops and turn == 0:
            raise InputError("land drops begin on turn 1; for the opening hand, leave out --land-drops")
        if deck is None:
            if keep_lands and lands is None and not makeup.land_drops:
                raise InputError("--keep-lands needs the number of --lands in the deck")
            wanted = _counted(copies, at_least, rules.deck_size if deck_size is None else deck_size, dealing, makeup)
        else:
            found = with_basics(find_list(deck, list_name, Path(card_file) if card_file else None, notes), basic_cards)
            if keep_cost is not None:
                check_costs(found)
            if lands is None and (land_drops or keep_lands or any(means_lands(name, found) for name in cards)):
                check_lands(found, notes)
            if preset is None and hand is None:
                check_game(found, notes)
            wanted = _listed(cards, at_least, found, dealing, makeup)
        if rules.preset == "pocket" and not any(wanted[0].draw.marked):
            advice = "count them with --basics" if deck is None else "name each with --basic"
            warn(f"No card is known to be a Basic Pokémon, so the opening hand is not sure of one; {advice}.", notes)
        result = replace(draw_odds(wanted, turn, dealing, trials, rng), warnings=tuple(texts_at("warning", notes)))
    if out is not None:
        result.save(out)
    return result


def _counted(copies: list[int], at_least: list[int], deck_size: int, dealing: Dealing, makeup: Makeup) -> list[Wanted]:
    dealing.check(deck_size)
    if makeup.land_drops and makeup.lands is None:
        if copies:
            raise InputError("--land-drops beside --copies needs the number of --lands in the deck")
        fewest = max(round(_FEWEST_LANDS * deck_size), 1)
        counts = range(fewest, min(fewest + _TABLE_COPIES, deck_size + 1))
        return [from_counts([], at_least, deck_size, dealing, replace(makeup, lands=count)) for count in counts]
    if makeup.lands and not (copies or makeup.land_drops):
        return [from_lands(makeup.lands, at_least, deck_size, dealing)]
    most = min(_TABLE_COPIES, makeup.basics or deck_size) if makeup.is_basic else deck_size - (makeup.basics or 0)
    table = range(at_least[0], max(min(_TABLE_COPIES, most), at_least[0]) + 1)
    asked = [copies] if copies or makeup.land_drops else [[count] for count in table]
    return [from_counts(counts, at_least, deck_size, dealing, makeup) for counts in asked]


def _listed(cards: list[str], at_least: list[int], deck: DeckList, dealing: Dealing, makeup: Makeup) -> list[Wanted]:
    dealing.check(len(deck.draw_pile))
    names = [card.name for card in deck.draw_pile]
    every_card = [[name] for name in dict.fromkeys(names) if names.count(name) >= at_least[0]]
    asked = [cards] if cards or makeup.land_drops else every_card
    if not asked:
        raise InputError(f"no card has {at_least[0]} copies", deck.source, f"list {deck.name!r}")
    return [from_cards(parts, at_least, deck, dealing, makeup) for parts in asked]


def _checked_damage(shots: int | None, targets: Sequence[int]) -> tuple[int, list[int]]:
    if shots is None or not 1 <= len(targets) <= _MOST_TARGETS:
        raise InputError(f"random damage needs --shots, and the health of 1 to {_MOST_TARGETS} --targets")
    return _wholes("--shots", shots, 1, _MOST_SHOTS)[0], _wholes("a target's health", targets, 1, 1_000_000)


def _wholes(what: str, given: int | Sequence[int] | None, least: int, most: int) -> list[int]:
    numbers = [] if given is None else list(given) if isinstance(given, Sequence) else [given]
    for number in numbers:
        if not (least <= number <= most and isinstance(number, Integral)):
            raise InputError(f"{what} must be a whole number from {least} to {most:,}, not {number}")
    return [int(number) for number in numbers]

"""`odds`: check the question, and answer it both by counting and by simulation.

There are three kinds of question: cards by a turn, chance draws alone, and random damage.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.random import Generator

from deckflux.core.cards import MAX_DECK_SIZE, DeckList
from deckflux.core.errors import InputError, whole_number
from deckflux.core.names import fold, unknown
from deckflux.core.notes import Note, info, warning
from deckflux.core.words import counted, listed
from deckflux.io.decklists.cards import CardAliases, read_card_data
from deckflux.io.files import StrPath
from deckflux.sim.rules import PRESETS, Rules
from deckflux.sim.streams import stream
from deckflux.studies.odds import wanted
from deckflux.studies.odds.damage import exact_kills, simulated_kills
from deckflux.studies.odds.dealing import Dealing, DrawProblem, GuaranteedBasic, London, Opening, Replacement, binomial
from deckflux.studies.odds.result import Odds

_TABLE_TURNS = range(1, 11)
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
    card_aliases: CardAliases | None = None,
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

    docs/reference/methods.md has each game's rules.

    Args:
        copies: Copies of the wanted card in the deck; several numbers make a combination. Leave it out for a table.
        turn: The turn by which to hold it; 0 is the opening hand. Leave it out for a table of turns 1 to 10.
        preset: Whose rules deal the cards: "hearthstone", "magic", "pocket" or "plain". By default those of the
            game that `deck` is from, or else Hearthstone's.
        second: Go second, or be on the draw.
        mulligan: Replace every card that is not wanted or, in Magic, every hand without the wanted cards.
        at_least: Copies needed: one number, or one for each part of the combination.
        deck: A deck list, or a file or folder of them, in place of `copies` and `deck_size`.
        cards: The list's wanted cards, each a name, "A|B" for either, or "lands". Leave it out for every card.
        list_name: The name or archetype of the list, where `deck` holds several.
        card_file: Card data that gives the list its costs and types.
        card_aliases: Other names of cards, each with the name to use; or a table of them, or a card file.
        keep_cost: Replace the list's cards that cost more than this, as simulated matches do.
        deck_size: Cards in the deck; by default the preset's.
        hand: Cards in the opening hand; by default the preset's. With 0, only the draws count.
        lands: Magic: lands in the deck. Given alone, it asks for land drops.
        land_drops: Magic: want a land for every turn up to `turn`.
        keep_lands: Magic: the fewest and the most lands in a hand to keep.
        down_to: Magic: the size of a hand that is always kept; by default 5.
        basics: Pocket: Basic Pokémon in the deck.
        is_basic: Pocket: the first of `copies` are among the Basics.
        basic_cards: Pocket: the names of the list's Basics.
        extra_draws: Cards drawn besides one a turn.
        chance_draws: Tries at an extra card. Given alone, it asks how many succeed.
        chance: The chance that each try succeeds.
        shots: Shots of 1 damage, each at a random living target.
        targets: Each target's health. The answer is about the first.
        trials: Simulated games for each chance.
        seed: Seeds the simulated games.
        out: A folder for the report and its table.

    >>> round(odds(2, 4, mulligan=True).exact, 4)
    0.5427
    >>> round(odds(turn=3, preset="magic", lands=24, trials=100).exact, 4)
    0.7887
    """
    copies = _whole_numbers("--copies", copies, 1, MAX_DECK_SIZE)
    at_least = _whole_numbers("--at-least", at_least, 1, MAX_DECK_SIZE) or [1]
    keep_lands = _whole_numbers("--keep-lands", keep_lands, 0, _LARGEST_HAND)
    cards, basic_cards = ([names] if isinstance(names, str) else list(names) for names in (cards, basic_cards))
    down_to = _if_given("--down-to", down_to, 1, _LARGEST_HAND)
    deck_size = _if_given("--deck-size", deck_size, 2, MAX_DECK_SIZE)
    lands = _if_given("--lands", lands, 1, MAX_DECK_SIZE)
    basics = _if_given("--basics", basics, 1, MAX_DECK_SIZE)
    turn = _if_given("--turn", turn, 0, 100)
    keep_cost = _if_given("--keep-cost", keep_cost, 0, 100)
    hand = _if_given("--hand", hand, 0, _LARGEST_HAND)
    extra_draws = whole_number(extra_draws, "--extra-draws", 0, 100)
    chance_draws = whole_number(chance_draws, "--chance-draws", 0, 100)
    trials = whole_number(trials, "--trials", 1, _MOST_TRIALS)
    if not 0 <= chance <= 1:
        raise InputError(f"--chance must be a fraction from 0 to 1, not {chance:g}")
    if deck is None and (cards or list_name or card_file or card_aliases or keep_cost is not None):
        raise InputError("--card, --list, --card-file, --card-aliases and --keep-cost need a list; give --deck")
    if deck is not None and (copies or deck_size is not None):
        raise InputError("a deck list fixes the copies and the deck's size; name its cards with --card")
    if (basic_cards and deck is None) or (deck is not None and (basics is not None or is_basic)):
        raise InputError("name a deck list's Basics with --basic; without a list, count them with --basics")
    flags: dict[tuple[str, ...], dict[str, object]] = {  # those of some games only, by their presets
        ("magic",): {"--lands": lands, "--land-drops": land_drops, "--keep-lands": keep_lands, "--down-to": down_to},
        ("pocket",): {"--basics": basics, "--basic": basic_cards, "--is-basic": is_basic},
        ("hearthstone", "magic", "plain"): {"--mulligan": mulligan},
        ("hearthstone", "plain"): {"--keep-cost": keep_cost is not None},
    }
    given = {flag: presets for presets, values in flags.items() for flag, value in values.items() if value}
    notes: list[Note] = []
    found, keys = None, {"preset": "hearthstone" if preset is None else fold(preset)}
    if deck is not None:
        data = read_card_data(card_file, notes, card_aliases)
        found = wanted.find_list(deck, list_name, data, notes)
        found = wanted.with_basics(found, wanted.by_listed_names(basic_cards, found, data))
        cards = wanted.by_listed_names(cards, found, data)
        if preset is None and hand is None and keep_cost is None and (known := wanted.rules_of(found)):
            game, keys = known
            finding = f"The list looks like one of {game}, so it is dealt as in that game."
            notes.append(info("rules_from_lists", finding, option="preset", advice="--preset sets other rules."))
    if keys["preset"] not in PRESETS:
        raise InputError(unknown("preset", keys["preset"], PRESETS))
    for flag, presets in given.items():
        if keys["preset"] not in presets:
            raise InputError(f"{flag} goes with --preset {listed(presets, word='or')}, not {keys['preset']}")
    rules, rng = Rules.model_validate(keys), stream(whole_number(seed, "seed", 0), "odds")
    if land_drops and at_least != [1] and not (copies or cards):
        raise InputError("--land-drops wants a land for each turn; for a fixed number, give --at-least without it")

    is_about_deck = copies or deck or second or extra_draws or given or {turn, deck_size, hand} != {None}
    if shots is not None or targets:
        if is_about_deck or chance_draws:
            raise InputError("ask about draws or about --shots, not both at once")
        result = _damage_odds(shots, targets, trials, rng)
    elif chance_draws and not is_about_deck:
        result = _chance_draw_odds(chance_draws, chance, trials, rng)
    else:
        land_drops |= lands is not None and not copies and deck is None and at_least == [1] and turn != 0
        opening: Opening = GuaranteedBasic() if rules.preset == "pocket" else Replacement(mulligan, keep_cost)
        if rules.preset == "magic":
            wants_cards = bool(copies or cards) or not land_drops
            opening = _london(mulligan and wants_cards, mulligan and land_drops, keep_lands, down_to)
        dealt = hand if hand is not None else rules.second_hand if second else rules.first_hand
        skips_first_draw = not (second or rules.first_turn_draw)
        dealing = Dealing(rules.preset, second, dealt, opening, skips_first_draw, extra_draws, chance_draws, chance)
        question = wanted.Question(dealing, at_least, lands, land_drops, basics, is_basic)
        if land_drops and turn == 0:
            raise InputError("land drops begin on turn 1; for the opening hand, leave out --land-drops")
        if found is None:
            if keep_lands and lands is None and not land_drops:
                raise InputError("--keep-lands needs the number of --lands in the deck")
            problems = question.of_counts(copies, deck_size or rules.deck_size)
        else:
            if keep_cost is not None:
                wanted.check_costs(found)
            if lands is None and (land_drops or keep_lands or any(wanted.means_lands(name, found) for name in cards)):
                wanted.check_lands_are_known(found)
            problems = question.of_list(cards, found)
        if rules.preset == "pocket" and not any(problems[0].marked):
            notes.append(_no_basics(has_list=deck is not None))
        result = _draw_odds(problems, turn, dealing, trials, rng, notes)
    if out is not None:
        result.save(out)
    return result


def _whole_numbers(what: str, given: int | Sequence[int] | None, least: int, most: int) -> list[int]:
    numbers = [] if given is None else list(given) if isinstance(given, Sequence) else [given]
    return [whole_number(number, what, least, most) for number in numbers]


def _if_given(flag: str, number: int | None, least: int, most: int) -> int | None:
    return None if number is None else whole_number(number, flag, least, most)


def _london(seeks_wanted: bool, seeks_lands: bool, keep_lands: Sequence[int], down_to: int | None) -> London:
    """A player who wants land drops keeps the hands that simulated matches keep, unless `keep_lands` says which."""
    if keep_lands and (len(keep_lands) != 2 or keep_lands[0] > keep_lands[1]):
        raise InputError("--keep-lands takes the fewest and the most lands in a hand to keep, as in 2,5")
    usual = PRESETS["magic"]["min_lands"], PRESETS["magic"]["max_lands"]
    lands = (keep_lands[0], keep_lands[1]) if keep_lands else usual if seeks_lands else None
    if down_to is not None and not (seeks_wanted or lands):
        raise InputError("--down-to limits the mulligans of --mulligan or --keep-lands; give one of them")
    return London(seeks_wanted, lands, London.down_to if down_to is None else down_to)


def _no_basics(has_list: bool) -> Note:
    finding = "No card is known to be a Basic Pokémon, so the opening hand is not sure of one."
    if has_list:
        return warning("no_basics", finding, option="basic_cards", advice="Name each with --basic.")
    return warning("no_basics", finding, option="basics", advice="Count them with --basics.")


def _draw_odds(
    problems: list[DrawProblem], turn: int | None, dealing: Dealing, trials: int, rng: Generator, notes: list[Note]
) -> Odds:
    turns, rows = _TABLE_TURNS if turn is None else [turn], []
    solved = {}  # cards with the same counts share their games, or a list of a hundred names would take minutes
    for problem in problems:
        if (counts := (problem.count(marked=True), problem.count(marked=False), problem.needs)) not in solved:
            solved[counts] = dealing.odds(problem, turns, trials, rng)
        label = problem.label or counted(sum(problem.marked), "land")
        rows += [(label, number, *chances) for number, chances in zip(turns, solved[counts], strict=True)]
    table = _with_errors(pd.DataFrame(rows, columns=["outcome", "turn", "exact", "monte_carlo"]), trials)
    question, terms = _draw_question(problems, turn, dealing), tuple(dealing.describe(problems[0]))
    return Odds(question, table, trials, terms, dealing.policy, is_table=len(rows) > 1, notes=tuple(notes))


def _draw_question(problems: list[DrawProblem], turn: int | None, dealing: Dealing) -> str:
    first = problems[0]
    what = first.label if len(problems) == 1 else "each of these"
    when = "each turn" if turn is None else f"turn {turn}"
    if first.land_drops:
        lands = counted(sum(first.marked), "land") if len(problems) == 1 else "these counts of lands"
        holding = f", and holding {what} by then" if first.label else ""
        return f"Making every land drop up to {when} with {lands}{holding}, {dealing.seat}"
    if not dealing.hand:
        return f"Drawing {what} by {when}"
    if turn == 0 and dealing.preset != "hearthstone":
        return f"Holding {what} in the opening hand"
    return f"Holding {what} by {when}, {dealing.seat}"


def _chance_draw_odds(tries: int, chance: float, trials: int, rng: Generator) -> Odds:
    exact, drawn = binomial(tries, chance), rng.binomial(tries, chance, trials)
    rows = [(f"{n} or more extra cards", sum(exact[n:]), (drawn >= n).mean()) for n in range(1, tries + 1)]
    table = _with_errors(pd.DataFrame(rows, columns=["outcome", "exact", "monte_carlo"]), trials)
    terms = (f"Each try draws a card {100 * chance:g}% of the time, whatever the others did.",)
    return Odds(f"At least one extra card from {counted(tries, 'try')}", table, trials, terms)


def _damage_odds(shots: int | None, targets: Sequence[int], trials: int, rng: Generator) -> Odds:
    if shots is None or not 1 <= len(targets) <= _MOST_TARGETS:
        raise InputError(f"random damage needs --shots, and the health of 1 to {_MOST_TARGETS} --targets")
    shots = whole_number(shots, "--shots", 1, _MOST_SHOTS)
    healths = _whole_numbers("a target's health", targets, 1, 1_000_000)
    outcomes = [f"target {number} ({health} health) dies" for number, health in enumerate(healths, start=1)]
    exact, simulated = exact_kills(healths, shots), simulated_kills(healths, shots, trials, rng)
    table = _with_errors(pd.DataFrame({"outcome": outcomes, "exact": exact, "monte_carlo": simulated}), trials)
    terms = ("Each shot deals 1 damage to a random living target; a dead one stops being a target.",)
    question = f"Killing the first target ({healths[0]} health) with {counted(shots, 'random shot')}"
    return Odds(question, table, trials, terms)


def _with_errors(table: pd.DataFrame, trials: int) -> pd.DataFrame:
    exact = table["exact"].clip(0, 1)  # a sum of rounded chances can pass 1
    return table.assign(exact=exact, standard_error=np.sqrt(exact * (1 - exact) / trials))

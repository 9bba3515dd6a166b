"""Estimate behaviour from players' switches: the deck that each plays in one period, and in the next.

A player on deck j reconsiders with a chance r that depends on whether their record was a losing one, and then picks by
the choice rule, which is a conditional logit:

    P(i | j, record) = (1 - r_record) · [i = j] + r_record · pick(i | j)

Every deck has a free appeal in every period, so the rule's parameters rest on who went where, and not on which decks
were popular. `count_switches` makes the table of counts, and `fit_switches` fits the rule to it.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Final

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import expit, softmax

from deckflux.analysis.view import MetaView
from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.kernels import RESPONSES, Shape
from deckflux.core.series import is_unclassified
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.choice.rule import USUAL_GAMES, Pulls, features, losing_chances
from deckflux.sim.choice.terms import SHARE_FLOOR, TERMS, Responses
from deckflux.studies.fit.evidence import FitEvidence, KeyEstimate, depend_on_origin

# Counting the switches

# Players are split into groups, for cross-validation and for standard errors clustered by player.
_PLAYER_GROUPS = 20
# Players experiment after a launch, so those days are left out: the longer span, if that leaves enough periods.
_LONG_WAIT_DAYS, _SHORT_WAIT_DAYS = 42, 21


@dataclass(frozen=True, eq=False)
class Switches:
    """Counts of choices. Step s leads from the period in row `periods[s]` to the next, among that step's `decks`."""

    periods: Ints
    decks: Ints  # [step, deck]
    counts: Floats  # [group, step, had a losing record, to, from]; the last `to` is every other deck
    players: int
    games: int  # in a typical record; 0 if records are not known

    @property
    def moves(self) -> int:
        """How many choices were of another deck."""
        return int(self.counts.sum() - np.trace(self.counts, axis1=3, axis2=4).sum())


def count_switches(spells: pd.DataFrame, evidence: FitEvidence) -> Switches | None:
    """Count each player's main deck in a period against that in the next. None if nobody is seen in two in a row."""
    choices = consecutive_choices(spells, evidence.view)
    choices = choices[_ordinary_steps(evidence)[choices["period"]]]
    periods, decks, counts = [], [], []
    for period, rows in choices.groupby("period"):
        number = int(str(period))
        leading = pd.Index(evidence.leading(slice(number, number + 2)))
        origin, target = (leading.get_indexer(pd.Index(rows[side])) for side in ("deck", "next_deck"))
        cells = rows["player"].to_numpy() % _PLAYER_GROUPS, rows["lost"].to_numpy(int), target, origin
        table = np.zeros((_PLAYER_GROUPS, 2, len(leading) + 1, len(leading)))
        np.add.at(table, tuple(index[origin >= 0] for index in cells), 1.0)  # a target of -1 is the last row
        if table.any():
            periods.append(number)
            decks.append(leading.to_numpy())
            counts.append(table)
    if not counts:
        return None
    games = int(choices["games"].median())
    return Switches(np.array(periods), np.array(decks), np.stack(counts, axis=1), choices["player"].nunique(), games)


def consecutive_choices(spells: pd.DataFrame, view: MetaView) -> pd.DataFrame:
    """A row for each player seen in a period and the next: player, period, deck, lost, games and next_deck.

    A deck that the view leaves out is -1.
    """
    labels, names = pd.factorize(spells["archetype"])
    wins, losses = (spells[column].astype(float).fillna(0.0).to_numpy() for column in ("wins", "losses"))
    table = pd.DataFrame(
        {
            "player": pd.factorize(spells["player"])[0],
            "period": pd.Index(view.periods).get_indexer(pd.Index(spells["period"])),
            "label": labels,
            "games": wins + losses,
            "margin": wins - losses,
            "order": np.arange(len(spells)),
        }
    )
    table = table[(table["period"] >= 0) & ~np.array([is_unclassified(name) for name in names], bool)[labels]]
    totals = table.groupby(["player", "period", "label"], as_index=False).agg(
        {"games": "sum", "margin": "sum", "order": "max"}
    )
    main = totals.sort_values(["games", "order"]).drop_duplicates(["player", "period"], keep="last")
    main = main.assign(deck=view.archetypes.get_indexer(pd.Index(names))[main["label"]], lost=main["margin"] < 0)
    following = main[["player"]].assign(period=main["period"] - 1, next_deck=main["deck"])
    return main.merge(following, on=["player", "period"])


def _ordinary_steps(evidence: FitEvidence) -> Bools:
    """`[period]`: whether the step to the next period was free of reshuffles and of recent launches."""

    def after(days: int) -> Bools:
        launches = np.convolve(evidence.launched, np.ones(int(np.ceil(days / evidence.period_days))))
        return ~np.append((evidence.reshuffled | (launches[: len(evidence.launched)] > 0))[1:], True)

    ordinary = after(_LONG_WAIT_DAYS)
    return ordinary if ordinary.mean() >= 1 / 3 else after(_SHORT_WAIT_DAYS)


# The likelihood and its maximum

# The weights of the choice rule's terms, three `appeal_` covariates, and the logits of r without and with a losing
# record. The covariates give appeal its prior mean, so that shrinking appeal does not bias the rule's weights.
PARAMETERS = (*(term.key for term in TERMS), "appeal_share", "appeal_win_rate", "appeal_other", "content", "losing")
_TERMS = len(PARAMETERS) - 2
DEFAULTS = np.append(Behaviour().weights(), [1, 0, 0, 0, 0])
_APPEAL_PRECISION = 1.0
# A prior on the other parameters: too weak to move an estimate, but it keeps the information matrix invertible.
_WEAK_PRECISION = 0.04
# Scoring stops after a step that gains less log-likelihood than this. A search among many fits needs only the second.
_LEAST_GAIN, _ROUGH_GAIN = 0.02, 0.3


@dataclass(frozen=True, eq=False)
class Point:
    values: Floats  # in the order of PARAMETERS
    appeal: Floats  # [step, to]


def choice_terms(evidence: FitEvidence, switches: Switches, shapes: Responses) -> Floats:
    """The design array `[step, to, from, term]`, in the order of `PARAMETERS`. The last `to` is every other deck."""
    steps, size = switches.decks.shape
    terms = np.moveaxis(np.zeros((_TERMS, steps, size + 1, size)), 0, -1)  # each term is in one piece of memory
    for step, period, decks in zip(terms, switches.periods, switches.decks, strict=True):
        report, following = evidence.report(period, decks), evidence.view.shares[period + 1, decks]
        step[:size, :, : len(TERMS)] = features(report, shapes)
        appeal_share, appeal_win_rate, appeal_other = np.moveaxis(step[:, :, len(TERMS) :], 2, 0)
        appeal_share[:] = np.log(np.append(following, 1 - following.sum()).clip(0) + SHARE_FLOOR / 10)[:, None]
        appeal_win_rate[:size] = 10 * (report.win_rates @ report.shares - 0.5)[:, None]
        appeal_other[size] = 1.0
    return terms


def choice_chances(terms: Floats, point: Point) -> tuple[Floats, Floats]:
    """`P[step, record, to, from]`, and the picks `[step, to, from]` of those who reconsider."""
    pulls = np.tensordot(point.values[:_TERMS], np.moveaxis(terms, -1, 0), 1)
    picks = softmax(pulls + point.appeal[:, :, None], axis=1)
    reconsider = expit(point.values[_TERMS:])[:, None, None]
    return reconsider * picks[:, None] + ((1 - reconsider) * np.eye(*picks.shape[1:]) + 1e-300), picks


def maximise(
    terms: Floats, counts: Floats, fixed: Collection[str], start: Point | None = None, rough: bool = False
) -> Point:
    """The posterior mode, by Fisher scoring on `counts[step, record, to, from]`.

    The parameters named in `fixed` stay at their defaults.
    """
    free = np.array([name not in fixed for name in PARAMETERS])
    start = start or Point(DEFAULTS, np.zeros(terms.shape[:2]))
    point = Point(np.where(free, start.values, DEFAULTS), start.appeal)
    chances = choice_chances(terms, point)
    height = _height(chances[0], counts, point)
    for _ in range(50):
        local = _Information(terms, counts, point, free, chances)
        for length in 0.5 ** np.arange(12):
            trial = Point(point.values + length * local.value_step, point.appeal + length * local.appeal_step)
            chances = choice_chances(terms, trial)
            if (gain := _height(chances[0], counts, trial) - height) > 0:
                point, height = trial, height + gain
                break
        if gain < (_ROUGH_GAIN if rough else _LEAST_GAIN):
            break
    return point


def log_posterior(terms: Floats, counts: Floats, point: Point) -> float:
    """The multinomial log-likelihood plus the normal priors, up to a constant."""
    return _height(choice_chances(terms, point)[0], counts, point)


def _height(chances: Floats, counts: Floats, point: Point) -> float:
    penalty = _APPEAL_PRECISION * (point.appeal**2).sum() + _WEAK_PRECISION * ((point.values - DEFAULTS) ** 2).sum()
    return float(np.vdot(counts, np.log(chances)) - penalty / 2)


class _Information:
    """The Fisher information at a point, with each step's appeal profiled out, and the scoring step from there."""

    def __init__(
        self, terms: Floats, counts: Floats, point: Point, free: Bools, chances: tuple[Floats, Floats]
    ) -> None:
        self._chances, picks = chances
        self._picks, self._reconsider, self._free = picks, expit(point.values[_TERMS:]), np.eye(len(free))[free]
        # A chance's slope is r · `_by_term` in a term's weight, and r (1 - r) · `_moving` in the logit of r.
        self._by_term = np.moveaxis(terms, -1, 0)[free[:_TERMS]]
        self._by_term -= np.einsum("ksij,sij->ksj", self._by_term, picks)[:, :, None]
        self._by_term *= picks
        self._moving = picks - np.eye(*picks.shape[1:])
        information, cross, appeal_information = self._blocks(counts.sum(axis=2, keepdims=True) / self._chances)

        prior_pull = _APPEAL_PRECISION * point.appeal
        direct, by_appeal = self._gradients(counts)
        solved = np.linalg.solve(appeal_information, np.dstack([cross, by_appeal - prior_pull]))
        self._appeal_response = solved[..., :-1]
        self.covariance = np.linalg.inv(information - np.einsum("sak,sal->kl", cross, self._appeal_response))
        self._prior_scores = self._through_appeal(prior_pull)
        score = (direct - self._through_appeal(by_appeal) + self._prior_scores).sum(axis=0)
        self.value_step = self.covariance @ (score - _WEAK_PRECISION * (point.values - DEFAULTS)) * free
        self.appeal_step = solved[..., -1] - self._appeal_response @ self.value_step

    def scores(self, counts: Floats) -> Floats:
        """`[step, parameter]`: the gradient of these counts' profile log-likelihood."""
        direct, by_appeal = self._gradients(counts)
        return direct - self._through_appeal(by_appeal)

    def covariances(self, grouped_counts: Floats) -> list[Floats]:
        """The inverse information, and the sandwich estimates clustered by group of players and by period."""
        scores = np.array([self.scores(counts) for counts in grouped_counts])
        clusters = scores.sum(axis=1), scores.sum(axis=0) + self._prior_scores
        influences = [(cluster - cluster.mean(axis=0)) @ self.covariance for cluster in clusters]
        return [self.covariance, *(influence.T @ influence for influence in influences)]

    def _blocks(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """The information among the parameters, `[step, appeal, parameter]`, and `[step, appeal, appeal]`."""
        picks, chance, size = self._picks, self._reconsider, len(self._by_term)
        mass = np.einsum("srij,r->sij", weights, chance**2)
        weighted = np.empty((size + 2, *picks.shape))
        np.multiply(mass, self._by_term, out=weighted[:size])
        by_record = np.multiply(weights.swapaxes(0, 1), self._moving, out=weighted[size:])
        by_record *= (chance**2 * (1 - chance))[:, None, None, None]
        information = np.diag(np.append(np.zeros(size), np.tensordot(by_record, self._moving, 3) * (1 - chance)))
        information[:size] = self._by_term.reshape(size, -1) @ weighted.reshape(size + 2, -1).T
        information[size:, :size] = information[:size, size:].T

        mass *= picks**2
        mixed, outer = mass @ picks.mT, (picks * mass.sum(axis=1, keepdims=True)) @ picks.mT
        diagonal = (mass.sum(axis=2)[..., None] + _APPEAL_PRECISION) * np.eye(picks.shape[1])
        return (
            self._free.T @ information @ self._free + _WEAK_PRECISION * np.eye(len(PARAMETERS)),
            self._by_appeal(weighted) @ self._free,
            diagonal - mixed - mixed.mT + outer,
        )

    def _gradients(self, counts: Floats) -> tuple[Floats, Floats]:
        """Those of the log-likelihood, `[step, parameter]` and `[step, appeal]`."""
        ratios, chance = counts / self._chances, self._reconsider
        picking = np.einsum("srij,r->sij", ratios, chance)
        by_term = np.einsum("ksij,sij->sk", self._by_term, picking)
        by_record = np.einsum("srij,sij->sr", ratios, self._moving) * chance * (1 - chance)
        return np.hstack([by_term, by_record]) @ self._free, self._by_appeal(picking[None])[..., 0]

    def _by_appeal(self, cells: Floats) -> Floats:
        """Sum `cells[k, step, to, from]` times the slope of each pick in each appeal: `[step, appeal, k]`."""
        arriving, leaving = (np.moveaxis(np.einsum(f"ksij,sij->ks{axis}", cells, self._picks), 0, -1) for axis in "ij")
        return np.asarray(arriving - self._picks @ leaving)

    def _through_appeal(self, by_appeal: Floats) -> Floats:
        return np.asarray(np.einsum("sak,sa->sk", self._appeal_response, by_appeal))


# The shapes of the responses

_TermsOfShape = Callable[[Shape], Floats]
_DEFAULT_SHAPE: Final = "quartic"
_EXPONENT_RANGE = 0.05, 3.0
# A shape replaces the default only if it leads by this many standard errors, which allows for trying four.
_LEAST_LEAD = 2.5


def _compare_shapes(terms: _TermsOfShape, counts: Floats, fixed: Collection[str], start: Point) -> pd.DataFrame:
    """Each shape's held-out log-likelihood less the default's, with its standard error, and which shape to use.

    The first axis of `counts` is the group of players. Each half of the groups is scored by a fit to the other half.
    """
    scores = {name: np.zeros(len(counts)) for name in (*RESPONSES, "free")}
    exponents, named = [], {name: terms(name) for name in RESPONSES}
    for half in (0, 1):
        training = counts[1 - half :: 2].sum(axis=0)
        near = maximise(named[_DEFAULT_SHAPE], training, fixed, start)
        exponents.append(_best_exponent(terms, training, fixed, near))
        for score, shaped in zip(scores.values(), [*named.values(), terms(exponents[-1])], strict=True):
            chances, _ = choice_chances(shaped, maximise(shaped, training, fixed, near))
            score[half::2] = np.einsum("gsrij,srij->g", counts[half::2], np.log(chances))
    gains = pd.DataFrame(scores).sub(scores[_DEFAULT_SHAPE], axis=0)
    table = pd.DataFrame({"gain": gains.sum(), "error": gains.std() * np.sqrt(len(gains))})
    table.insert(0, "exponent", pd.Series({"free": round(float(np.mean(exponents)), 2)}))
    return table.assign(chosen=table.index == _chosen_shape(gains)).rename_axis("shape").reset_index()


def _chosen_shape(gains: pd.DataFrame) -> str:
    """The default, unless a named shape clearly beats it. The free exponent must then clearly beat that choice."""
    chosen: str = _DEFAULT_SHAPE
    for rival in (str(gains[list(RESPONSES)].sum().idxmax()), "free"):
        lead = gains[rival] - gains[chosen]
        if lead.sum() > max(_LEAST_LEAD * lead.std() * np.sqrt(len(lead)), 2.0):
            chosen = rival
    return chosen


def _best_exponent(terms: _TermsOfShape, counts: Floats, fixed: Collection[str], start: Point) -> float:
    def misfit(log_exponent: float) -> float:
        shaped = terms(float(np.exp(log_exponent)))
        return -log_posterior(shaped, counts, maximise(shaped, counts, fixed, start, rough=True))

    low, high = np.log(_EXPONENT_RANGE)
    return float(np.exp(minimize_scalar(misfit, bounds=(low, high), method="bounded", options={"xatol": 0.1}).x))


# From the maximum to behaviour keys

_STRENGTHS = {"win_rate_response": "win_rate_strength", "frequency_response": "frequency_strength"}
_DECISIVE_LOG_LIKELIHOOD = 8.0


@dataclass(frozen=True, eq=False)
class SwitchFit:
    estimates: dict[str, KeyEstimate]  # identified or not
    shapes: dict[str, Shape]  # the responses and `softness`, where the data decided them
    comparison: pd.DataFrame  # of the shapes, on held-out players


def fit_switches(evidence: FitEvidence, switches: Switches) -> SwitchFit:
    """Fit every term that switches can show, fix the imprecise ones at their defaults, choose shapes, and refit."""
    counts = switches.counts.sum(axis=0)
    shapes: dict[str, Shape] = {}

    def terms(**changes: Shape) -> Floats:
        return choice_terms(evidence, switches, Responses().model_copy(update=shapes | changes))

    steps = zip(switches.periods, switches.decks, strict=True)
    reports = [evidence.report(period, decks)[None] for period, decks in steps]

    def reshaped(before: Floats, key: str, shape: Shape) -> Floats:
        """Only the term of this response is read again, as that takes much of a fit's time."""
        after, at = before.copy("K"), PARAMETERS.index(_STRENGTHS[key])
        responses, alone = Responses().model_copy(update=shapes | {key: shape}), np.eye(len(TERMS))[[at]]
        after[:, :-1, :, at] = [Pulls(report, responses, alone).at(report.shares)[0] for report in reports]
        return after

    usual = terms()
    fixed = {term.key for term in TERMS}.difference(depend_on_origin(usual[:, :-1, :, : len(TERMS)]))
    point = maximise(usual, counts, fixed)
    first = {each.key: each for each in _estimates(usual, switches, point, fixed, evidence.period_days)}
    fixed |= {key for key, each in first.items() if not each.identified}

    # Without this test, players who follow the paper's roots with no softening look like a much smaller exponent.
    rounded, unrounded = (
        log_posterior(each, counts, maximise(each, counts, fixed, point)) for each in (usual, terms(softness=0.0))
    )
    if unrounded > rounded + _DECISIVE_LOG_LIKELIHOOD:
        shapes["softness"] = 0.0

    tables = []
    for key, strength in _STRENGTHS.items():
        if strength in fixed:
            continue
        table = _compare_shapes(partial(reshaped, terms() if shapes else usual, key), switches.counts, fixed, point)
        table.insert(0, "response", key)
        table["chosen"] &= first[strength].substantial  # the shape of a very weak response is noise
        for best in table[table["chosen"]].to_dict("records"):
            shapes[key] = best["exponent" if best["shape"] == "free" else "shape"]
        tables.append(table)

    shaped = terms() if shapes else usual
    final = _estimates(shaped, switches, maximise(shaped, counts, fixed, point), fixed, evidence.period_days)
    estimates = first | {each.key: each for each in final}
    return SwitchFit(estimates, shapes, pd.concat(tables, ignore_index=True) if tables else pd.DataFrame())


def _estimates(terms: Floats, switches: Switches, point: Point, fixed: set[str], days: float) -> list[KeyEstimate]:
    """The keys at `point`, with standard errors by the delta method: the largest under the three covariances."""
    free = np.array([name not in fixed for name in PARAMETERS])
    information = _Information(terms, switches.counts.sum(axis=0), point, free, choice_chances(terms, point))
    covariances = information.covariances(switches.counts)
    has_records = bool(switches.counts[:, :, 1].any())

    def on_key_scale(values: Floats) -> Floats:
        return np.append(values[: len(TERMS)], _log_reconsidering(values[-2:], days, has_records))

    values = on_key_scale(point.values)
    slopes = np.array([on_key_scale(point.values + 1e-5 * unit) - values for unit in np.eye(len(free))]) / 1e-5
    errors = np.sqrt(np.max([np.diag(slopes.T @ covariance @ slopes) for covariance in covariances], axis=0))
    keys = {term.key: term.is_factor for term in TERMS} | {"reconsider": True, "loss_factor": True}
    rows = zip(keys.items(), values, errors, [*free[: len(TERMS)], True, has_records], strict=True)
    return [KeyEstimate.of(key, "switches", value, error, log) for (key, log), value, error, wanted in rows if wanted]


def _log_reconsidering(logits: Floats, period_days: float, has_records: bool) -> Floats:
    """Log `reconsider` and `loss_factor`, from the chances in one period: the inverse of `reconsider_chances`."""
    content, losing = -np.expm1(np.log(expit(-logits)) * 7 / period_days)
    if not has_records:
        # The fitted chance is then a mean over winners and losers, so take the default loss factor out of it.
        usual = Behaviour()
        content /= 1 + (usual.loss_factor - 1) * losing_chances(np.array([0.5]), USUAL_GAMES, usual.skill_spread)[0]
    return np.log([content, losing / content])

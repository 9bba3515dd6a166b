"""The page of a review, from the answer down to the scenario for the next patch."""

from deckflux.core.words import with_and
from deckflux.reports.page import Page
from deckflux.reports.track_record import review_record_line
from deckflux.studies.opening import open_page
from deckflux.studies.review import figures, wording
from deckflux.studies.review.cautions import review_notes, review_warnings, settling_window
from deckflux.studies.review.follow_up import FILE, FollowUp
from deckflux.studies.review.result import ReviewFindings
from deckflux.studies.review.tables import FORMATS, shown_checks, shown_decks, shown_outcomes

_ESTIMATED = (
    "These win rates are estimates: a record of few games is drawn towards 50%, and one since the patch towards the "
    "earlier one. So they differ from the plain records below."
)
_MOVES = (
    "Grey bars are 80% intervals. Drift is how far decks move in quiet times, when no patch comes; a move beyond it is "
    "probably the patch's doing."
)
_LEARNED = {
    "ownership": "how hard players leave a deck whose own card is nerfed",
    "buff_pull": "how far a buff draws them",
    "appeal_shock": "how hard they react to each point of win rate lost",
    "card_size": "how much a card change does to win rates",
}


def review_page(findings: ReviewFindings, follow_up: FollowUp) -> Page:
    patch, series = findings.patch, findings.series
    changed = with_and(list(dict.fromkeys(card for event in patch.events for card in event.cards))[:12])
    facts, answer = [series.name, patch.when, changed], wording.review_answer(findings)
    warnings = [warning[:1].upper() + warning[1:] for warning in review_warnings(findings)]
    page = open_page(f"Review of {patch.label}", facts, answer, warnings, series.synthetic)
    windows, *notes = review_notes(findings)
    page.note(windows)
    if findings.goal is not None and len(findings.verdict.checks):
        page.heading("The goals")
        page.table(shown_checks(findings), formats=FORMATS, rows=20)
        if (findings.verdict.checks["measure"] == "win_rate").any():
            page.note(_ESTIMATED)
    page.tables["checks"] = findings.verdict.checks
    _add_decks(page, findings)
    _add_moves(page, findings)
    if findings.outcomes is not None:
        page.heading("What the what-if predicted")
        page.text(wording.prediction_answer(findings))
        caption = "A what-if's interval is of the patch's own effect once players have adapted, and of nothing else."
        page.figure(figures.outcomes_figure(findings), caption)
        page.table(shown_outcomes(findings.outcomes), formats=FORMATS, folded="In numbers")
        page.tables["outcomes"] = findings.outcomes
    _add_follow_up(page, follow_up)
    page.heading("How far to trust it")
    page.bullets([*notes, review_record_line()])
    page.code("\n".join(series.notes), folded="How the data was read")
    return page


def _add_decks(page: Page, findings: ReviewFindings) -> None:
    page.heading("What moved")
    page.figure(figures.changes_figure(findings), _MOVES)
    page.table(shown_decks(findings), formats=FORMATS, rows=20)
    page.table(findings.decks, "decks", FORMATS, folded="Every deck, with all intervals")
    page.heading("Where the meta is heading")
    caption = (
        f"The upright line is the patch. The band is the 80% interval of the share over {settling_window(findings)}."
    )
    page.figure(figures.course_figure(findings), caption)


def _add_moves(page: Page, findings: ReviewFindings) -> None:
    if len(findings.moves):
        page.heading("Where the players went")
        page.bullets(
            wording.move_lines(findings) or ["Of the decks that fell, too few players were seen again to say."]
        )
        page.table(
            findings.moves, "moves", FORMATS, folded="Each player's last deck before the patch, and their last since"
        )


def _add_follow_up(page: Page, follow_up: FollowUp) -> None:
    page.heading("Try a follow-up patch")
    lists = ", with the lists as they now are" if follow_up.lists or follow_up.start.lists else ""
    page.text(
        f"{FILE}, beside this report, starts from the shares and win rates since the patch{lists}. Without events its "
        "meta goes on to where it is heading. Add a patch and give it to “deckflux run”, or to “deckflux balance”."
    )
    learned = [
        f"[patches] {key} is {value:g}, from {assumed:g}: {_LEARNED[key]}."
        for key, (assumed, value) in follow_up.learned.items()
    ]
    page.bullets([*learned, *follow_up.notes])

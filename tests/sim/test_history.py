from deckflux.sim.events.removals import Ban, Unban
from deckflux.sim.history import series_events


def test_a_runs_calendar_tells_bans_limits_and_unbans_apart():
    events = [Ban(period=1, cards=["Bolt"]), Ban(period=2, cards=["Rite"], limit=1), Unban(period=3, cards=["Bolt"])]
    rows = [(row.kind, row.cards, row.copies) for row in series_events(events, range(4))]
    assert rows == [("ban", ("Bolt",), None), ("limit", ("Rite",), 1), ("unban", ("Bolt",), None)]

from deckflux.analysis.information import Measure, Panel


def information_table(series, *responses, prior_games=None, **options):
    return Panel(series, prior_games).information(Measure(*responses, **options))

"""How large a scenario may be. A request past a limit is refused before any memory is allocated."""

MAX_PLAYERS = 10_000_000
MAX_PERIODS = 2_000
MAX_REPLICATES = 10_000
MAX_GAMES = 1_000
MAX_ARCHETYPES = 1_000
MAX_CANDIDATES = 50
MAX_SEGMENTS = 20
# Periods × archetypes² × runs compared: the matchup tallies that a run keeps, at 8 bytes each.
MAX_MATCHUP_CELLS = 200_000_000

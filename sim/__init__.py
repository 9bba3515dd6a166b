"""The Mesa model: cards, draws, matches, players, choice, events and scenarios."""

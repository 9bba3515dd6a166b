"""Deck lists: the game's clipboard text, deck codes, and plain tables."""

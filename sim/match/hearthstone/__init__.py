"""Hearthstone's matches: a mulligan, a mana curve and the coin."""

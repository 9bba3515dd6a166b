"""Preparation: from observations to a meta series, with a note for everything kept, dropped or assumed."""

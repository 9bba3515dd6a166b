"""deckflux."""

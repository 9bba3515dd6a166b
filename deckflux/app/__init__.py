"""`deckflux app`: a page for designers. It builds scenarios and shows what the studies return, and models nothing."""

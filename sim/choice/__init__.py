"""How players choose a deck: the terms of the rule, the rule, and the behaviour that weights them."""

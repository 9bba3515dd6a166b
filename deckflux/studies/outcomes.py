"""What can become of a deck, by the ratio of its share to the one that it would have had without the patch."""

GONE_BELOW, WEAKENED_BELOW, GROWS_FROM = 0.25, 0.8, 1.25
# The column of each outcome's chance, and the least ratio that counts as it.
OUTCOMES = {
    "chance_gone": 0.0,
    "chance_weakened": GONE_BELOW,
    "chance_barely_touched": WEAKENED_BELOW,
    "chance_grows": GROWS_FROM,
}
# A decision leaves out smaller decks: their win rates are mostly guesses, and nobody minds their end.
DECISION_SHARE = 0.01
# Nobody calls a deck of this share killed, however large it was.
ALIVE_SHARE = 0.05

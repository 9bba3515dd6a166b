"""The report that ends each period."""

from typing import NamedTuple

import numpy as np

from deckflux.core.arrays import Floats, bordered


class Published(NamedTuple):
    shares: Floats  # [deck]
    true_win_rates: Floats  # [deck, opponent]: means over draws, which players' records followed
    measured: Floats | None = None  # the same as measured in the period's games, if players are told those
    news: Floats | None = None  # what announced card changes have added since

    @property
    def win_rates(self) -> Floats:
        """`[deck, opponent]`, as players are told them."""
        told = self.true_win_rates if self.measured is None else self.measured
        return told if self.news is None else np.minimum(np.maximum(told + self.news, 0), 1)

    @property
    def field_win_rates(self) -> Floats:
        """`[deck]`: the true win rate against these shares, mirror included."""
        return self.true_win_rates @ self.shares

    def knowing_last_deck(self, win_rates: Floats) -> "Published":
        """With the matchups `win_rates[opponent]` of the deck that was added last."""

        def known(rates: Floats) -> Floats:
            rates = rates.copy()
            rates[-1], rates[:, -1] = win_rates, 1 - win_rates
            return rates

        return Published(
            self.shares, known(self.true_win_rates), None if self.measured is None else known(self.measured)
        )

    def with_new_deck(self) -> "Published":
        """With one more deck, of which nothing is known: no share, and even matchups."""
        measured, true = (bordered(rates, len(rates) + 1, 0.5) for rates in (self.win_rates, self.true_win_rates))
        return Published(np.append(self.shares, 0.0), true, None if self.measured is None else measured)

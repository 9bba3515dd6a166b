"""What every event has."""

from pydantic import Field

from deckflux.core.table import Table
from deckflux.sim.state_space.shocks import Shock
from deckflux.sim.world import World


class Measurement:
    """What was read or played for an event as its scenario was loaded. A saved scenario leaves it out."""


class Event(Table):
    """A change that takes effect as its period begins. Subclass it and write `apply` for a kind of your own.

    The fields of a subclass are its parameters. All arguments are keywords, and an event cannot be changed once made.

    Args:
        period: When it happens. Period 0 is the observed start, so the first event can be in period 1.
        kind: The word for it in a scenario file; "custom" for a class of your own.
        label: Its name in reports; by default what `describe` gives.
    """

    period: int = Field(1, ge=1, description="Period 0 is the observed start, so the first event can be in period 1.")
    kind: str = "custom"
    label: str = Field("", description="Its name in reports.")

    def apply(self, world: World) -> None:
        """Change the world. This runs once in every replicate and every draw, so it must keep no state.

        Args:
            world: The game as the period begins, after any earlier events of the same period.
        """
        raise NotImplementedError

    def shocks(self) -> list[Shock]:
        """How it stirs a meta that has turnover: as a patch does, or a release."""
        return [Shock(0.0, self.kind in ("expansion", "rotation"))]

    def describe(self) -> str:
        """What it does, in a few words."""
        return type(self).__name__

    def named_archetypes(self) -> tuple[str, ...]:
        """Names and patterns that it refers to. These decks are simulated however small they are."""
        return ()

    @property
    def title(self) -> str:
        """Its label, or else its description."""
        return self.label or self.describe()

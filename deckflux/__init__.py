"""deckflux: an agent-based simulator of card-game metagames.

Each command has a twin here. The names in `__init__.pyi` load when first used, so importing deckflux costs nothing.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

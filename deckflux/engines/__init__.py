"""Users' own rules engines: play their games before a study, so that the simulator only meets measured matchups."""

import lazy_loader

# A worker that only plays games should not wait for the simulator to load.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

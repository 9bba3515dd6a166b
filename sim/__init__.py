"""The Mesa model: cards, draws, matches, players, choice, events and scenarios."""

import warnings

# Mesa imports tqdm, which in a notebook without ipywidgets warns about a progress bar that is never shown.
warnings.filterwarnings("ignore", "IProgress not found", module="tqdm")

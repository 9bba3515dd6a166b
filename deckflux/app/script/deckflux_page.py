"""What Streamlit runs. It puts this folder on sys.path, so nothing else may lie here."""

import sys

from deckflux.app.page import draw, workspace_in

draw(workspace_in(*sys.argv[1:]))

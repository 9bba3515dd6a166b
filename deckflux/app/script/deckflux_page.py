"""What Streamlit runs. It puts this folder on sys.path, so nothing else may lie here."""

from deckflux.app.page import draw

draw()

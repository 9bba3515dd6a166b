"""Bundled scenarios, behaviour presets and the synthetic demo meta."""

from pathlib import Path

FOLDER = Path(__file__).parent

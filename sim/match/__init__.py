"""Matches: the engine protocol, its calibration to observed win rates, and an engine for each game."""

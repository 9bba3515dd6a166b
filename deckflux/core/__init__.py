"""The values and formulas that every layer shares."""

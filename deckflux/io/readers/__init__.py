"""Readers of the files that people have. Formats are told apart by content."""

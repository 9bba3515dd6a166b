"""The report of a what-if."""

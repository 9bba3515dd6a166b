"""Files in and out: text, tables, series folders, deck lists and results."""

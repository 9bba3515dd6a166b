"""Studies: one module or package for each question that a command answers."""

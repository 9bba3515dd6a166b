"""One module for each tab of the page, each with a `draw` function."""

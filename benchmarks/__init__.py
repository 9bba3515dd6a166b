"""Speed and memory, as ratios within one run. See docs/reference/performance.md.

A timing is the best of several rounds: elapsed time for a whole command, and CPU time for work in one process.
Compiling counts only in `readonly`. Memory is the peak, added over a command's processes. A gain over the versions in
`plain_*.py` counts only if a chi-square test finds no difference in the results (p ≥ 0.001). `sampling` and `playing`
use `known_game.py`, whose true win rates are known; `playing` leaves out the command's start and the what-if itself.
"""

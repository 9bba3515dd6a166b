"""How many cores there are, and how processes and threads share them."""

import loky


def usable_cores() -> int:
    """The cores that this process may use: `taskset`, a batch system or a container may allow fewer than exist."""
    return int(loky.cpu_count())


def share_cores(cores: int, jobs: int | None, tasks: int) -> tuple[int, int]:
    """Processes, and threads for each, whose product is at most `cores`.

    There are as many processes as `cores`, `jobs` (None for no limit) and `tasks` all allow, and at least one.

    >>> share_cores(8, None, 100), share_cores(8, None, 3), share_cores(2, 16, 100)
    ((8, 1), (3, 2), (2, 1))
    """
    processes = max(1, min(cores, jobs or cores, tasks))
    return processes, cores // processes

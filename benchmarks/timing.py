"""CPU time, with little noise."""

import time
from collections.abc import Callable

_RUNS = 3


def cpu_seconds(work: Callable[[], object]) -> float:
    """The least of a few runs."""
    times = []
    for _ in range(_RUNS):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)

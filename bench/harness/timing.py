"""How every job in Python is timed. `src/job.rs` does the same in Rust."""

import math
from collections.abc import Callable
from time import perf_counter

# The clock is too coarse for a shorter batch of calls.
BATCH_SECONDS = 0.0005


def least_time(
    time_calls: Callable[[int], float], seconds: float, batch: float = BATCH_SECONDS
) -> tuple[float, int]:
    """Times batches of calls for some `seconds`, and gives the least time of a call, and how many were made."""
    deadline = perf_counter() + seconds
    best, calls, total = math.inf, 1, 0
    while best == math.inf or perf_counter() < deadline:
        elapsed = time_calls(calls)
        total += calls
        if elapsed < batch:
            calls *= 2
        else:
            best = min(best, elapsed / calls)
    return best, total

"""How the peers are timed."""

import statistics
import time
from collections.abc import Callable

Job = Callable[[], object]


def seconds_of(job: Job) -> float:
    began = time.perf_counter()
    _kept_until_timed = job()
    return time.perf_counter() - began


def median_seconds(job: Job, runs: int, warm_up: bool = True) -> float:
    if warm_up:
        job()
    return statistics.median(seconds_of(job) for _ in range(runs))

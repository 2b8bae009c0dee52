"""How the races time a task."""

import time
from collections.abc import Callable


def fastest[Result](task: Callable[[], Result], *, within: float = 0.5) -> tuple[float, Result]:
    """The least seconds of up to five runs, and the result. Repeats stop after `within` seconds."""
    times: list[float] = []
    while True:
        start = time.perf_counter()
        result = task()
        times.append(time.perf_counter() - start)
        if len(times) == 5 or sum(times) > within:
            return min(times), result

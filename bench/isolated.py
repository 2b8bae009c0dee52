"""Runs a task in a fresh process, to cut it off on time and to see its own peak memory."""

import multiprocessing
import resource
from collections.abc import Callable
from typing import Any


def isolated[Result](task: Callable[..., Result], *arguments: Any, seconds: float) -> Result | None:
    """None if the task is still running after `seconds`."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            return pool.apply_async(task, arguments).get(seconds)
        except multiprocessing.TimeoutError:
            return None


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9

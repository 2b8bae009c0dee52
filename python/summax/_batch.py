"""One question asked of many models, or of one model under many sets of evidence."""

import contextlib
import functools
import math
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, as_completed
from typing import Any

from ._core.base import Budget
from ._frames import frame_rows, is_frame, is_series
from ._job import check_progress, check_range
from ._memory import default_memory_limit
from ._model import Model
from ._progress import new_bar
from ._types import Evidence


def _is_one_set(evidence: Any) -> bool:
    """A Series is one row of a table, unless it holds a mapping for each problem."""
    if is_series(evidence):
        return not any(isinstance(value, Mapping) for value in evidence)
    return evidence is None or isinstance(evidence, Mapping)


def _problems(
    models: Model | Iterable[Model], evidence: Any
) -> list[tuple[Model, Evidence | None]]:
    if isinstance(models, Mapping):
        raise ValueError("models is a mapping, whose keys are no models; pass its values()")
    if _is_one_set(evidence):
        return [(model, evidence) for model in ([models] if isinstance(models, Model) else models)]
    sets = frame_rows(evidence) if is_frame(evidence) else list(evidence)
    listed = [models] * len(sets) if isinstance(models, Model) else list(models)
    if len(listed) != len(sets):
        raise ValueError(f"there are {len(listed)} models but {len(sets)} sets of evidence")
    return list(zip(listed, sets, strict=True))


def _local_executor(count: int, options: dict[str, Any], cleanup: contextlib.ExitStack) -> Executor:
    """Shares the cores and the default memory among threads, and sets `options` to match."""
    cores = Budget(math.inf, 0, 0, 0, None, []).threads
    options.setdefault("threads", max(1, cores // count))
    check_range("threads", options["threads"])
    workers = min(count, max(1, cores // options["threads"]))
    options.setdefault("memory_limit", default_memory_limit() / workers)
    abandoned, watch = threading.Event(), options.get("progress")

    # Only the main thread sees Ctrl-C, so the others learn of it through their progress reports.
    def report(seconds: float, value: float, bound: float) -> None:
        if abandoned.is_set():
            raise CancelledError
        if watch is not None:
            watch(seconds, value, bound)

    options["progress"] = report
    executor = cleanup.enter_context(ThreadPoolExecutor(workers))
    cleanup.callback(abandoned.set)
    return executor


def _submit[Reply](executor: Executor, task: Callable[[], Reply]) -> Future[Reply]:
    try:
        return executor.submit(task)
    except Exception as error:  # a pool that has lost a process refuses all further work
        failed: Future[Reply] = Future()
        failed.set_exception(error)
        return failed


def _outcome[Reply](future: Future[Reply]) -> Reply | Exception:
    try:
        return future.result()
    except Exception as error:
        return error


def solve_many[Reply](
    question: Callable[..., Reply],
    models: Model | Iterable[Model],
    evidence: Evidence | Iterable[Evidence | None] | None = None,
    executor: Executor | None = None,
    **options: Any,
) -> list[Reply | Exception]:
    """Calls `question(model, evidence=..., **options)` for each problem, and keeps their order.

    One model, or one mapping of evidence, serves every problem, and a DataFrame has a problem in
    each row. A problem that fails leaves its exception in the list. Limits apply to each problem,
    and `progress=True` counts finished ones. Without an `executor`, this process's threads work.
    """
    problems = _problems(models, evidence)
    if not problems:
        return []
    # An iterator, such as a query, would be used up by the first problem.
    options = {
        name: list(value) if isinstance(value, Iterator) else value
        for name, value in options.items()
        if value is not None
    }
    check_progress(options.get("progress", False))
    counted = not callable(options.get("progress")) and options.pop("progress", False)
    futures: list[Future[Reply]] = []
    with contextlib.ExitStack() as cleanup:
        if executor is None:
            executor = _local_executor(len(problems), options, cleanup)
        cleanup.callback(lambda: [future.cancel() for future in futures])
        for model, observed in problems:
            task = functools.partial(question, model, evidence=observed, **options)
            futures.append(_submit(executor, task))
        if counted:
            bar = cleanup.enter_context(new_bar(total=len(futures), unit="problem", miniters=1))
            for _ in as_completed(futures):
                bar.update()
        return [_outcome(future) for future in futures]

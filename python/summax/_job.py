"""One question being answered: its options, evidence and budget, and the method that runs."""

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from typing import Any, TypedDict

import numpy as np

from ._core.base import Budget
from ._core.model import Graph
from ._errors import Infeasible, LimitReached
from ._memory import default_memory_limit
from ._model import Model
from ._parameters import override
from ._snapshot import Snapshot
from ._statistics import Statistics
from ._types import Evidence, IntArray, ProgressCallback, is_boolean

MAX_THREADS = 1024


class Options(TypedDict, total=False):
    """The keywords that every question takes. None stands for the default."""

    evidence: Evidence | None
    time_limit: float | None
    memory_limit: float | None
    threads: int | None
    seed: int
    progress: bool | ProgressCallback | None
    parameters: Mapping[str, float] | None


class IterationOptions(Options, total=False):
    """The further keywords of message-passing methods."""

    max_iterations: int | None
    tolerance: float | None
    damping: float | None
    restarts: int | None


ITERATION_OPTIONS = IterationOptions.__optional_keys__ - Options.__optional_keys__

# For each numeric option: its type, its lowest value, and a value that it stays below.
_RANGES: dict[str, tuple[type, float, float | None]] = {
    "time_limit": (Real, 0, None),
    "memory_limit": (Real, 0, None),
    "threads": (Integral, 1, MAX_THREADS + 1),
    "seed": (Integral, 0, 2**64),
    "max_iterations": (Integral, 1, 2**63),
    "tolerance": (Real, 0, math.inf),
    "damping": (Real, 0, 1),
    "restarts": (Integral, 0, 2**31),
    "tie_tolerance": (Real, 0, math.inf),
    "n": (Integral, 0, 2**63),
}


@dataclass(frozen=True)
class Method[Result]:
    """`solve(job, **options)` gets those of its own `options` that the caller gave."""

    solve: Callable[..., Result]
    options: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Job:
    snapshot: Snapshot
    observed: IntArray | None  # each variable's observed state, or -1
    method: str
    budget: Budget

    @cached_property
    def graph(self) -> Graph:
        """The model given the evidence: the same variables, the observed ones with one state."""
        whole = self.snapshot.graph
        return whole if self.observed is None else whole.observe(self.observed, self.budget)

    def statistics(self) -> Statistics:
        return Statistics(self.budget.statistics(self.method))

    def with_evidence(self, assignment: IntArray) -> IntArray:
        """An assignment of `graph`, in the model's own state positions."""
        return assignment if self.observed is None else np.maximum(assignment, self.observed)


def check_range(name: str, value: Any) -> None:
    kind, low, limit = _RANGES[name]
    number = isinstance(value, kind) and not isinstance(value, bool)
    if not (number and value >= low and (limit is None or value < limit)):
        noun = "a whole number" if kind is Integral else "a number"
        below = "" if limit is None else f" and below {limit}"
        raise ValueError(f"{name} is {value!r}, not {noun} from {low}{below}")


def check_flag(name: str, value: object) -> None:
    if not is_boolean(value):
        raise ValueError(f"{name} is {value!r}, not True or False")


def check_progress(progress: object) -> None:
    if not (is_boolean(progress) or callable(progress)):
        raise ValueError(f"progress is {progress!r}, not True, False or a function")


def snapshot_of(model: Model) -> Snapshot:
    if not isinstance(model, Model):
        raise TypeError(f"expected a summax.Model, not {type(model).__name__}")
    return model._snapshot()


def _checked(
    methods: Mapping[str, Method[Any]], method: str, options: Mapping[str, Any]
) -> dict[str, Any]:
    if method not in methods:
        raise ValueError(f"method is {method!r}, not one of {', '.join(map(repr, methods))}")
    given = {name: value for name, value in options.items() if value is not None}
    for name in options:
        # None leaves out another method's option, but does not excuse a misspelt one.
        takers = [methods[method]] if name in given else methods.values()
        if name not in Options.__optional_keys__ and all(name not in by.options for by in takers):
            raise ValueError(f"method {method!r} does not take the option {name!r}")
        if name in given and name in _RANGES:
            check_range(name, given[name])
    check_progress(given.get("progress", False))
    return given


def _observed(snapshot: Snapshot, evidence: Evidence | None) -> IntArray | None:
    if evidence is None or (isinstance(evidence, Mapping) and not evidence):
        return None
    observed = snapshot.observed(evidence)
    return observed if observed.max(initial=-1) >= 0 else None


@contextlib.contextmanager
def interruptible(seed: int = 0) -> Iterator[Budget]:
    """A budget with no limits, for work on an answer, that Ctrl-C still ends."""
    check_range("seed", seed)
    failures: list[BaseException] = []
    try:
        yield Budget(math.inf, math.inf, 0, seed, None, failures)
    finally:
        if failures:
            raise failures.pop() from None


def _progress_callback(
    progress: bool | ProgressCallback, seconds: float
) -> contextlib.AbstractContextManager[ProgressCallback | None]:
    if callable(progress) or not progress:
        return contextlib.nullcontext(progress if callable(progress) else None)
    from ._progress import progress_bar

    return progress_bar(seconds)


def ask[Result, Reply](
    model: Model,
    methods: Mapping[str, Method[Result]],
    method: str,
    options: Mapping[str, Any],
    answer: Callable[[Job, Result], Reply],
    **arguments: Any,
) -> Reply:
    """Runs `method` with the question's own `arguments`, and has `answer` wrap what it finds.

    After Ctrl-C, the KeyboardInterrupt's `best` holds the answer so far or a LimitReached.
    A proof of infeasibility that arrives with the interrupt is held there too.
    """
    snapshot = snapshot_of(model)
    given = _checked(methods, method, options)
    observed = _observed(snapshot, given.get("evidence"))
    seconds = given.get("time_limit", math.inf)
    failures: list[BaseException] = []
    with _progress_callback(given.get("progress", False), seconds) as callback:
        memory = given.get("memory_limit", default_memory_limit())
        threads, seed = given.get("threads", 0), given.get("seed", 0)
        budget = Budget(seconds, memory, threads, seed, callback, failures)
        if "parameters" in given:
            override(budget, given["parameters"])
        job = Job(snapshot, observed, method, budget)
        own = {name: given[name] for name in methods[method].options & given.keys()}
        best: Reply | LimitReached | Infeasible
        try:
            best = answer(job, methods[method].solve(job, **arguments, **own))
        except (LimitReached, Infeasible) as outcome:
            best = outcome
            outcome.statistics = job.statistics()
    if failures:
        vars(failures[0])["best"] = best
        # Left in the list, it would form a cycle through the budget that no collector can see.
        raise failures.pop()
    if isinstance(best, LimitReached | Infeasible):
        raise best
    return best

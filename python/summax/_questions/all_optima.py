"""Every most probable assignment."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from .._answer import Answer, report, require_possible
from .._core import automatic
from .._core import map as engine
from .._core.base import Status
from .._core.optima import DecisionGraph, OptimaResult
from .._errors import LimitReached
from .._job import Job, Method, Options, ask, check_range, interruptible
from .._model import Model
from .._snapshot import Snapshot
from .._types import BoolArray, IntArray

if TYPE_CHECKING:
    from .._icc import AnySchedule, IccStep

_Found = tuple[OptimaResult, "tuple[IccStep, ...]"]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Optima(Answer):
    """The whole set of optima, held in factored form. `assignment` is one of them.

    Iterating yields the assignments lazily. `steps` has the table sizes of method="icc".
    """

    assignment: IntArray
    log_score: float
    log_count: float
    steps: "tuple[IccStep, ...]"
    _graph: DecisionGraph
    _snapshot: Snapshot
    _observed: IntArray | None

    @property
    def energy(self) -> float:
        return 0.0 - self.log_score

    @cached_property
    def count(self) -> int:
        """The exact number of optima."""
        with interruptible() as budget:
            return self._graph.count(budget)

    @cached_property
    def support(self) -> BoolArray:
        """For each variable and state position, whether some optimum has it."""
        states = int(self._snapshot.sizes.max(initial=1))
        support = self._graph.support(self.assignment.size, states)
        if self._observed is not None:
            observed = self._observed >= 0
            support[observed] = np.arange(states) == self._observed[observed, None]
        return support.reshape(*self.assignment.shape, states)

    @cached_property
    def backbone(self) -> IntArray:
        """The state on which all optima agree, or -1."""
        agreed = self.support.sum(axis=-1) == 1
        backbone: IntArray = np.where(agreed, self.support.argmax(axis=-1), -1).astype(np.int32)
        return backbone

    def sample(self, n: int, *, seed: int = 0) -> IntArray:
        """`n` independent, uniform draws, along a new first axis."""
        check_range("n", n)
        with interruptible(seed) as budget:
            return self._restored(self._graph.sample(n, self.assignment.size, budget))

    def __iter__(self) -> Iterator[IntArray]:
        cursor = self._graph.cursor()
        while (states := cursor.next(self.assignment.size)) is not None:
            yield self._restored(states)

    def __contains__(self, assignment: Any) -> bool:
        """Takes state positions or a mapping by names, and raises ValueError for anything else."""
        states = self._snapshot.positions(assignment)
        if self._observed is not None:
            states -= np.maximum(self._observed, 0)
        return self._graph.contains(states)

    def _restored(self, states: IntArray) -> IntArray:
        """Assignments along the last axis, with the evidence put back and in the model's shape."""
        if self._observed is not None:
            states = np.maximum(states, self._observed)
        return states.reshape((*states.shape[:-1], *self.assignment.shape))

    def __repr__(self) -> str:
        digits = self.log_count / math.log(10)
        count = str(self.count) if digits < 18 else f"about 10^{digits:.2f}"
        return f"<Optima: {count} with log score {self.log_score:.9g}, proved to be all>"


def _auto(job: Job, tie_tolerance: float | None = None) -> _Found:
    return automatic.all_optima(job.graph, tie_tolerance, job.budget), ()


def _icc(job: Job, **options: Any) -> _Found:
    from .._icc import run_icc

    return run_icc(job, **options)


def _elimination(job: Job, tie_tolerance: float | None = None) -> _Found:
    return engine.eliminate(job.graph, True, tie_tolerance, job.budget), ()


METHODS = {
    "auto": Method(_auto, frozenset({"tie_tolerance"})),
    "icc": Method(_icc, frozenset({"tie_tolerance", "schedule"})),
    "elimination": Method(_elimination, frozenset({"tie_tolerance"})),
}


def _answer(job: Job, found: _Found) -> Optima:
    result, steps = found
    best = result.best
    require_possible(best)
    assignment = job.with_evidence(best.assignment).reshape(job.snapshot.names.shape)
    if best.status is not Status.exact:
        message = (
            f"the run ended ({best.status.name}) before proving the set of optima; the best log "
            f"score found is {best.score:.9g}, and none exceeds {best.bound:.9g}"
        )
        raise LimitReached(message, best.status.name, assignment, best.score, best.bound)
    return Optima(
        **report(job, best.status, best.iterations, best.score, best.bound),
        assignment=assignment,
        log_score=best.score,
        log_count=result.optima.log_count(),
        steps=steps,
        _graph=result.optima,
        _snapshot=job.snapshot,
        _observed=job.observed,
    )


def all_optima(
    model: Model,
    *,
    method: str = "auto",
    schedule: "AnySchedule | None" = None,
    tie_tolerance: float | None = None,
    **options: Unpack[Options],
) -> Optima:
    """Every most probable assignment, with proof, or LimitReached: never a part of the set.

    `method` is "auto", "icc" (which takes `schedule`) or "elimination". Scores that differ only by
    rounding tie; `tie_tolerance` replaces that rule with an absolute one for each local choice.
    """
    own = {"schedule": schedule, "tie_tolerance": tie_tolerance}
    return ask(model, METHODS, method, {**options, **own}, _answer)

"""What all answers share, and the answer that holds one best assignment."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypedDict

from ._core.base import Solution, Status
from ._errors import Infeasible, LimitReached
from ._job import Job
from ._model import Model
from ._questions._sums import whole_sum
from ._snapshot import Snapshot
from ._statistics import Statistics
from ._types import IntArray, Name


class TracePoint(NamedTuple):
    """The best log score and the best upper bound after `seconds`."""

    seconds: float
    value: float
    bound: float


class Report(TypedDict):
    status: str
    method: str
    seconds: float
    iterations: int
    trace: list[TracePoint]
    statistics: Statistics


def report(job: Job, status: Status, iterations: int, value: float, bound: float) -> Report:
    """The fields of Answer, with a trace that ends at the answer's own value and bound."""
    seconds = job.budget.seconds
    return Report(
        status=status.name,
        method=job.method,
        seconds=seconds,
        iterations=iterations,
        trace=[*map(TracePoint._make, job.budget.trace()), TracePoint(seconds, value, bound)],
        statistics=job.statistics(),
    )


def require_possible(solution: Solution) -> None:
    if solution.bound == -math.inf:
        raise Infeasible("every assignment is impossible under the model and the evidence")
    if solution.score == -math.inf:
        status = solution.status.name
        message = f"the run ended ({status}) before finding a possible assignment"
        raise LimitReached(message, status, upper_bound=solution.bound)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Answer:
    """`status` is "exact", "converged", "stalled", "iteration_limit", "time_limit" or
    "memory_limit". Only "exact" claims a proof."""

    status: str
    method: str
    seconds: float
    iterations: int
    trace: list[TracePoint]
    statistics: Statistics


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class MapAnswer(Answer):
    """An assignment of state positions, its score jointly with the evidence, and a bound."""

    assignment: IntArray
    log_score: float
    upper_bound: float
    _snapshot: Snapshot
    _observed: IntArray | None

    @property
    def optimal(self) -> bool:
        """True only with a proof."""
        return self.status == "exact"

    @property
    def energy(self) -> float:
        return 0.0 - self.log_score

    @cached_property
    def states(self) -> dict[Name, Name]:
        """The assignment by names."""
        return self._snapshot.named(range(self.assignment.size), self.assignment)

    @cached_property
    def probability(self) -> float:
        """The probability given the evidence. Raises LimitReached where log Z is out of reach."""
        total = whole_sum(Model._holding(self._snapshot), self._evidence())
        # An inexact sum takes rounded rows to sum to 1, and the score does not.
        if total.status is not Status.exact:
            raise LimitReached(
                "the exact sum of the tables as written is out of reach", "memory_limit"
            )
        return min(1.0, math.exp(self.log_score - total.log_partition))

    def _evidence(self) -> dict[Name, Name]:
        if self._observed is None:
            return {}
        variables = (self._observed >= 0).nonzero()[0]
        return self._snapshot.named(variables.tolist(), self._observed[variables])

    def __repr__(self) -> str:
        proof = (
            "proved optimal"
            if self.optimal
            else f"not proved optimal ({self.status}), upper bound {self.upper_bound:.9g}"
        )
        return f"<{type(self).__name__}: log score {self.log_score:.9g}, {proof}>"

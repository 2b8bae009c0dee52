"""The log of the sum over all assignments that agree with the evidence."""

from dataclasses import dataclass
from typing import Unpack

from .._answer import Answer, report
from .._job import IterationOptions, Job, ask
from .._model import Model
from ._sums import METHODS, Sums


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LogPartition(Answer):
    """`value` is a natural log. `upper_bound` holds whenever the run stops, or is inf."""

    value: float
    upper_bound: float

    @property
    def exact(self) -> bool:
        return self.status == "exact"

    def __float__(self) -> float:
        return self.value

    def __repr__(self) -> str:
        estimate = f"not exact ({self.status}), upper bound {self.upper_bound:.9g}"
        return f"<LogPartition: {self.value:.9g}, {'exact' if self.exact else estimate}>"


def _answer(job: Job, sums: Sums) -> LogPartition:
    fields = report(job, sums.status, sums.iterations, sums.log_partition, sums.bound)
    return LogPartition(value=sums.log_partition, upper_bound=sums.bound, **fields)


def log_partition(
    model: Model, *, method: str = "auto", **options: Unpack[IterationOptions]
) -> LogPartition:
    """Log Z, or for a Bayesian network the log probability of the evidence; -inf if impossible.

    "auto" and "elimination" are exact, or raise LimitReached; only a wide network with rounded
    rows gets a close value that is not `exact`. "sum_product" gives the Bethe estimate,
    and "trw" an estimate with an upper bound.
    """
    return ask(model, METHODS, method, options, _answer, marginals=False, variables=None)

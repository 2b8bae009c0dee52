"""The methods that `marginals` and `log_partition` share."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._core.base import Status
from .._core.eliminate import exact_sum
from .._errors import LimitReached
from .._job import ITERATION_OPTIONS, Job, Method, ask
from .._model import Model
from .._types import Evidence, FloatArray, IntArray

# Table entries: some minutes of work, past which "auto" refuses and "elimination" goes on.
_AUTO_WORK = 2e11
_REMEMBERED_ORDERS = 8


@dataclass(frozen=True)
class Sums:
    """`marginals` runs over the states of all variables of the job's graph."""

    log_partition: float
    bound: float
    marginals: FloatArray
    status: Status
    iterations: int = 0


class _KnownOrder(NamedTuple):
    question: int
    variables: IntArray
    work: float


def _hint(known: tuple[_KnownOrder, ...], question: int) -> tuple[IntArray, float]:
    """An earlier order, and the cost at which it needs no further search."""
    for order in known:
        if order.question == question:
            return order.variables, 2 * order.work
    if not known:
        return np.empty(0, np.int32), 0
    # The dearest order was found with the least evidence, so it is the likeliest to suit.
    return max(known, key=lambda order: order.work).variables, 0


def _eliminate(job: Job, *, marginals: bool, variables: IntArray | None, auto: bool) -> Sums:
    wanted = np.zeros(0 if variables is None else len(job.snapshot.names), np.uint8)
    if variables is not None:
        wanted[variables] = 1
    observed = b"" if job.observed is None else (job.observed >= 0).tobytes()
    # Any order gives the right answer, so a clash of hashes can only cost time.
    question = hash((marginals, wanted.tobytes(), observed))
    known: tuple[_KnownOrder, ...] = job.snapshot.cache.get(_KnownOrder, ())
    hint, accepted = _hint(known, question)
    max_work = _AUTO_WORK if auto else math.inf
    try:
        result = exact_sum(job.graph, marginals, wanted, hint, accepted, max_work, job.budget)
    except LimitReached as limit:
        raise LimitReached(
            f"the exact sum is out of reach: {limit}. "
            'method="sum_product" estimates it, and method="trw" also bounds log Z',
            limit.status,
        ) from None
    if result.work > accepted:
        # Threads may overwrite each other's tuple, which loses an order and nothing else.
        others = [order for order in known if order.question != question]
        newest = _KnownOrder(question, result.order, result.work)
        job.snapshot.cache[_KnownOrder] = (newest, *others[: _REMEMBERED_ORDERS - 1])
    status = Status.converged if result.doubt else Status.exact
    return Sums(result.log_partition, result.log_partition + result.doubt, result.marginals, status)


def _pass_messages(
    job: Job, *, marginals: bool, variables: IntArray | None, reweighted: bool, **options: Any
) -> Sums:
    from .._messages import pass_messages

    result = pass_messages(job, "sum_product", reweighted=reweighted, decode=False, **options)
    status = Status.exact if result.bound == -math.inf else result.solution.status
    iterations = result.solution.iterations
    return Sums(result.log_partition, result.bound, result.beliefs, status, iterations)


METHODS: dict[str, Method[Sums]] = {
    "auto": Method(partial(_eliminate, auto=True)),
    "elimination": Method(partial(_eliminate, auto=False)),
    "sum_product": Method(partial(_pass_messages, reweighted=False), ITERATION_OPTIONS),
    "trw": Method(partial(_pass_messages, reweighted=True), ITERATION_OPTIONS),
}


def whole_sum(model: Model, evidence: Evidence) -> Sums:
    """What "auto" gives for log Z, before it is wrapped as an answer."""
    options = {"evidence": evidence}
    return ask(
        model, METHODS, "auto", options, lambda _, sums: sums, marginals=False, variables=None
    )

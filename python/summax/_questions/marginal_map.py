"""Marginal MAP: the best states of some variables, with all the others summed out."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Unpack

import numpy as np

from .._answer import MapAnswer, report, require_possible
from .._core import automatic
from .._core import marginal_map as core
from .._core.base import Status
from .._core.marginal_map import MarginalMapResult
from .._core.messages import MessageOptions, Rule
from .._errors import LimitReached
from .._job import ITERATION_OPTIONS, IterationOptions, Job, Method, ask, check_flag, snapshot_of
from .._model import Model
from .._names import Names
from .._selection import select
from .._types import BoolArray, FloatArray, IntArray, Name
from ._sums import Sums
from .marginals import Marginals, marginals, marginals_answer


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class MarginalMapAnswer(MapAnswer):
    """`assignment` follows the order of the query, and `log_score` sums over all other variables.

    Where that sum is out of reach, `log_score` is an estimate and `log_score_exact` is false.
    `beliefs` are a message-passing method's own, by variable name; other methods have None.
    """

    log_score_exact: bool
    beliefs: Mapping[Name, FloatArray] | None
    _query: IntArray

    @cached_property
    def states(self) -> dict[Name, Name]:
        """The query's states by names."""
        return self._snapshot.named(self._query.tolist(), self.assignment)

    @cached_property
    def marginals(self) -> Marginals:
        """Of the variables outside the query, given this answer. Exact if the score is."""
        names = self._snapshot.names
        return marginals(
            Model._holding(self._snapshot),
            variables=~_flags(names, self._query).reshape(names.shape),
            evidence=self._evidence() | self.states,
            method="auto" if self.log_score_exact else "sum_product",
        )

    def __repr__(self) -> str:
        text = super().__repr__()
        return text if self.log_score_exact else text.replace("log score", "estimated log score")


def _flags(names: Names, query: IntArray) -> BoolArray:
    flags = np.zeros(len(names), bool)
    flags[query] = True
    return flags


def _automatic(job: Job, query: BoolArray) -> MarginalMapResult:
    return automatic.marginal_map(job.graph, query, job.budget)


def _eliminate(job: Job, query: BoolArray, local_search: bool = False) -> MarginalMapResult:
    """No search improves on an exact answer."""
    try:
        return core.by_elimination(job.graph, query, job.budget)
    except LimitReached as limit:
        if limit.status != "memory_limit":
            raise
        message = 'summing before maximising needs too much memory; method="auto" does without'
        raise LimitReached(message, limit.status) from None


def _iterative(
    run: Callable[..., MarginalMapResult], **fixed: Rule | bool
) -> Method[MarginalMapResult]:
    def solve(
        job: Job, query: BoolArray, local_search: bool = False, **given: Any
    ) -> MarginalMapResult:
        options = MessageOptions()
        for name, value in (fixed | given).items():
            setattr(options, name, value)
        return run(job.graph, query, options, local_search, job.budget)

    return Method(solve, ITERATION_OPTIONS | {"local_search"})


METHODS: dict[str, Method[MarginalMapResult]] = {
    "auto": Method(_automatic),
    "hybrid": _iterative(core.by_messages, rule=Rule.hybrid),
    "hybrid_trw": _iterative(core.by_messages, rule=Rule.hybrid, reweighted=True),
    "em": _iterative(core.by_em),
    "mixed_product": _iterative(core.by_messages, rule=Rule.mixed_product),
    "sum_product": _iterative(core.by_messages, rule=Rule.sum_product),
    "max_product": _iterative(core.by_messages, rule=Rule.max_product),
    "sum_trw": _iterative(core.by_messages, rule=Rule.sum_product, reweighted=True),
    "max_trw": _iterative(core.by_messages, rule=Rule.max_product, reweighted=True),
    "elimination": Method(_eliminate, frozenset({"local_search"})),
}


def _beliefs(job: Job, result: MarginalMapResult) -> Marginals | None:
    beliefs, solution = result.beliefs, result.solution
    if not beliefs.size:
        return None
    status = Status.converged if solution.status == Status.exact else solution.status
    return marginals_answer(job, Sums(math.nan, math.inf, beliefs, status, solution.iterations))


def _answer(job: Job, result: MarginalMapResult, query: IntArray) -> MarginalMapAnswer:
    solution = result.solution
    require_possible(solution)
    return MarginalMapAnswer(
        assignment=job.with_evidence(solution.assignment)[query],
        log_score=solution.score,
        log_score_exact=result.score_exact,
        upper_bound=solution.bound,
        beliefs=_beliefs(job, result),
        _query=query,
        _snapshot=job.snapshot,
        _observed=job.observed,
        **report(job, solution.status, solution.iterations, solution.score, solution.bound),
    )


def marginal_map(
    model: Model,
    query: Iterable[Name],
    *,
    method: str = "auto",
    local_search: bool = False,
    **options: Unpack[IterationOptions],
) -> MarginalMapAnswer:
    """The states of `query` that are most probable once every other variable is summed out.

    `query` lists names, or is a boolean mask whose cells are taken row by row. An observed variable
    in it keeps its state, and an empty one scores log Z. `local_search` goes on from a named
    method's answer until no change of one variable is better.
    Raises Infeasible once the evidence is proved impossible.
    """
    model = Model._holding(snapshot_of(model))  # other threads may go on adding variables
    check_flag("local_search", local_search)
    names = model._snapshot().names
    positions = select(names, query)
    flags = _flags(names, positions)
    if flags.sum() < positions.size:
        repeated = names.variable(int(np.bincount(positions).argmax()))
        raise ValueError(f"variable {repeated!r} is in the query more than once")
    given = {**options, "local_search": local_search or None}
    return ask(model, METHODS, method, given, partial(_answer, query=positions), query=flags)

"""One most probable assignment."""

from typing import TYPE_CHECKING, Any, Unpack

from .._answer import MapAnswer, report, require_possible
from .._core import automatic
from .._core import map as engine
from .._core.base import Solution, Status
from .._errors import LimitReached
from .._job import ITERATION_OPTIONS, IterationOptions, Job, Method, ask
from .._messages import pass_messages
from .._model import Model

if TYPE_CHECKING:
    from .._icc import AnySchedule


def _auto(job: Job) -> Solution:
    return automatic.find_map(job.graph, job.budget)


def _max_product(job: Job, **options: Any) -> Solution:
    return pass_messages(job, "max_product", **options).solution


def _trw(job: Job, **options: Any) -> Solution:
    return pass_messages(job, "max_product", reweighted=True, **options).solution


def _mplp(job: Job, **options: Any) -> Solution:
    return engine.mplp(job.graph, job.budget, **options)


def _rpm(job: Job) -> Solution:
    from .._rpm import run_rpm

    return run_rpm(job)


def _icc(job: Job, **options: Any) -> Solution:
    from .._icc import run_icc

    return run_icc(job, **options)[0].best


def _elimination(job: Job) -> Solution:
    best = engine.eliminate(job.graph, False, None, job.budget).best
    if best.status is not Status.exact:
        status = best.status.name
        message = f"elimination does not fit within the {status}; try method='auto'"
        raise LimitReached(message, status, upper_bound=best.bound)
    return best


METHODS = {
    "auto": Method(_auto),
    "max_product": Method(_max_product, ITERATION_OPTIONS),
    "trw": Method(_trw, ITERATION_OPTIONS),
    "mplp": Method(_mplp, frozenset({"max_iterations", "tolerance"})),
    "rpm": Method(_rpm),
    "icc": Method(_icc, frozenset({"schedule"})),
    "elimination": Method(_elimination),
}


def _answer(job: Job, solution: Solution) -> MapAnswer:
    require_possible(solution)
    return MapAnswer(
        **report(job, solution.status, solution.iterations, solution.score, solution.bound),
        assignment=job.with_evidence(solution.assignment).reshape(job.snapshot.names.shape),
        log_score=solution.score,
        upper_bound=solution.bound,
        _snapshot=job.snapshot,
        _observed=job.observed,
    )


def find_map(
    model: Model,
    *,
    method: str = "auto",
    schedule: "AnySchedule | None" = None,
    **options: Unpack[IterationOptions],
) -> MapAnswer:
    """One most probable assignment, with an upper bound. It is proved best only if `optimal`.

    `method` is "auto", "max_product", "trw", "mplp", "rpm", "icc" or "elimination". Raises
    Infeasible if no assignment is possible, and LimitReached if none was found in time.
    """
    return ask(model, METHODS, method, {**options, "schedule": schedule}, _answer)

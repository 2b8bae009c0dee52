"""Reweighted perfect matching (Schraudolph, AISTATS 2010): one optimum of a binary grid.

The energy is a cost on each cut edge, shared among planar graphs whose cheapest cuts are found
exactly. Their sum is a bound, and a labelling that attains it is an optimum.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from .._core import icc
from .._core.base import Solution, Status
from .._core.map import Incumbent
from .._errors import LimitReached
from .._job import Job
from .._types import BoolArray, IntArray

if TYPE_CHECKING:
    from ._cuts import GridGraph

_BYTES_PER_CELL = 3200  # most of it in PyMatching
_FIRST_CAP = 16  # times a typical entry's distance from its table's best
_CAP_GROWTH = 16


def _grid_of(job: Job) -> icc.Grid:
    sizes = job.graph.sizes()
    if (sizes > 2).any():
        position = int(sizes.argmax())
        raise ValueError(
            "method 'rpm' needs binary variables, but "
            f"{job.snapshot.names.variable(position)!r} has {sizes[position]} states"
        )
    grid = icc.find_grid(job.snapshot.graph)  # evidence would cut the grid's edges
    if grid is None:
        raise ValueError(
            "method 'rpm' needs an open grid or a chain, with factors on single variables and on "
            "pairs of neighbours; a torus or any other graph needs another method"
        )
    return grid


class _Progress:
    """Passes the search's labellings and bounds on to the engine's incumbent."""

    def __init__(self, job: Job, cells: IntArray) -> None:
        self._budget, self._cells = job.budget, cells
        self._free = job.graph.sizes() > 1
        self._seen: BoolArray | None = None
        self.best = Incumbent(job.graph, job.budget)
        self.iterations = 0
        self.offer(np.zeros(len(cells), bool), math.inf)

    def offer(self, labels: BoolArray, bound: float) -> None:
        self._budget.spend(len(self._cells))
        if labels is not self._seen:
            self._seen = labels
            self.best.offer(
                np.logical_and(labels.ravel()[self._cells], self._free).astype(np.int32)
            )
        self.best.at_most(max(bound, self.best.solution.score))

    def solution(self, status: Status) -> Solution:
        if status == Status.exact:
            self.best.prove()
        return self.best.take(status, self.iterations)


def _search(job: Job, grid: "GridGraph", cells: IntArray, progress: _Progress) -> Status:
    """Large penalties would swamp the other costs, so they start soft and harden only if paid."""
    from ._bundle import Reweighting
    from ._relaxation import Factors, Relaxation

    ends, tables, rounding = icc.binary_tables(job.graph)
    factors = Factors(np.where(ends < 0, grid.size, cells[ends]), tables, rounding)
    highest = tables.max(axis=1)
    if np.isneginf(highest).any():
        return Status.exact
    losses = np.where(np.isfinite(tables), highest[:, None] - tables, 0)
    spreads, positive = losses.max(axis=1), losses[losses > 0]
    cap = _FIRST_CAP * float(np.quantile(positive, 0.4, method="lower") if positive.size else 1)
    labels = np.zeros(grid.shape, bool)
    while True:
        relaxation = Relaxation(grid, factors, cap)
        search = Reweighting(relaxation, labels, job.budget, progress.offer)
        status = search.run()
        progress.iterations += search.iterations
        labels = search.anchor
        if status == Status.time_limit or not relaxation.softened[factors.used_by(labels)].any():
            return status
        # Beyond this cap, one hard zero costs more than all other entries together.
        if cap > 4 * spreads.sum():
            impossible = search.bound < math.fsum((highest - spreads).tolist()) - cap / 4
            return Status.exact if impossible else Status.stalled
        cap *= _CAP_GROWTH


def run_rpm(job: Job) -> Solution:
    """Raises ValueError for a model that is not a binary grid."""
    found = _grid_of(job)
    try:
        from ._cuts import GridGraph
    except ImportError as error:
        raise ImportError(
            "method 'rpm' needs PyMatching and SciPy: pip install pymatching scipy"
        ) from error
    cells = found.cells
    progress = _Progress(job, cells)
    if not len(cells):
        return progress.solution(Status.exact)
    if _BYTES_PER_CELL * len(cells) > job.budget.memory_left:
        return progress.solution(Status.memory_limit)
    if job.budget.expired():
        return progress.solution(Status.time_limit)
    try:
        status = _search(job, GridGraph(found.height, found.width), cells, progress)
        best = progress.best.solution
        proved = status == Status.exact and best.score > -math.inf
        if proved and not icc.is_only_rounding(job.graph, best.score, 0):
            status = Status.converged  # the rounding of large entries could hide a better labelling
        return progress.solution(status)
    except KeyboardInterrupt as interrupt:
        # Python code meets Ctrl-C directly, and not through the budget.
        best = progress.best.solution
        assignment = job.with_evidence(best.assignment).reshape(job.snapshot.names.shape)
        vars(interrupt)["best"] = LimitReached(
            "the run was interrupted",
            Status.time_limit.name,
            assignment if best.score > -math.inf else None,
            best.score,
            best.bound,
        )
        raise

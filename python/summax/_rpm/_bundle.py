"""Reweighting: shares each edge's cost among the subproblems so as to raise their summed bound."""

import math
from collections.abc import Callable

import numpy as np

from .._core.base import Budget, Status
from .._core.icc import sweep_strips
from .._types import BoolArray, FloatArray
from ._cuts import Costs
from ._relaxation import Relaxation

PLANAR, ROWS, COLUMNS = range(3)

# Each pass of the bundle method: its first step as a share of a typical cost, and the number of
# iterations in which the step falls by a factor of e. Later passes start from the one before.
_PASSES = ((1.0, 100), (0.1, 300), (0.05, 900))
_DRIFT = 0.2  # of the way from the centre to each trial point
_PROGRESS = 0.9  # a gap above this share of the last one has stalled


class Reweighting:
    """`anchor` is the best labelling so far, and `bound` the best bound, both on `relaxation`."""

    def __init__(
        self,
        relaxation: Relaxation,
        start: BoolArray,
        budget: Budget,
        on_progress: Callable[[BoolArray, float], None],
    ) -> None:
        self._relaxation, self._grid = relaxation, relaxation.grid
        self._budget, self._on_progress = budget, on_progress
        self._holders = self._grid.parts.sum(axis=0)
        # Shares on the edges of a cell in no factor would have to return to exactly zero.
        self._movable = self._grid.parts & relaxation.present
        self.iterations = 0
        self.bound = math.inf
        self._gap = math.inf  # the most by which any labelling can beat the anchor
        self._move_anchor(start)
        self._current = start  # wanders among ties, which opens ways to improve

    def run(self) -> Status:
        multipliers = np.zeros(self._grid.parts.shape)
        while True:
            # Where one subproblem is the whole problem, this finds its optimum and then proves it.
            anchor = self.anchor
            cuts = self._solve_parts(multipliers)
            if self._proved() or self._budget.expired() or self.anchor is anchor:
                break
        typical = float(np.sqrt(np.mean(np.square(self._costs.astype(float)))))
        for first_step, span in _PASSES:
            before = self._shortfall()
            status = self._ascend(multipliers, cuts, first_step * typical, span, typical)
            if status != Status.stalled or self._shortfall() > _PROGRESS * before:
                break
        return status

    def _ascend(
        self, centre: FloatArray, aggregate: FloatArray, step: float, span: int, typical: float
    ) -> Status:
        """A proximal bundle method with two planes: the newest cuts, and the rest's `aggregate`.

        It moves `centre` and `aggregate` in place.
        """
        direction = self._disagreement(aggregate)
        shortfall, count = math.inf, 0
        while not self._proved():
            if self._budget.expired():
                return Status.time_limit
            if step < typical / 2**self._grid.weight_bits:
                return Status.converged  # as far as the matching can tell costs apart
            count += 1
            if count % (2 * span) == 0:
                if self._shortfall() > _PROGRESS * shortfall:
                    return Status.stalled
                shortfall = self._shortfall()
            towards = self._solve_parts(centre + step * direction) - aggregate
            turn = self._disagreement(towards)
            # The mixture of the two planes that solves the proximal problem. A least weight carries
            # the shares past the edge of the region that proves, which they would only approach.
            slope = np.vdot(self._first_shares + centre + step * direction, towards)
            curvature = step * np.vdot(turn, turn)
            weight = min(max(-slope / curvature, 2 / span), 1) if curvature > 0 else 1
            aggregate += weight * towards
            direction += weight * turn
            centre += _DRIFT * step * direction
            step *= 1 - 1 / span
        return Status.exact

    def _disagreement(self, cuts: FloatArray) -> FloatArray:
        """The supergradient: it sums to zero on each edge, so the shares keep their total."""
        return np.where(self._movable, cuts - cuts.sum(axis=0) / self._holders, 0)

    def _shortfall(self) -> float:
        return self._gap - self._relaxation.quantum

    def _proved(self) -> bool:
        return self._gap <= 0 or self._shortfall() + 3 * self._relaxation.total_rounding < 0

    def _move_anchor(self, labels: BoolArray) -> None:
        self.anchor = labels
        self._entries = self._relaxation.entries(labels)
        self._score = math.fsum(self._entries.tolist())
        self._costs = self._relaxation.costs(labels)
        self._anchor_cut = self._grid.cut(labels)
        holders = self._grid.parts
        # A part that has every edge with a cost takes them all.
        whole = np.flatnonzero((holders | (self._costs == 0)).all(axis=1))
        if whole.size:
            holders = holders & (np.arange(3) == whole[-1])[:, None]
        self._first_shares = holders * (self._costs // np.maximum(holders.sum(axis=0), 1))

    def _share_out(self, multipliers: FloatArray) -> tuple[Costs, int]:
        """Shares that sum to the costs exactly, and the low bits that the planar one leaves out."""
        limit, parts = self._relaxation.largest_multiplier, self._grid.parts
        shares = self._first_shares + multipliers.clip(-limit, limit).astype(np.int64)
        shift = max(int(np.abs(shares[PLANAR]).max()).bit_length() - self._grid.weight_bits, 0)
        # Rounded against the anchor, so that what is left over for the strips favours it.
        signs = np.where(self._anchor_cut, -1, 1)
        shares[PLANAR] = signs * (signs * shares[PLANAR] >> shift << shift)
        rest = self._costs - shares.sum(axis=0)
        shares[ROWS] += rest * parts[ROWS]
        shares[COLUMNS] += rest * ~parts[ROWS]
        return shares, shift

    def _solve_parts(self, multipliers: FloatArray) -> FloatArray:
        """Returns each subproblem's cheapest cut, after improving the bound and anchor by them."""
        grid, relaxation = self._grid, self._relaxation
        shares, shift = self._share_out(multipliers)
        minima = [
            grid.planar_minimum(shares[PLANAR] >> shift),
            sweep_strips(shares[ROWS], self._current, False, 0),
            sweep_strips(shares[COLUMNS], self._current, True, 0),
        ]
        cuts = np.array([grid.cut(labels) for labels in minima]) & grid.parts
        gap = (int(self._costs @ self._anchor_cut) - int(np.vdot(shares, cuts))) * relaxation.unit
        self._gap = min(self._gap, gap)
        margin = relaxation.total_rounding + 2 * math.ulp(abs(self._score) + gap)
        self.bound = min(self.bound, self._score + gap + margin)
        if not self._proved():
            if 2 * np.count_nonzero(minima[PLANAR] != minima[ROWS]) > grid.size:
                minima[PLANAR] = ~minima[PLANAR]  # without the field, the two are one cut
            self._decode(minima if self.iterations < 3 else [minima[self.iterations % 3]])
        self.iterations += 1
        self._on_progress(self.anchor, self.bound)
        return np.asarray(cuts, float)

    def _decode(self, proposals: list[BoolArray]) -> None:
        grid, costs = self._grid, self._costs
        for proposal in proposals:
            self._current = grid.fuse(costs, self._current, grid.polish(costs, proposal))
        if costs @ grid.cut(self._current) >= costs @ self._anchor_cut:
            return
        entries = self._relaxation.entries(self._current)
        changed = entries != self._entries
        gain = math.fsum([*entries[changed].tolist(), *(-self._entries[changed]).tolist()])
        if gain > 0:
            # Rounding aside the gap falls by the gain, but a proof needs the new anchor's own.
            self._move_anchor(self._current)
            self._gap = self.bound - self._score

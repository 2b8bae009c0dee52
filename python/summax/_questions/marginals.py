"""Each variable's distribution given the evidence."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from .._answer import Answer, report
from .._errors import Infeasible
from .._job import IterationOptions, Job, ask, snapshot_of
from .._model import Model
from .._names import Names
from .._selection import select
from .._types import FloatArray, IntArray, Name
from ._sums import METHODS, Sums

if TYPE_CHECKING:
    from numpy.typing import NDArray


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Marginals(Answer, Mapping[Name, FloatArray]):
    """Maps each variable's name to the probabilities of its states, in the model's order of states.

    `log_partition` is exact if the marginals are, and otherwise the method's estimate.
    """

    log_partition: float
    _names: Names
    _variables: IntArray | None  # None for all
    _starts: "NDArray[np.int64]"
    _probabilities: FloatArray

    @property
    def exact(self) -> bool:
        return self.status == "exact"

    @cached_property
    def _positions(self) -> range | dict[int, None]:
        if self._variables is None:
            return range(len(self._names))
        return dict.fromkeys(self._variables.tolist())

    def __getitem__(self, name: Name) -> FloatArray:
        position = self._names.find(name)
        if position is None or position not in self._positions:
            raise KeyError(name)
        return self._probabilities[self._starts[position] : self._starts[position + 1]].copy()

    def __iter__(self) -> Iterator[Name]:
        return map(self._names.variable, self._positions)

    def __len__(self) -> int:
        return len(self._positions)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> FloatArray:
        """A row for each variable, and for all of them the shape of an assignment."""
        positions = np.fromiter(self._positions, np.intp)
        sizes = np.unique(np.diff(self._starts)[positions]).tolist()
        if len(sizes) > 1:
            raise ValueError("variables of different sizes make no array; use this as a mapping")
        if copy is False:
            raise ValueError("an array of marginals is always a copy")
        shape = self._names.shape if self._variables is None else (len(self),)
        states = np.arange(max(sizes, default=0))
        rows = self._probabilities[self._starts[positions, None] + states]
        return np.asarray(rows.reshape(*shape, states.size), dtype)

    # Mapping would compare arrays with ==, which has no single truth value.
    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Mapping):
            return NotImplemented
        return self.keys() == other.keys() and all(
            np.array_equal(self[name], other[name]) for name in self
        )

    def __repr__(self) -> str:
        proof = "exact" if self.exact else f"not exact ({self.status})"
        return f"<Marginals of {len(self)} variables: {proof}, log Z {self.log_partition:.9g}>"


def marginals_answer(job: Job, sums: Sums, variables: IntArray | None = None) -> Marginals:
    """Wraps marginals of the job's graph, in which an observed variable has a single state."""
    if sums.bound == -math.inf:
        raise Infeasible("every assignment is impossible under the model and the evidence")
    sizes = job.snapshot.sizes
    starts = np.zeros(sizes.size + 1, np.int64)
    sizes.cumsum(out=starts[1:])
    probabilities = sums.marginals
    if job.observed is not None:
        free = job.observed < 0
        present = np.repeat(free, sizes)
        present[(starts[:-1] + job.observed)[~free]] = True
        probabilities = np.zeros(present.size)
        probabilities[present] = sums.marginals
    return Marginals(
        log_partition=sums.log_partition,
        _names=job.snapshot.names,
        _variables=variables,
        _starts=starts,
        _probabilities=probabilities,
        **report(job, sums.status, sums.iterations, sums.log_partition, sums.bound),
    )


def marginals(
    model: Model,
    *,
    variables: Iterable[Name] | None = None,
    method: str = "auto",
    **options: Unpack[IterationOptions],
) -> Marginals:
    """The distribution of each of `variables` (names or a boolean mask; all by default).

    "auto" and "elimination" are exact, or raise LimitReached; only a wide network with rounded
    rows gets close values that are not `exact`. "sum_product" and "trw" estimate.
    Raises Infeasible once the evidence is proved impossible.
    """
    chosen = None
    if variables is not None:
        chosen = select(snapshot_of(model).names, variables)
    answer = partial(marginals_answer, variables=chosen)
    return ask(model, METHODS, method, options, answer, marginals=True, variables=chosen)

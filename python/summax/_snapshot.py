"""A model as it stood when a question was asked, with translation between names and positions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from ._core.model import Graph
from ._frames import frame_cells, is_frame, is_series, series_items
from ._names import Names, numbered
from ._types import Evidence, IntArray, Name

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Never changes, so answers and running solvers can hold it while the model grows."""

    graph: Graph
    names: Names
    # Work that does not depend on the evidence, kept for later questions and left out of pickles.
    cache: dict[object, Any] = field(default_factory=dict)

    def __reduce__(self) -> tuple[object, ...]:
        return Snapshot, (self.graph, self.names)

    @cached_property
    def sizes(self) -> IntArray:
        return self.graph.sizes()

    def states(self, position: int) -> Sequence[Name]:
        return self.names.states(position, self.graph.states(position))

    def observed(self, evidence: Evidence) -> IntArray:
        """The position of each variable's state in `evidence`, or -1."""
        if is_series(evidence):
            evidence = series_items(evidence)
        if not isinstance(evidence, Mapping):
            raise ValueError("evidence maps variable names to state names")
        states = np.full(len(self.names), -1, np.int32)
        for name, state in evidence.items():
            position = self.names.position(name)
            size = self.graph.states(position)
            states[position] = self.names.state_position(position, size, state)
        return states

    def positions(self, assignment: "ArrayLike | Evidence") -> IntArray:
        """A whole assignment, given by names or by positions, as a flat array of positions."""
        if isinstance(assignment, Mapping) or (is_series(assignment) and self._by_name(assignment)):
            states = self.observed(cast(Evidence, assignment))
        else:
            states = frame_cells(assignment) if is_frame(assignment) else np.asarray(assignment)
            shapes = (self.names.shape, self.sizes.shape)
            if states.shape not in shapes or (states.size and states.dtype.kind not in "biu"):
                raise ValueError(
                    f"an assignment is a mapping or an integer array of shape {shapes[0]}, "
                    f"not {states.dtype} of shape {states.shape}"
                )
            states = states.ravel()
        wrong = np.flatnonzero((states < 0) | (states >= self.sizes))
        if wrong.size:
            name = self.names.variable(int(wrong[0]))
            raise ValueError(
                f"the assignment gives variable {name!r} none of its states; "
                "an array holds their positions from 0, and a mapping their names"
            )
        return states.astype(np.int32)

    def _by_name(self, series: Any) -> bool:
        """Whether a Series holds states' names, and not their positions."""
        if self.names.are_labels_of(series):
            return True
        if not self.names.state_positions or len(series) != len(self.names):
            return False
        try:
            named = self.observed(series).tolist()
        except ValueError:
            return False
        places = list(map(numbered, series, self.sizes))
        if None not in places and places != named:
            raise ValueError(
                "the Series' values may be states' positions or names, which differ in this model; "
                "pass its to_numpy() or its to_dict()"
            )
        return True

    def named(self, variables: Iterable[int], states: IntArray) -> dict[Name, Name]:
        """The names of `states`, keyed by the names of `variables`."""
        names, labelled = self.names.variables, self.names.state_positions
        return {
            names[variable]: self.states(variable)[state] if variable in labelled else state
            for variable, state in zip(variables, states.ravel().tolist(), strict=True)
        }

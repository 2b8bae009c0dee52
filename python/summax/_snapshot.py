"""A model as it stood when a question was asked, with translation between names and positions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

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
        states = self._by_name(assignment)
        if states is None:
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

    def _by_name(self, given: Any) -> IntArray | None:
        """The positions of the states that `given` names, or None if it holds positions."""
        if isinstance(given, Mapping) or (is_series(given) and self.names.are_labels_of(given)):
            return self.observed(given)
        if not is_series(given) or not self.names.state_positions or len(given) != len(self.names):
            return None
        try:
            named = self.observed(given)
        except ValueError:
            return None
        places = list(map(numbered, given, self.sizes, strict=True))
        if None not in places and places != named.tolist():
            raise ValueError(
                "the Series' values may be states' positions or names, which differ in this model; "
                "pass its to_numpy() or its to_dict()"
            )
        return named

    def named(self, variables: Iterable[int], states: IntArray) -> dict[Name, Name]:
        """The names of `states`, keyed by the names of `variables`."""
        names, labelled = self.names.variables, self.names.state_positions
        return {
            names[variable]: self.states(variable)[state] if variable in labelled else state
            for variable, state in zip(variables, states.ravel().tolist(), strict=True)
        }

"""The model that users build."""

import itertools
import threading
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import grid_graph, pairwise_graph
from ._core.model import MAX_STATES, Graph
from ._names import Names
from ._snapshot import Snapshot
from ._tables import Tables, real_array
from ._types import Evidence, FloatArray, Kind, Name, Periodic

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

MAX_TABLE_ENTRIES = 2**30  # the engine's limit, checked here before a table is copied


def _is_list(names: object) -> bool:
    """A string is one name, and a set has no order for a table's axes to follow."""
    return isinstance(names, Iterable) and not isinstance(names, str | bytes | set | frozenset)


class Model:
    """Discrete variables and the factors over them.

    `kind` says how a table's entries combine: "probability" (weights, multiplied), "log" (natural
    logs, added, higher is better) or "energy" (added, lower is better). Zero, -inf and +inf in
    turn forbid a state. Tables are copied.
    """

    def __init__(self) -> None:
        self._graph = Graph()
        self._names = Names()
        self._frozen: Snapshot | None = None
        self._lock = threading.RLock()  # no snapshot is taken in the middle of a change

    @classmethod
    def _of(cls, graph: Graph, names: Names | None = None) -> "Model":
        """Takes over `graph`, whose variables are named 0..N-1 unless `names` is given."""
        model = cls()
        model._graph = graph
        model._names = Names((graph.variable_count,)) if names is None else names
        return model

    @classmethod
    def _holding(cls, snapshot: Snapshot) -> "Model":
        model = cls._of(snapshot.graph, snapshot.names)
        model._frozen = snapshot
        return model

    @classmethod
    def pairwise(
        cls, unary: "ArrayLike | None", edges: "ArrayLike", tables: "ArrayLike", kind: Kind
    ) -> "Model":
        """Variables 0..N-1 from `unary` (N,K), `edges` (E,2) and `tables` (E,K,K) or one (K,K)."""
        return cls._of(pairwise_graph(unary, edges, tables, kind))

    @classmethod
    def grid(
        cls,
        unary: "ArrayLike | None",
        horizontal: "ArrayLike",
        vertical: "ArrayLike",
        kind: Kind,
        weights: "tuple[ArrayLike, ArrayLike] | None" = None,
        periodic: Periodic = False,
    ) -> "Model":
        """Variables (row, column) from arrays (H,W,K), (H,W-1,K,K) and (H-1,W,K,K).

        Either edge table may be one (K,K). `weights`, (H,W-1) and (H-1,W), scale each edge's
        log-potentials or energies. `periodic` is one boolean, or one for each axis: the first joins
        the last row to row 0, so that vertical arrays start (H,W), and the second the columns.
        """
        graph, shape = grid_graph(unary, horizontal, vertical, kind, weights, periodic)
        return cls._of(graph, Names(shape))

    def add_variable(self, name: Name, states: int | Iterable[Name]) -> None:
        """Adds a variable with the given state names, or with that many states named from 0."""
        if isinstance(states, int | np.integer) and not isinstance(states, bool):
            labels, size = None, int(states)
        elif isinstance(states, Iterable) and _is_list(states):
            labels = tuple(itertools.islice(states, MAX_STATES + 1))
            size = len(labels)
        else:
            raise ValueError(f"variable {name!r} needs a number of states or a list of their names")
        if not 1 <= size <= MAX_STATES:
            count = f"over {MAX_STATES}" if labels else size
            raise ValueError(f"variable {name!r} has {count} states, not 1 to {MAX_STATES}")
        # Every refusal comes before the first change, so that names and graph stay in step.
        with self._lock:
            self._names.require_new(name, labels)
            self._thaw()
            self._graph.add_variables(1, size)
            self._names.add(name, labels)

    def add_factor(self, scope: Iterable[Name], table: "ArrayLike", kind: Kind) -> None:
        """Adds a table whose axes follow the variables of `scope`."""
        if not _is_list(scope):
            raise ValueError(f"the scope {scope!r} must be a list of variable names")
        names = list(scope)
        what = f"the factor over {names!r}"
        positions = [self._names.position(name) for name in names]
        if len(set(positions)) < len(positions):
            twice = next(name for name in names if names.count(name) > 1)
            raise ValueError(f"{what} has variable {twice!r} twice")
        entries = real_array(table, what)
        if entries.size > MAX_TABLE_ENTRIES:
            raise ValueError(f"{what} has {entries.size} entries; a table has at most 2^30")
        tables = Tables.checked(entries, kind, what)
        tables.require_shape(tuple(map(self._graph.states, positions)))
        with self._lock:
            self._thaw()
            tables.add_to(self._graph, np.array([positions], np.int32))

    @property
    def variables(self) -> tuple[Name, ...]:
        """The variables' names, in the order that assignments follow."""
        with self._lock:
            return self._names.variables

    def states(self, variable: Name) -> tuple[Name, ...]:
        """A variable's state names, in the order that tables follow."""
        position = self._names.position(variable)
        return tuple(self._names.states(position, self._graph.states(position)))

    def factors(self) -> Iterator[tuple[tuple[Name, ...], FloatArray]]:
        """Each factor's scope and a read-only copy of its table, as natural logs."""
        for index in range(self._graph.factor_count):
            scope, table = self._graph.factor(index)
            table.flags.writeable = False
            with self._lock:
                names = tuple(map(self._names.variable, scope))
            yield names, table

    def log_score(self, assignment: "ArrayLike | Evidence") -> float:
        """The log weight of an array of state positions, or of a mapping by names."""
        with self._lock:
            snapshot = self._frozen or Snapshot(self._graph, self._names)
            return self._graph.score(snapshot.positions(assignment))

    def __repr__(self) -> str:
        return f"<Model: {len(self._names)} variables, {self._graph.factor_count} factors>"

    def __copy__(self) -> "Model":
        return Model._holding(self._snapshot())

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            self._snapshot()
            return vars(self) | {"_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def _snapshot(self) -> Snapshot:
        with self._lock:
            if self._frozen is None:
                self._frozen = Snapshot(self._graph, self._names)
            return self._frozen

    def _thaw(self) -> None:
        """Copies what a snapshot holds before changing it."""
        if self._frozen is not None:
            self._graph, self._names, self._frozen = self._graph.copy(), self._names.copy(), None

"""Pairwise models from NetworkX graphs."""

from collections.abc import Hashable, Iterable, Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from .._model import Model
from .._tables import Tables, real_array
from .._types import Kind, Name

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def _axes(
    ends: tuple[Name, Name], data: Mapping[str, Any], tables: Tables, directed: bool
) -> tuple[Name, Name]:
    """The ends in the order of the table's axes, which an undirected graph does not remember."""
    if "scope" in data:
        if tuple(data["scope"]) not in (ends, ends[::-1]):
            raise ValueError(f"edge {ends!r} has the scope {data['scope']!r}, not its own ends")
        return ends if tuple(data["scope"]) == ends else ends[::-1]
    if not directed and not np.array_equal(tables.entries, tables.entries.T):
        raise ValueError(
            f"edge {ends!r} is undirected and its table is not symmetric: "
            "give it the attribute scope=(rows, columns), or use a DiGraph"
        )
    return ends


def _checked_table(values: "ArrayLike", kind: Kind, what: str) -> Tables:
    tables = Tables.checked(values, kind, what)
    if tables.entries.ndim != 2:
        raise ValueError(f"{what} has shape {tables.entries.shape}, not two axes")
    return tables


def _require_attribute(keyword: str, name: object, holders: Iterable[tuple[Any, ...]]) -> None:
    """An attribute may be missing here and there, but one that is nowhere is a mistake."""
    if not isinstance(name, Hashable) or callable(name):
        raise ValueError(f"{keyword} is {name!r}, not the name of an attribute")
    attributes = [data for *_, data in holders]
    if attributes and not any(name in data for data in attributes):
        present = sorted({repr(key) for data in attributes for key in data})
        raise ValueError(
            f"{keyword}={name!r} names no attribute; there are: {', '.join(present) or 'none'}"
        )


def _is_unweighted(graph: Any) -> bool:
    values = (value for *_, data in graph.edges(data=True) for value in data.values())
    return not any(isinstance(value, Real) for value in values)


def from_networkx(
    graph: Any,
    kind: Kind,
    *,
    unary: str | None = "unary",
    table: "str | ArrayLike" = "table",
    weight: str | None = None,
    states: str | None = "states",
) -> Model:
    """A variable for each node and a factor for each edge, from the attributes with these names.

    `table` may instead be one array for every edge. The attribute `weight`, 1 where it is missing,
    scales an edge's log-potentials or energies. A node without `states` takes its size from its
    tables. A table's rows belong to a directed edge's source; on an undirected edge it must be
    symmetric, or the edge must have the attribute `scope=(rows, columns)`.
    """
    for keyword, name in (("unary", unary), ("states", states)):
        if name is not None and not (isinstance(name, str) and name == keyword):
            _require_attribute(keyword, name, graph.nodes(data=True))
    # NetworkX's own functions take weight="weight" on a graph that has no weights.
    if weight is not None and not (
        isinstance(weight, str) and weight == "weight" and _is_unweighted(graph)
    ):
        _require_attribute("weight", weight, graph.edges(data=True))
    common = None if isinstance(table, str) else _checked_table(table, kind, "table")
    sizes: dict[Name, int] = {}
    edges = []
    for first, second, data in graph.edges(data=True):
        what = f"the table of edge {(first, second)!r}"
        if first == second:
            raise ValueError(f"{what} has variable {first!r} twice")
        if common is None and table not in data:
            raise ValueError(f"edge {(first, second)!r} has no attribute {table!r}")
        tables = common or _checked_table(data[table], kind, what)
        scope = _axes((first, second), data, tables, graph.is_directed())
        sizes.update(zip(scope, tables.entries.shape, strict=True))
        edges.append((scope, tables, data.get(weight, 1)))

    model = Model()
    for node, data in graph.nodes(data=True):
        size = np.size(data[unary]) if unary in data else sizes.get(node)
        if size is None and common is not None:
            size = len(common.entries)
        model.add_variable(node, data.get(states, size))
        if unary in data:
            model.add_factor([node], data[unary], kind)

    positions = [[model._names.position(end) for end in scope] for scope, _, _ in edges]
    for (_, tables, _), pair in zip(edges, positions, strict=True):
        tables.require_shape(tuple(map(model._graph.states, pair)))
    scopes = np.array(positions, np.int32).reshape(-1, 2)
    scales = real_array([scale for _, _, scale in edges], f"the attribute {weight!r}")
    if common is not None:
        common.add_to(model._graph, scopes, scales)
    else:
        for row, (_, tables, _) in enumerate(edges):
            tables.add_to(model._graph, scopes[row : row + 1], scales[row : row + 1])
    return model

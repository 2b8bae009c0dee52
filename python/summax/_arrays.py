"""Builds pairwise models and grids from arrays, with no Python loop over edges."""

import math
from collections.abc import Sized
from typing import TYPE_CHECKING

import numpy as np

from ._core.model import MAX_VARIABLES, Graph
from ._tables import Tables, real_array
from ._types import IntArray, Kind, Periodic, is_boolean

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def _labels(tables: Tables) -> int:
    if tables.entries.ndim < 2:
        raise ValueError(f"{tables.what} has shape {tables.entries.shape}, not (..., K, K)")
    return int(tables.entries.shape[-1])


def _variable_count(shape: tuple[int, ...]) -> int:
    count = math.prod(shape)
    if count > MAX_VARIABLES:
        raise ValueError(f"a model has at most 2^28 variables, not {count}")
    return count


def _checked_unary(unary: "ArrayLike | None", kind: Kind) -> Tables | None:
    if unary is None:
        return None
    entries = real_array(unary, "unary")
    _variable_count(entries.shape[:-1])  # before the copy, which may not fit
    return Tables.checked(entries, kind, "unary")


def _start(
    shape: tuple[int, ...], labels: int, unary: Tables | None, edges: int, *pairwise: Tables
) -> Graph:
    """The variables and their unary factors, with room for the edges."""
    graph = Graph()
    count = _variable_count(shape)
    graph.add_variables(count, labels)
    entries = sum(tables.entries.size for tables in pairwise)
    if unary is None:
        graph.reserve(edges, 2 * edges, entries)
    else:
        unary.require_shape((*shape, labels))
        graph.reserve(edges + count, 2 * edges + count, entries + count * labels)
        unary.add_to(graph, np.arange(count, dtype=np.int32)[:, None])
    return graph


def _checked_edges(edges: "ArrayLike", count: int | None) -> tuple[IntArray, int]:
    """The edges and the number of variables, which they imply if it is None."""
    pairs = real_array(edges, "edges")
    if pairs.size == 0:
        return np.empty((0, 2), np.int32), count or 0
    if pairs.ndim != 2 or pairs.shape[1] != 2 or pairs.dtype.kind not in "iu":
        raise ValueError(f"edges is {pairs.dtype} of shape {pairs.shape}, not integers of (E, 2)")
    count = int(pairs.max()) + 1 if count is None else count
    if pairs.min() < 0 or pairs.max() >= count:
        edge, end = np.argwhere((pairs < 0) | (pairs >= count))[0]
        raise ValueError(f"edge {edge} names variable {pairs[edge, end]}, which does not exist")
    loops = np.flatnonzero(pairs[:, 0] == pairs[:, 1])
    if loops.size:
        raise ValueError(f"edge {loops[0]} has variable {pairs[loops[0], 0]} twice")
    return pairs.astype(np.int32), count


def pairwise_graph(
    unary: "ArrayLike | None", edges: "ArrayLike", tables: "ArrayLike", kind: Kind
) -> Graph:
    nodes = _checked_unary(unary, kind)
    if nodes is not None and nodes.entries.ndim != 2:
        raise ValueError(f"unary has shape {nodes.entries.shape}, not (N, K)")
    pairs, count = _checked_edges(edges, None if nodes is None else len(nodes.entries))
    links = Tables.checked(tables, kind, "tables")
    labels = _labels(links) if nodes is None else nodes.entries.shape[1]
    if len(pairs) or links.entries.size:
        links.require_shape((len(pairs), labels, labels), (labels, labels))
    graph = _start((count,), labels, nodes, len(pairs), links)
    links.add_to(graph, pairs)
    return graph


def _periodic_axes(periodic: Periodic) -> tuple[bool, bool]:
    flags = np.asarray(periodic, object)
    if flags.shape not in ((), (2,)) or not all(map(is_boolean, flags.flat)):
        raise ValueError(f"periodic is {periodic!r}, not True, False or one of them for each axis")
    rows, columns = np.broadcast_to(flags, 2)
    return bool(rows), bool(columns)


def _grid_shape(
    unary: Tables | None,
    edge_shapes: list[tuple[int, int, tuple[int, ...]]],
    wraps: tuple[bool, bool],
) -> tuple[int, int]:
    """`edge_shapes` holds each edge array's step down, step right and shape."""
    if unary is not None:
        if unary.entries.ndim != 3:
            raise ValueError(f"unary has shape {unary.entries.shape}, not (H, W, K)")
        return unary.entries.shape[0], unary.entries.shape[1]
    for down, right, shape in edge_shapes:
        if len(shape) == 2:
            return shape[0] + (0 if wraps[0] else down), shape[1] + (0 if wraps[1] else right)
    raise ValueError("nothing fixes the grid's shape: give unary, per-edge tables or weights")


def _grid_edges(cells: IntArray, axis: int, periodic: bool) -> IntArray:
    """For each edge along `axis`, its two ends."""
    if periodic:
        return np.stack([cells, np.roll(cells, -1, axis)], axis=-1)
    ends = [cells[:, :-1], cells[:, 1:]] if axis == 1 else [cells[:-1], cells[1:]]
    return np.stack(ends, axis=-1)


def grid_graph(
    unary: "ArrayLike | None",
    horizontal: "ArrayLike",
    vertical: "ArrayLike",
    kind: Kind,
    weights: "tuple[ArrayLike, ArrayLike] | None",
    periodic: Periodic,
) -> tuple[Graph, tuple[int, int]]:
    wraps = _periodic_axes(periodic)
    nodes = _checked_unary(unary, kind)
    links = [
        Tables.checked(horizontal, kind, "horizontal"),
        Tables.checked(vertical, kind, "vertical"),
    ]
    if weights is not None and not (isinstance(weights, Sized) and len(weights) == 2):
        raise ValueError("weights is a pair: (horizontal, vertical)")
    scales = [] if weights is None else [real_array(part, "weights") for part in weights]
    edge_shapes = [(down, 1 - down, part.entries.shape[:-2]) for down, part in enumerate(links)]
    edge_shapes += [(down, 1 - down, part.shape) for down, part in enumerate(scales)]
    shape = _grid_shape(nodes, edge_shapes, wraps)
    if any(side < 1 + wrapped for side, wrapped in zip(shape, wraps, strict=True)):
        raise ValueError(f"the grid has shape {shape}; a side is at least 1, or 2 if periodic")
    labels = _labels(links[0]) if nodes is None else nodes.entries.shape[2]
    graph = _start(shape, labels, nodes, 2 * shape[0] * shape[1], *links)
    cells = np.arange(graph.variable_count, dtype=np.int32).reshape(shape)
    for down, tables in enumerate(links):
        edges = _grid_edges(cells, 1 - down, wraps[1 - down])
        tables.require_shape((*edges.shape[:2], labels, labels), (labels, labels))
        scale = scales[down] if scales else None
        if scale is not None and scale.shape != edges.shape[:2]:
            raise ValueError(
                f"the weights of {tables.what} have shape {scale.shape}, not {edges.shape[:2]}"
            )
        tables.add_to(graph, edges.reshape(-1, 2), scale)
    return graph, shape

"""Models from dimod's binary quadratic models."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._core.model import Graph
from .._model import Model
from .._names import Names
from .._precision import DOUBLE, odd_parts, precision_of_type
from .._tables import Tables, real_array
from .._types import FloatArray, IntArray


def _linear_precision(
    linear: FloatArray, ends: IntArray, quadratic: FloatArray, bits: int
) -> tuple[FloatArray, IntArray]:
    """Binary biases, and the trusted bits of each.

    One that came from spins is a sum over its variable's couplings, and carries their rounding. If
    they cancelled altogether, what is left has a few bits, all of them rounding, and becomes 0.
    """

    def around(sizes: FloatArray) -> FloatArray:
        return np.asarray(np.bincount(ends.ravel(), np.repeat(sizes, 2), linear.size), np.float64)

    sizes, couplings = np.abs(linear), np.abs(quadratic)
    rounding = around(np.where(couplings == np.trunc(couplings), 0, couplings)) / 2.0**bits
    linear = np.where((sizes <= rounding) & (odd_parts(linear) < 64), 0, linear)
    rounded = linear != np.trunc(linear)
    lost = np.log2(1 + around(couplings) / np.where(rounded, sizes, np.inf))
    # The cap keeps a large penalty from making ties of the small biases beside it.
    return linear, bits - np.minimum(np.ceil(lost), bits // 4).astype(np.int32)


def from_bqm(bqm: Any) -> Model:
    """The model with the same labels, values and energies, `bqm.offset` included.

    Variables follow the order of `bqm.variables`, and states are -1 and 1, or 0 and 1.
    """
    labels = list(bqm.variables)
    linear, (rows, columns, quadratic), offset = bqm.to_numpy_vectors(labels)
    linear, quadratic = real_array(linear, "the biases"), real_array(quadratic, "the biases")
    values = np.array(sorted(bqm.vartype.value), np.int8)
    ends = np.stack([rows, columns], axis=1).astype(np.int32)
    unary = Tables.checked(linear[:, None] * values, "energy", "the linear biases")
    pairwise = Tables.checked(
        quadratic[:, None, None] * np.outer(values, values), "energy", "the quadratic biases"
    )
    bits = np.full(len(labels), unary.precision)
    if values[0] == 0 and unary.precision <= DOUBLE:
        biases, bits = _linear_precision(
            unary.entries[:, 1], ends, pairwise.entries[:, 1, 1], precision_of_type(linear)
        )
        unary = replace(unary, entries=biases[:, None] * values)

    graph = Graph()
    graph.add_variables(len(labels), 2)
    for precision in np.unique(bits).tolist():
        own = np.flatnonzero(bits == precision).astype(np.int32)
        replace(unary, entries=unary.entries[own], precision=precision).add_to(graph, own[:, None])
    pairwise.add_to(graph, ends)
    if offset != 0:
        Tables.checked(offset, "energy", "the offset").add_to(graph, np.empty((1, 0), np.int32))
    states = {value: position for position, value in enumerate(values.tolist())}
    positions = range(len(labels))
    names = Names(
        added=dict(zip(labels, positions, strict=True)),
        state_positions=dict.fromkeys(positions, states),
    )
    return Model._of(graph, names)

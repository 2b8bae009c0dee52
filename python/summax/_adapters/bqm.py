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

_LARGEST_RESIDUE = 2.0**-12  # users write biases such as 1/1024 themselves


def _used_bits(numbers: FloatArray) -> Any:
    return np.frexp(odd_parts(numbers))[1]


def _is_round(numbers: FloatArray, used: Any, bits: int) -> Any:
    """Whole, or too short to have been rounded."""
    return (2 * used <= bits + 2) | (numbers == np.trunc(numbers))


def _linear_precision(linear: FloatArray, ends: IntArray, quadratic: FloatArray, bits: int) -> Any:
    """The trusted bits of each binary bias, of a type that has `bits`.

    One that came from spins is a sum over its variable's couplings. Where those cancelled, it
    carries their rounding, and shows that by ending in zeros.
    """

    def around(weights: FloatArray) -> Any:
        return np.bincount(ends.ravel(), np.repeat(weights, 2), linear.size)

    sizes, couplings, used = np.abs(linear), np.abs(quadratic), _used_bits(linear)
    with np.errstate(divide="ignore", invalid="ignore"):
        cancelled = np.ceil(np.log2(1 + around(couplings) / sizes))
    # The cap keeps a large penalty from making ties of the small biases beside it.
    lost = np.minimum(np.minimum(cancelled, bits + 4 - used), bits // 4)
    # Where rounded couplings cancelled altogether, a few bits are left, far below any real bias.
    exact = _is_round(couplings, _used_bits(couplings), bits)
    rounding = around(np.where(exact, 0, couplings)) / 2.0**bits
    residue = (sizes > 0) & (sizes <= np.minimum(rounding, _LARGEST_RESIDUE)) & (used <= 6)
    real = np.concatenate([sizes[~residue], couplings])
    residue &= sizes <= real[real > 0].min(initial=np.inf) / 2.0 ** (bits - 6)
    lost = np.where(_is_round(linear, used, bits), 0, lost)
    return np.where(residue, 0, bits - lost).astype(np.int32)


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
        bits = _linear_precision(
            unary.entries[:, 1], ends, pairwise.entries[:, 1, 1], precision_of_type(linear)
        )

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

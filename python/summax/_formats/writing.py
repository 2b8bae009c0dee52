"""Writes a model with every score kept, or refuses to."""

import graphlib
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from .._core import formats
from .._job import snapshot_of
from .._model import Model
from .._snapshot import Snapshot
from .._types import Name
from .files import FilePath, format_of, writing

# Lets through rows that were rounded to two decimals, such as three times 0.33.
_ROW_SUM_TOLERANCE = 0.015


def _bif_words(names: Iterable[Name], what: str) -> list[str]:
    texts = [str(name) for name in names]
    if len(set(texts)) < len(texts):
        raise ValueError(f"two of {what} have the same name as text, which BIF cannot tell apart")
    for text in texts:
        if re.search('["\r\n]', text):
            raise ValueError(f"BIF cannot hold the quotation mark or line end in {text!r}")
    return [text if re.fullmatch(r"[\w.<>=+-]+", text) else f'"{text}"' for text in texts]


def _conditional_tables(snapshot: Snapshot) -> list[int]:
    """The factor that is each variable's table, if the model is a Bayesian network."""
    graph, name = snapshot.graph, snapshot.names.variable
    factors: dict[int, int] = {}
    parents: dict[int, list[int]] = {}

    def refusal(fault: str) -> ValueError:
        rule = "BIF holds one conditional table for each variable, with that variable last"
        return ValueError(f"{rule}, but {fault}; write UAI or LG instead")

    for factor in range(graph.factor_count):
        scope, table = graph.factor(factor)
        if not scope:
            raise refusal(f"factor {factor} has no variables")
        *others, child = scope
        if child in factors:
            raise refusal(f"variable {name(child)!r} is last in two factors")
        if table.max() > 1 or np.abs(np.exp(table).sum(axis=-1) - 1).max() > _ROW_SUM_TOLERANCE:
            raise refusal(f"a row of variable {name(child)!r} does not sum to 1")
        factors[child], parents[child] = factor, others
    for variable in range(graph.variable_count):
        if variable not in factors:
            raise refusal(f"variable {name(variable)!r} is last in no factor")
    try:
        graphlib.TopologicalSorter(parents).prepare()
    except graphlib.CycleError as cycle:
        raise refusal(f"variable {name(cycle.args[1][0])!r} is its own ancestor") from None
    return [factors[variable] for variable in range(graph.variable_count)]


def _bif_lines(snapshot: Snapshot) -> Iterator[str]:
    factors = _conditional_tables(snapshot)
    formats.require_weights(snapshot.graph)
    variables = _bif_words(snapshot.names.variables, "the variables")
    states = [
        _bif_words(snapshot.states(position), f"the states of {word}")
        for position, word in enumerate(variables)
    ]
    yield "network unknown {\n}"
    for word, own in zip(variables, states, strict=True):
        yield f"variable {word} {{\n  type discrete [ {len(own)} ] {{ {', '.join(own)} }};\n}}"
    for factor in factors:
        (*parents, child), table = snapshot.graph.factor(factor)
        given = " | " + ", ".join(variables[parent] for parent in parents) if parents else ""
        yield f"probability ( {variables[child]}{given} ) {{"
        labels = itertools.product(*(states[parent] for parent in parents))
        for label, row in zip(labels, table.reshape(-1, table.shape[-1]), strict=True):
            start = f"({', '.join(label)})" if parents else "table"
            yield f"  {start} {formats.weights_text(row)};"
        yield "}"


def write(model: Model, path: FilePath, format: str | None = None) -> None:
    """Writes "uai", "lg" or "bif", compressed if the name ends in .gz, .bz2 or .xz.

    UAI and LG drop names, and BIF keeps them as text. A model whose scores the format cannot hold
    raises ValueError. `path` is replaced only by a whole file.
    """
    file, snapshot = Path(path), snapshot_of(model)
    chosen = format_of(file, format, ("uai", "lg", "bif"))
    with writing(file) as stream:
        if chosen == "bif":
            stream.writelines(f"{line}\n".encode() for line in _bif_lines(snapshot))
        else:
            formats.write_uai(snapshot.graph, chosen == "lg", stream.write)

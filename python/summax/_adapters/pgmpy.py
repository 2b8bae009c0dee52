"""Models from pgmpy."""

from typing import Any

import numpy as np

from .._model import Model
from .._types import Name, is_boolean

_ROW_SUM_TOLERANCE = 0.01 + 1e-5  # as in pgmpy's own check_model


def _are_booleans(states: list[Name]) -> bool:
    return any(map(is_boolean, states))


def _is_unnamed(states: list[Name]) -> bool:
    """pgmpy numbers the states of a factor that was given no names."""
    return states == list(range(len(states))) and not _are_booleans(states)


def _aligned(factor: Any, states: dict[Name, list[Name]]) -> np.ndarray[Any, Any]:
    """The factor's table in the model's order of states, which each factor may list its own way."""
    table = np.asarray(factor.values)
    for axis, variable in enumerate(factor.variables):
        own, wanted = list(factor.state_names[variable]), states[variable]
        unnamed = _is_unnamed(own) and len(own) == len(wanted)
        if own == wanted or (unnamed and (_are_booleans(wanted) or set(own) != set(wanted))):
            continue
        if set(own) != set(wanted) or unnamed:
            # pgmpy's own numbers may stand for these states' names, or for their positions.
            raise ValueError(f"variable {variable!r} has states {wanted!r}, and also {own!r}")
        positions = {state: position for position, state in enumerate(own)}
        table = table.take([positions[state] for state in wanted], axis)
    return table


def _require_conditional(network: Any, cpd: Any) -> None:
    child, *parents = cpd.variables
    if set(parents) != set(network.predecessors(child)):
        raise ValueError(f"the table of {child!r} is given {parents!r}, which are not its parents")
    if np.abs(np.asarray(cpd.values).sum(axis=0) - 1).max() > _ROW_SUM_TOLERANCE:
        raise ValueError(
            f"a column of the table of {child!r} does not sum to 1; its states go down the rows"
        )


def from_pgmpy(network: Any) -> Model:
    """A discrete Bayesian network, Markov network, factor graph or junction tree, with names."""
    directed = hasattr(network, "get_cpds")
    if not directed and not hasattr(network, "get_factors"):
        raise TypeError(f"expected a pgmpy model, not {type(network).__name__}")
    factors = network.get_cpds() if directed else network.get_factors()
    states: dict[Name, list[Name]] = {}
    for factor in factors:
        if not hasattr(factor, "state_names"):
            raise ValueError(f"a {type(factor).__name__} is not a discrete table")
        for variable in factor.variables:
            own = list(factor.state_names[variable])
            if variable not in states or _is_unnamed(states[variable]):
                states[variable] = own
    # The nodes of a factor graph include its factors, and those of a junction tree are cliques.
    plain = directed or hasattr(network, "to_factor_graph")
    nodes = list(network.nodes()) if plain else list(states)
    covered = {factor.variable for factor in factors} if directed else states
    model = Model()
    for variable in nodes:
        if variable not in covered:
            raise ValueError(f"variable {variable!r} has no table")
        model.add_variable(variable, states[variable])
    for factor in factors:
        scope, table = list(factor.variables), _aligned(factor, states)
        if directed:  # the child goes last, as BIF and UAI have it
            _require_conditional(network, factor)
            scope, table = [*scope[1:], scope[0]], np.moveaxis(table, 0, -1)
        model.add_factor(scope, table, kind="probability")
    return model

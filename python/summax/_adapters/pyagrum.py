"""Models from pyAgrum."""

from typing import Any

from .._model import MAX_TABLE_ENTRIES, Model


def from_pyagrum(network: Any) -> Model:
    """A BayesNet or a MarkovRandomField, with its variables' names and labels."""
    if hasattr(network, "cpt") and not hasattr(network, "utility"):
        tensors = [network.cpt(node) for node in sorted(network.nodes())]
    elif hasattr(network, "factor"):
        tensors = [network.factor(nodes) for nodes in network.factors()]
    else:
        raise TypeError(f"expected a BayesNet or a MarkovRandomField, not {type(network).__name__}")
    model = Model()
    for node in sorted(network.nodes()):
        variable = network.variable(node)
        model.add_variable(variable.name(), variable.labels())
    for tensor in tensors:
        if tensor.domainSize() > MAX_TABLE_ENTRIES:
            raise ValueError(f"the table over {list(tensor.names)!r} has over 2^30 entries")
        # A tensor's first variable changes fastest, so it is the last axis. `toarray` would read
        # the tensor's storage, which gates and noisy nodes do not have.
        model.add_factor(reversed(tensor.names), tensor.tolist(), kind="probability")
    return model

"""Exact and approximate inference for discrete graphical models."""

import importlib
from typing import TYPE_CHECKING

from ._answer import Answer, MapAnswer, TracePoint
from ._errors import Infeasible, LimitReached
from ._model import Model
from ._parameters import parameters
from ._statistics import Statistics

if TYPE_CHECKING:
    from ._adapters import from_networkx, from_pgmpy, from_pyagrum
    from ._batch import solve_many
    from ._formats import read, read_evidence, read_query, write, write_result
    from ._icc import GraphSchedule, GridSchedule, Schedule
    from ._questions.all_optima import Optima, all_optima
    from ._questions.find_map import find_map
    from ._questions.log_partition import LogPartition, log_partition
    from ._questions.marginal_map import MarginalMapAnswer, marginal_map
    from ._questions.marginals import Marginals, marginals

__version__ = "0.1.0"

__all__ = [
    "Answer",
    "GraphSchedule",
    "GridSchedule",
    "Infeasible",
    "LimitReached",
    "LogPartition",
    "MapAnswer",
    "MarginalMapAnswer",
    "Marginals",
    "Model",
    "Optima",
    "Schedule",
    "Statistics",
    "TracePoint",
    "all_optima",
    "find_map",
    "from_networkx",
    "from_pgmpy",
    "from_pyagrum",
    "log_partition",
    "marginal_map",
    "marginals",
    "parameters",
    "read",
    "read_evidence",
    "read_query",
    "solve_many",
    "write",
    "write_result",
]

# Loaded on first use, so that a program pays only for the parts that it calls.
_PARTS = {
    "._adapters": ("from_networkx", "from_pgmpy", "from_pyagrum"),
    "._batch": ("solve_many",),
    "._formats": ("read", "read_evidence", "read_query", "write", "write_result"),
    "._icc": ("GraphSchedule", "GridSchedule", "Schedule"),
    "._questions.all_optima": ("Optima", "all_optima"),
    "._questions.find_map": ("find_map",),
    "._questions.log_partition": ("LogPartition", "log_partition"),
    "._questions.marginal_map": ("MarginalMapAnswer", "marginal_map"),
    "._questions.marginals": ("Marginals", "marginals"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for part, names in _PARTS.items():
            if name in names:
                globals()[name] = getattr(importlib.import_module(part, __name__), name)
                return globals()[name]
        raise AttributeError(f"module 'summax' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

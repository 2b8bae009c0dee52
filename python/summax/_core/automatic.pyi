from summax._types import BoolArray

from .base import Budget, Solution
from .marginal_map import MarginalMapResult
from .model import Graph
from .optima import OptimaResult

def find_map(graph: Graph, budget: Budget, /) -> Solution: ...
def all_optima(graph: Graph, tie_tolerance: float | None, budget: Budget, /) -> OptimaResult: ...
def marginal_map(graph: Graph, query: BoolArray, budget: Budget, /) -> MarginalMapResult: ...

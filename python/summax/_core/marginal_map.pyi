from summax._types import BoolArray, FloatArray

from .base import Budget, Solution
from .messages import MessageOptions
from .model import Graph

class MarginalMapResult:
    solution: Solution
    score_exact: bool
    beliefs: FloatArray

def by_messages(
    graph: Graph, query: BoolArray, options: MessageOptions, local_search: bool, budget: Budget, /
) -> MarginalMapResult: ...
def by_em(
    graph: Graph, query: BoolArray, options: MessageOptions, local_search: bool, budget: Budget, /
) -> MarginalMapResult: ...
def by_elimination(graph: Graph, query: BoolArray, budget: Budget, /) -> MarginalMapResult: ...

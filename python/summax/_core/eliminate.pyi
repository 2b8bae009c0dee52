import numpy as np
from numpy.typing import NDArray

from summax._types import FloatArray, IntArray

from .base import Budget
from .model import Graph

class SumResult:
    log_partition: float
    doubt: float
    marginals: FloatArray
    order: IntArray
    work: float

def exact_sum(
    graph: Graph,
    marginals: bool,
    wanted: NDArray[np.uint8],
    hint: IntArray,
    accepted_work: float,
    max_work: float,
    budget: Budget,
    /,
) -> SumResult: ...

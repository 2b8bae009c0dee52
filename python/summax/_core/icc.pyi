from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from summax._core.base import Budget
from summax._core.model import Graph
from summax._core.optima import OptimaResult
from summax._types import BoolArray, FloatArray, IntArray

_Round = list[tuple[list[int], list[int] | None, list[int] | None]]

class Grid:
    height: int
    width: int
    cells: IntArray

class Schedule: ...

def find_grid(graph: Graph, /) -> Grid | None: ...
def default_schedule(graph: Graph, /) -> Schedule: ...
def graph_schedule() -> Schedule: ...
def grid_schedule(grid: Grid, skip: bool, /) -> Schedule: ...
def callback_schedule(
    start: Callable[[IntArray, list[list[int]]], Callable[[list[int]], _Round]], /
) -> Schedule: ...
def solve(
    graph: Graph, schedule: Schedule, budget: Budget, tie_tolerance: float | None, /
) -> tuple[OptimaResult, list[tuple[int, int, int, int, float]]]: ...
def binary_tables(graph: Graph, /) -> tuple[IntArray, FloatArray, FloatArray]: ...
def is_only_rounding(graph: Graph, score: float, gap: float, /) -> bool: ...
def sweep_strips(
    costs: NDArray[np.int64], labels: BoolArray, columns: bool, offset: int, /
) -> BoolArray: ...

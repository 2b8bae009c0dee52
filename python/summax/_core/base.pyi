import enum
from collections.abc import Callable

from summax._types import IntArray

class Status(enum.Enum):
    exact = 0
    converged = 1
    stalled = 2
    iteration_limit = 3
    time_limit = 4
    memory_limit = 5

class Budget:
    seconds: float
    threads: int
    seed: int
    memory_left: float
    def __init__(
        self,
        seconds: float,
        size: float,
        threads: int,
        seed: int,
        progress: Callable[[float, float, float], object] | None,
        failures: list[BaseException],
        /,
    ) -> None: ...
    def expired(self) -> bool: ...
    def set(self, name: str, value: float, /) -> None: ...
    def spend(self, work: float, /) -> None: ...
    def statistics(self, method: str, /) -> dict[str, tuple[int, int, float, float, float]]: ...
    def trace(self) -> list[tuple[float, float, float]]: ...

class Solution:
    assignment: IntArray
    score: float
    bound: float
    status: Status
    iterations: int

def parameters() -> dict[str, tuple[float, tuple[float, float], str]]: ...

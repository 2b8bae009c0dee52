"""The ways in which a well-formed question can go unanswered."""

import math

from ._statistics import Statistics
from ._types import IntArray


class Infeasible(Exception):
    """Every assignment that agrees with the evidence is proved impossible."""

    statistics = Statistics({})


class LimitReached(Exception):
    """The run ended without the answer that was asked for.

    `assignment` and `log_score` are the best found, or None and -inf. `upper_bound` holds.
    """

    statistics = Statistics({})

    def __init__(
        self,
        message: str,
        status: str,
        assignment: IntArray | None = None,
        log_score: float = -math.inf,
        upper_bound: float = math.inf,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.assignment = assignment
        self.log_score = log_score
        self.upper_bound = upper_bound

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (str(self), self.status), vars(self)

"""What each stage of a run has cost and gained."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple


class StageStatistics(NamedTuple):
    """`work` is in steps, each about a nanosecond or a table entry. Gains are in log score."""

    calls: int
    work: int
    seconds: float
    score_gain: float
    bound_gain: float


class Statistics(Mapping[str, StageStatistics]):
    """Maps each stage that ran, in that order, to its totals. It prints as a table."""

    def __init__(self, rows: Mapping[str, tuple[int, int, float, float, float]]) -> None:
        self._rows = rows

    def __getitem__(self, stage: str) -> StageStatistics:
        return StageStatistics(*self._rows[stage])

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def __repr__(self) -> str:
        line = "{:18}{:>8}{:>11}{:>11}{:>13}{:>13}".format
        rows = (
            line(stage, calls, f"{work:.3g}", f"{seconds:.4f}", f"{score:.6g}", f"{bound:.6g}")
            for stage, (calls, work, seconds, score, bound) in self._rows.items()
        )
        head = line("stage", "calls", "work", "seconds", "score gain", "bound gain")
        return "\n".join([head, *rows])

"""Iterated Cutset Conditioning, and the schedules that choose its windows."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import NamedTuple

from ._core import icc
from ._core.optima import OptimaResult
from ._job import Job, check_flag
from ._names import Names
from ._types import IntArray, Name


class IccStep(NamedTuple):
    """One round of windows after propagation, summed over the model's components.

    Where two to four labels are interchangeable, a row stands for all its relabellings.
    """

    window: int  # the most variables in one
    tables: int
    rows: int
    largest: int
    seconds: float


class Schedule(ABC):
    """Chooses ICC's windows. It decides the speed and never the answer."""

    @dataclass(frozen=True)
    class Window:
        """The union of the `previous` round's tables, by position, and of `variables`.

        `previous` defaults to all those that lie within `variables`. `links`, by position in this
        round, default to the few windows that overlap this one most.
        """

        variables: Iterable[Name] = ()
        previous: Iterable[int] | None = None
        links: Iterable[int] | None = None

    @abstractmethod
    def rounds(
        self, neighbours: Mapping[Name, tuple[Name, ...]]
    ) -> Iterable[Iterable[Schedule.Window | Iterable[Name]]]:
        """Yields rounds of windows, until a window holds every variable of `neighbours`.

        It is called once for each connected component that the evidence leaves, and the model's
        other variables are left out of any window that names them. In a generator, each `yield`
        returns the number of surviving rows in each of that round's tables.
        """


@Schedule.register
@dataclass(frozen=True)
class GridSchedule:
    """Squares that grow from 2x2. With `skip`, they pass over sizes once tables stop growing."""

    skip: bool = True

    def __post_init__(self) -> None:
        check_flag("skip", self.skip)


@Schedule.register
@dataclass(frozen=True)
class GraphSchedule:
    """For any sparse graph: neighbourhoods that merge, the cheapest first."""


AnySchedule = Schedule | GridSchedule | GraphSchedule
_NumberedWindow = tuple[list[int], list[int] | None, list[int] | None]


def _listed(items: object, what: str) -> list[object]:
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        raise ValueError(f"the schedule gives {items!r} where a list of {what} belongs")
    return list(items)


def _positions(given: object) -> list[int] | None:
    if given is None:
        return None
    positions = []
    for position in _listed(given, "positions"):
        if not isinstance(position, Integral) or not 0 <= int(position) < 2**31:
            raise ValueError(f"the schedule gives {position!r} as a position in a round")
        positions.append(int(position))
    return positions


class _Translator:
    """Runs a user's schedule on one component, whose variables the engine numbers from 0."""

    def __init__(
        self, schedule: Schedule, names: Names, originals: IntArray, neighbours: list[list[int]]
    ) -> None:
        own = [names.variable(position) for position in originals.tolist()]
        self._names = names
        self._numbers = {name: number for number, name in enumerate(own)}
        rounds = schedule.rounds(
            {
                name: tuple(own[other] for other in others)
                for name, others in zip(own, neighbours, strict=True)
            }
        )
        if not isinstance(rounds, Iterable):
            raise ValueError(f"the schedule gives {rounds!r} where its rounds belong")
        self._rounds = iter(rounds)

    def __call__(self, sizes: list[int]) -> list[_NumberedWindow]:
        rounds = self._rounds
        try:
            windows = (
                rounds.send(sizes) if sizes and isinstance(rounds, Generator) else next(rounds)
            )
        except StopIteration:
            return []
        return [self._numbered(window) for window in _listed(windows, "windows")]

    def _numbered(self, window: object) -> _NumberedWindow:
        if not isinstance(window, Schedule.Window):
            return self._variables(window), None, None
        variables = self._variables(window.variables)
        return variables, _positions(window.previous), _positions(window.links)

    def _variables(self, given: object) -> list[int]:
        numbers = []
        for name in _listed(given, "variables"):
            try:
                number = self._numbers.get(name)
            except TypeError:
                raise ValueError(f"the schedule gives {name!r} as a variable's name") from None
            if number is not None:
                numbers.append(number)
            elif self._names.find(name) is None:
                raise ValueError(f"the schedule names variable {name!r}, which does not exist")
        return numbers


def _engine_schedule(job: Job, schedule: AnySchedule | None) -> icc.Schedule:
    whole = job.snapshot.graph  # evidence would cut a grid's edges
    if schedule is None:
        return icc.default_schedule(whole)
    if isinstance(schedule, GraphSchedule):
        return icc.graph_schedule()
    if isinstance(schedule, GridSchedule):
        grid = icc.find_grid(whole)
        if grid is None:
            raise ValueError("GridSchedule needs an open, pairwise grid; GraphSchedule takes any")
        return icc.grid_schedule(grid, bool(schedule.skip))
    if not isinstance(schedule, Schedule):
        raise ValueError(f"schedule is {schedule!r}, not an instance of summax.Schedule")
    return icc.callback_schedule(partial(_Translator, schedule, job.snapshot.names))


def run_icc(
    job: Job, *, schedule: AnySchedule | None = None, tie_tolerance: float | None = None
) -> tuple[OptimaResult, tuple[IccStep, ...]]:
    """Every optimum; or, at a limit, the best assignment found and a bound."""
    result, steps = icc.solve(job.graph, _engine_schedule(job, schedule), job.budget, tie_tolerance)
    return result, tuple(map(IccStep._make, steps))

"""The names of a model's variables and states, and their positions."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ._frames import is_missing
from ._types import Name

_NUMBERS = (int, float, np.integer, np.floating, np.bool_)


def numbered(name: object, count: int) -> int | None:
    """The position of `name` among the names 0..count-1. As among any names, 1.0 and True are 1."""
    if isinstance(name, _NUMBERS) and 0 <= name < count and name == int(name):
        return int(name)
    return None


def _named(name: Name, positions: dict[Name, int]) -> int | None:
    try:
        return positions.get(name)
    except TypeError:  # what cannot be hashed names nothing
        return None


@dataclass
class Names:
    """Variables that came in bulk are named by their place in `bulk_shape`, and cost nothing."""

    bulk_shape: tuple[int, ...] = (0,)
    added: dict[Name, int] = field(default_factory=dict)
    state_positions: dict[int, dict[Name, int]] = field(default_factory=dict)

    def __len__(self) -> int:
        return math.prod(self.bulk_shape) + len(self.added)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of an assignment."""
        return (len(self),) if self.added else self.bulk_shape

    @cached_property
    def variables(self) -> tuple[Name, ...]:
        axes = [range(length) for length in self.bulk_shape]
        bulk: Iterable[Name] = axes[0] if len(axes) == 1 else itertools.product(*axes)
        return (*bulk, *self.added)

    def copy(self) -> Names:
        return Names(self.bulk_shape, dict(self.added), dict(self.state_positions))

    def require_new(self, name: Name, states: Sequence[Name] | None) -> None:
        try:
            hash(name)
            repeats = states is not None and len(set(states)) < len(states)
        except TypeError:
            raise ValueError(f"variable {name!r} and its states need hashable names") from None
        if repeats:
            raise ValueError(f"variable {name!r} has two states with one name")
        if self.find(name) is not None:
            raise ValueError(f"variable {name!r} already exists")

    def add(self, name: Name, states: Sequence[Name] | None) -> None:
        """Takes names that require_new accepts."""
        if states is not None:
            self.state_positions[len(self)] = {state: place for place, state in enumerate(states)}
        self.added[name] = len(self)
        vars(self).pop("variables", None)

    def find(self, name: Name) -> int | None:
        if (position := _named(name, self.added)) is not None:
            return position
        if len(self.bulk_shape) == 1:
            return numbered(name, self.bulk_shape[0])
        if not isinstance(name, tuple) or len(name) != 2:
            return None
        row, column = map(numbered, name, self.bulk_shape, strict=True)
        return None if row is None or column is None else row * self.bulk_shape[1] + column

    def position(self, name: Name) -> int:
        position = self.find(name)
        if position is None:
            raise ValueError(f"variable {name!r} does not exist")
        return position

    def are_labels_of(self, series: Any) -> bool:
        """False for a Series that has only pandas' own numbers, and so goes by position."""
        labels = list(series.index)
        if labels != list(range(len(labels))):
            return True
        positions = list(map(self.find, labels))
        if None not in positions and positions != labels:
            raise ValueError(
                "the Series' labels may be positions or names, which differ in this model; "
                "pass its to_numpy() or its to_dict()"
            )
        return False

    def variable(self, position: int) -> Name:
        if self.added:
            return self.variables[position]
        return position if len(self.bulk_shape) == 1 else divmod(position, self.bulk_shape[1])

    def states(self, position: int, size: int) -> Sequence[Name]:
        named = self.state_positions.get(position)
        return range(size) if named is None else tuple(named)

    def state_position(self, position: int, size: int, state: Name) -> int:
        """-1 for a missing value that names no state."""
        named = self.state_positions.get(position)
        found = numbered(state, size) if named is None else _named(state, named)
        if found is None and is_missing(state):
            return -1
        if found is None:
            raise ValueError(
                f"variable {self.variable(position)!r} has no state {state!r}; "
                f"its states are {self.states(position, size)!r}"
            )
        return found

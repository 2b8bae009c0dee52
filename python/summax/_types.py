"""Types that the whole package shares."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, Literal

import numpy as np

type IntArray = np.ndarray[Any, np.dtype[np.int32]]
type FloatArray = np.ndarray[Any, np.dtype[np.float64]]
type BoolArray = np.ndarray[Any, np.dtype[np.bool_]]

type Name = Hashable
type Kind = Literal["probability", "log", "energy"]
# Mapping is invariant in its key, so Mapping[Name, Name] would refuse a dict[str, str].
type Evidence = Mapping[Any, Name]
type Periodic = bool | Sequence[bool]
type ProgressCallback = Callable[[float, float, float], object]


def is_boolean(value: object) -> bool:
    return isinstance(value, (bool, np.bool_))

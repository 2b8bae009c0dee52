"""Types that the whole package shares."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

IntArray: TypeAlias = np.ndarray[Any, np.dtype[np.int32]]
FloatArray: TypeAlias = np.ndarray[Any, np.dtype[np.float64]]
BoolArray: TypeAlias = np.ndarray[Any, np.dtype[np.bool_]]

Name: TypeAlias = Hashable
Kind: TypeAlias = Literal["probability", "log", "energy"]
# Mapping is invariant in its key, so Mapping[Name, Name] would refuse a dict[str, str].
Evidence: TypeAlias = Mapping[Any, Name]
Periodic: TypeAlias = bool | Sequence[bool]
ProgressCallback: TypeAlias = Callable[[float, float, float], object]


def is_boolean(value: object) -> bool:
    return isinstance(value, bool | np.bool_)

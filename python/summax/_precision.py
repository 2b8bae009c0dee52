"""How many bits of the caller's numbers can be trusted, which decides what counts as a tie."""

from numbers import Integral
from typing import Any

import numpy as np

from ._types import FloatArray

# The engine's Precision.
EXACT = 255
DOUBLE = 51

LAST_WHOLE = 2.0**53  # past it, a double lacks some whole numbers


def precision_of_type(array: np.ndarray[Any, Any]) -> int:
    """Integers and wider floats count as doubles."""
    return min(DOUBLE, np.finfo(array.dtype).nmant - 1) if array.dtype.kind == "f" else DOUBLE


def is_whole(numbers: np.ndarray[Any, Any]) -> bool:
    return np.array_equal(numbers, np.trunc(numbers))


def is_past_whole(numbers: FloatArray) -> Any:
    return np.isfinite(numbers) & (np.abs(numbers) >= LAST_WHOLE)


def odd_parts(numbers: FloatArray) -> FloatArray:
    """What is left of each finite number's size once all factors of 2 are taken out."""
    digits = np.ldexp(np.frexp(np.abs(numbers))[0], 53).astype(np.int64)
    return np.asarray(digits // np.maximum(digits & -digits, 1), np.float64)


def precision_of_costs(
    given: np.ndarray[Any, Any], held: FloatArray, largest: float, what: str
) -> int:
    """Whole numbers are exact, so one that `held` has rounded is refused.

    No entry is larger in size than `largest`. The engine knows the whole doubles up to 2^53 itself.
    """
    precision = precision_of_type(given)
    if given.dtype.kind == "f":
        if precision == DOUBLE or not is_whole(given):
            return precision
        if largest == np.inf:
            largest = np.abs(held).max(initial=0, where=np.isfinite(held))
        return EXACT if largest <= 2.0 ** (precision + 2) else precision
    if given.dtype != object and largest < LAST_WHOLE:
        return EXACT
    large = is_past_whole(held)
    integers = not large.any()
    for number, double in zip(given[large].tolist(), held[large].tolist(), strict=True):
        integers = integers or isinstance(number, Integral)
        if isinstance(number, Integral) and int(number) != int(double):
            raise ValueError(
                f"{what} has the whole number {number}, which a double cannot hold; "
                "pass floats to have it rounded, or an infinity to forbid a state"
            )
    return EXACT if integers and is_whole(held) else DOUBLE

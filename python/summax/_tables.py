"""Checks the caller's tables and hands them to the engine as log-potentials."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from ._core.model import MAX_MAGNITUDE, Graph, range_of
from ._frames import is_frame
from ._precision import (
    EXACT,
    LAST_WHOLE,
    is_past_whole,
    odd_parts,
    precision_of_costs,
    precision_of_type,
)
from ._types import FloatArray, IntArray, Kind

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_KINDS = ("probability", "log", "energy")


def real_array(values: "ArrayLike", what: str) -> np.ndarray[Any, Any]:
    """An array of real numbers, or of objects where floats would hide large whole ones."""
    # Looked up by name, since importing numpy.ma is slow.
    if isinstance(values, np.ndarray) and hasattr(values, "mask") and values.mask.any():
        raise ValueError(f"{what} has masked entries; fill them in first")
    try:
        array = np.asarray(values)
        if array.dtype == object or (array.dtype == float and not isinstance(values, np.ndarray)):
            array = array.astype(np.float64, copy=False)
            if max(map(abs, range_of(array))) >= LAST_WHOLE and is_past_whole(array).any():
                # A DataFrame would first bring all its columns to one type.
                return np.asarray(
                    cast(Any, values).astype(object) if is_frame(values) else values, object
                )
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{what} is not a rectangular array of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{what} holds {array.dtype}, not real numbers")
    return array


def _refuse(array: FloatArray, valid: Any, what: str, rule: str) -> ValueError:
    place = tuple(int(axis) for axis in np.argwhere(~valid)[0])
    return ValueError(f"{what} has {array[place]} at {place}: {rule}")


@dataclass(frozen=True)
class Tables:
    """Checked tables, whose `entries` times `sign` are log-potentials."""

    entries: FloatArray
    sign: float
    precision: int
    from_weights: bool
    what: str

    @classmethod
    def checked(cls, values: "ArrayLike", kind: Kind, what: str) -> "Tables":
        if kind not in _KINDS:
            raise ValueError(f"kind is {kind!r}, not one of {_KINDS}")
        given = real_array(values, what)
        entries = np.asarray(given, dtype=np.float64, order="C")
        low, high = range_of(entries)
        sign = -1.0 if kind == "energy" else 1.0
        if kind == "probability":
            if not 0 <= low <= high < math.inf:
                valid = (entries >= 0) & (entries < math.inf)
                raise _refuse(entries, valid, what, "a weight is finite and not negative")
            with np.errstate(divide="ignore"):
                entries = np.log(entries)
        elif not -MAX_MAGNITUDE <= low <= high <= MAX_MAGNITUDE:
            forbidden = -sign * math.inf
            valid = (np.abs(entries) <= MAX_MAGNITUDE) | (entries == forbidden)
            if not valid.all():
                rule = f"entries lie within ±{MAX_MAGNITUDE:g}, and {forbidden} forbids a state"
                raise _refuse(entries, valid, what, rule)
        if kind == "probability":
            return cls(entries, sign, precision_of_type(given), True, what)
        return cls(
            entries, sign, precision_of_costs(given, entries, max(-low, high), what), False, what
        )

    def require_shape(self, *shapes: tuple[int, ...]) -> None:
        if self.entries.shape not in shapes:
            expected = " or ".join(map(str, shapes))
            raise ValueError(f"{self.what} has shape {self.entries.shape}, not {expected}")

    def add_to(
        self, graph: Graph, scopes: IntArray, weights: np.ndarray[Any, Any] | None = None
    ) -> None:
        """Adds a factor for each row of `scopes`, scaled by the matching entry of `weights`."""
        precision = self.precision
        if weights is not None:
            what = f"the weights of {self.what}"
            given, weights = weights, np.asarray(weights, dtype=np.float64)
            heaviest = np.abs(weights).max(initial=0)
            precision = min(precision, precision_of_costs(given, weights, heaviest, what))
            largest = np.abs(self.entries).max(initial=1, where=np.isfinite(self.entries))
            valid = np.abs(weights) <= MAX_MAGNITUDE / largest
            if not valid.all():
                rule = f"weighted entries lie within ±{MAX_MAGNITUDE:g}"
                raise _refuse(weights, valid, what, rule)
            if precision == EXACT and largest * heaviest >= LAST_WHOLE:
                digits = odd_parts(self.entries[np.isfinite(self.entries)]).max(initial=0)
                if not (valid := digits * odd_parts(weights) < LAST_WHOLE).all():
                    rule = "a double cannot hold its whole products; pass floats to round them"
                    raise _refuse(weights, valid, what, rule)
        graph.add_factors(scopes, self.entries, self.sign, weights, precision, self.from_weights)

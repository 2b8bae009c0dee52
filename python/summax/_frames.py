"""pandas' Series and DataFrames, known by their shape so that pandas is never imported."""

from collections.abc import Iterable
from typing import Any

from ._types import Name


def is_series(value: object) -> bool:
    return getattr(value, "ndim", None) == 1 and hasattr(value, "items")


def is_frame(value: object) -> bool:
    return getattr(value, "ndim", None) == 2 and hasattr(value, "itertuples")


def by_label(labels: Iterable[Name], values: Iterable[Any]) -> dict[Name, Any]:
    labelled: dict[Name, Any] = {}
    for label, value in zip(labels, values, strict=True):
        if label in labelled:
            raise ValueError(f"the label {label!r} is there twice")
        labelled[label] = value
    return labelled


def series_items(series: Any) -> dict[Name, Any]:
    return by_label(series.index, series)


def frame_rows(frame: Any) -> list[dict[Name, Any]]:
    """Each column keeps its own type, which a row taken as a Series would not."""
    return [by_label(frame.columns, row[1:]) for row in frame.itertuples(name=None)]


def is_missing(value: object) -> bool:
    """None, NaN, NaT or pandas' NA."""
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    return getattr(value, "ndim", 0) == 0 and bool(value != value)


def frame_cells(frame: Any) -> Any:
    """A frame that is read by position, so that numbered rows and columns must be in order."""
    if any(axis.dtype.kind in "iuf" and not axis.is_monotonic_increasing for axis in frame.axes):
        raise ValueError("a DataFrame's rows and columns must be in order; use sort_index()")
    return frame.to_numpy()

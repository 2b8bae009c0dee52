"""The variables that a caller chooses, by their names or with a boolean mask."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ._frames import frame_cells, is_frame, is_missing, is_series, series_items
from ._names import Names, numbered
from ._types import IntArray, Name, is_boolean


def select(names: Names, variables: Iterable[Name]) -> IntArray:
    """The positions of a list of names, or of the cells that a mask selects."""
    if isinstance(variables, str) or not isinstance(variables, Iterable):
        raise ValueError(f"{variables!r} is not a list of names")
    if isinstance(variables, np.ndarray) and variables.dtype == bool:
        return _by_mask(names, variables)
    if is_frame(variables):
        return _by_mask(names, frame_cells(variables).tolist())
    if isinstance(variables, Mapping) and _are_flags(variables.values()):
        if not all(map(is_boolean, variables.values())):
            raise ValueError("a mask holds only True and False; for its keys, pass list(mapping)")
        variables = [name for name, chosen in variables.items() if chosen]
    items = list(variables)
    if not _starts_with_boolean(items) or _is_boolean_name(names, items[0]):
        return _by_name(names, items)
    labelled = is_series(variables) and names.are_labels_of(variables)
    return _by_mask(names, _in_model_order(names, variables) if labelled else items)


def _by_name(names: Names, chosen: list[Any]) -> IntArray:
    if len(chosen) == len(names) > 2 and all(numbered(name, 2) is not None for name in chosen):
        raise ValueError("a mask holds True and False, not 1 and 0")
    are_numbers = len(names.bulk_shape) == 1 and set(map(type, chosen)) == {int}
    if are_numbers and 0 <= min(chosen) <= max(chosen) < names.bulk_shape[0]:
        return np.array(chosen, np.int32)
    return np.fromiter(map(names.position, chosen), np.int32)


def _by_mask(names: Names, flags: Any) -> IntArray:
    mask = np.asarray(flags)
    if mask.dtype != bool:
        raise ValueError("a mask holds only True and False")
    if mask.shape != names.shape:
        raise ValueError(f"a mask has shape {names.shape}, not {mask.shape}")
    return np.flatnonzero(mask).astype(np.int32)


def _in_model_order(names: Names, series: Any) -> Any:
    """A mask that is labelled by name, in the shape of an assignment."""
    flags = {names.position(name): flag for name, flag in series_items(series).items()}
    if len(flags) < len(names):
        raise ValueError(f"a mask has an entry for each of the {len(names)} variables")
    return np.reshape([flags[position] for position in range(len(names))], names.shape)


def _are_flags(values: Iterable[object]) -> bool:
    present = [value for value in values if not is_missing(value)]
    return len(present) > 0 and all(numbered(value, 2) is not None for value in present)


def _starts_with_boolean(item: object) -> bool:
    while isinstance(item, list | tuple | np.ndarray) and len(item) > 0:
        item = item[0]
    return is_boolean(item)


def _is_boolean_name(names: Names, name: Name) -> bool:
    """True if `name` is a variable's own, and not just equal to its number."""
    position = names.find(name)
    return position is not None and _starts_with_boolean(names.variable(position))

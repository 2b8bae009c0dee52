"""The engine's tuning parameters, and a call's overrides of them."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

from ._core import base
from ._types import is_boolean

_HUGE = 1e308  # beyond every range, but unlike some integers, a float


class Parameter(NamedTuple):
    """`range` holds the lowest and the highest value. A stage's switch is off at 0."""

    default: float
    range: tuple[float, float]
    help: str


def parameters() -> dict[str, Parameter]:
    """What `parameters={...}` can set. No setting makes an answer false.

    The names may change between releases.
    """
    return {name: Parameter(*row) for name, row in base.parameters().items()}


def override(budget: base.Budget, settings: Any) -> None:
    if not isinstance(settings, Mapping):
        raise ValueError("parameters maps names to numbers; summax.parameters() lists them")
    for name, value in settings.items():
        if not (isinstance(value, Real) or is_boolean(value)):
            raise ValueError(f"parameter {name!r} is {value!r}, not a number")
        budget.set(str(name), float(max(min(value, _HUGE), -_HUGE)))

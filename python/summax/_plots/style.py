"""What the pictures share: axes, the colours of states, and names as plain text."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array

from .._types import FloatArray, Name

PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
# Okabe and Ito's colours, which colour-blind readers can tell apart. None is grey.
_DISTINCT = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
FEW_STATES = len(_DISTINCT)
_LONGEST_LABEL = 28


def axes_for(given: Axes | None) -> Axes:
    if given is not None:
        return given
    from matplotlib import pyplot

    return pyplot.figure(layout="constrained").add_subplot()


def state_colours(count: int) -> FloatArray:
    """One row of red, green, blue and alpha for each state."""
    if count <= FEW_STATES:
        # A list, since matplotlib 3.8.0 takes a tuple of two for a colour and its alpha.
        return np.asarray(to_rgba_array(list(_DISTINCT[:count])))
    return np.asarray(colormaps["viridis"](np.linspace(0, 1, count)))


def label(name: Name) -> str:
    text = "".join(letter if letter.isprintable() else "?" for letter in str(name))
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"

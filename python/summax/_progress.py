"""Progress bars, for terminals and notebooks."""

import contextlib
import math
import os
import sys
from collections.abc import Iterator
from typing import Any

from ._types import ProgressCallback


def new_bar(**settings: Any) -> Any:
    """A tqdm bar that clears itself when it is closed."""
    from tqdm.auto import tqdm

    # Our bars are redrawn by their owners, so tqdm's watchdog thread would only outlive them.
    unwatched = type("Bar", (tqdm,), {"monitor_interval": 0})
    with contextlib.suppress(OSError, AttributeError, ValueError):
        if 0 in os.get_terminal_size(sys.stderr.fileno()):  # tqdm would find no room to draw in
            settings |= {"ncols": 79, "nrows": 24}
    return unwatched(leave=False, disable=sys.stderr is None, **settings)


@contextlib.contextmanager
def progress_bar(seconds: float) -> Iterator[ProgressCallback]:
    """Shows the time used out of `seconds`, with the best value and bound.

    The bar opens at the first report, so a quick run neither imports tqdm nor draws.
    """
    timed = 0 < seconds < math.inf
    layout = "{percentage:3.0f}%|{bar}| {elapsed} {desc}" if timed else "{elapsed} {desc}"
    bar: Any = None

    def show(elapsed: float, value: float, bound: float) -> None:
        nonlocal bar
        known = {"best": value, "bound": bound, "gap": bound - value}
        text = ", ".join(f"{name} {x:.9g}" for name, x in known.items() if math.isfinite(x))
        text = text or "working"
        if bar is None:
            bar = new_bar(
                total=seconds if timed else None, bar_format=layout, desc=text, miniters=0
            )
        bar.set_description_str(text, refresh=False)
        bar.update(min(elapsed, seconds) - bar.n)

    try:
        yield show
    finally:
        if bar is not None:
            bar.close()

"""The parts of `summax.plot`."""

import importlib.util

if importlib.util.find_spec("matplotlib") is None:
    raise ImportError("pictures need matplotlib: pip install matplotlib")

"""Loads the compiled engine that suits this processor, or the one that SUMMAX_ISA names."""

import importlib.util
import os
import sys
import types

from . import _cpu

_RUNNABLE = ("avx2", "portable") if _cpu.has_avx2 else ("portable",)
_BUILT = [name for name in _RUNNABLE if importlib.util.find_spec(f"._{name}", __name__)]
INSTRUCTION_SET = os.environ.get("SUMMAX_ISA") or (_BUILT or _RUNNABLE)[0]
if INSTRUCTION_SET not in _RUNNABLE:
    raise ImportError(f"SUMMAX_ISA is {INSTRUCTION_SET!r}; this processor runs {_RUNNABLE}")
if INSTRUCTION_SET not in _BUILT:
    raise ImportError(
        f"summax was built without its {INSTRUCTION_SET!r} engine; "
        "install it again with SUMMAX_INSTRUCTION_SETS=all in the environment"
    )

# Each area appears under one name whichever build is loaded, so pickles pass between processors.
for _name, _area in vars(importlib.import_module(f"._{INSTRUCTION_SET}", __name__)).items():
    if isinstance(_area, types.ModuleType):
        globals()[_name] = sys.modules[f"{__name__}.{_name}"] = _area
        for _member in vars(_area).values():
            if isinstance(_member, type) and _member.__module__ == _area.__name__:
                _member.__module__ = f"{__name__}.{_name}"

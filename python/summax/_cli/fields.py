"""An answer as a dictionary of its fields, and that as JSON."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

import summax

from .._statistics import StageStatistics

type Fields = dict[str, Any]

_COMMON = ("status", "method", "seconds", "iterations")
_BEST = ("log_score", "energy", "upper_bound", "optimal", "assignment", "states")
_OWN = {
    "map": _BEST,
    "mmap": (*_BEST, "log_score_exact"),
    "optima": ("count", "log_count", "log_score", "energy", "assignment", "backbone"),
    "marginals": ("exact", "log_partition"),
    "logz": ("value", "exact", "upper_bound"),
}
_SHORT_BITS = 4096


def answer_fields(command: str, answer: Any, whole: bool) -> Fields:
    """Unless `whole`, leaves out what is costly and a short report does not show."""
    skipped = () if whole or command != "map" else ("states",)
    names = [name for name in (*_COMMON, *_OWN[command]) if name not in skipped]
    fields = {name: getattr(answer, name) for name in names}
    if command == "marginals":
        fields["marginals"] = answer
    if whole and command == "optima":
        fields["support"] = answer.support
    if whole and command == "mmap":
        fields["beliefs"] = answer.beliefs
    if whole:
        fields["trace"] = [point._asdict() for point in answer.trace]
    return fields


def posterior_fields(command: str, answer: Any) -> Fields:
    summed = {"marginals": answer.marginals} if command == "mmap" else {}
    return {"probability": answer.probability, **summed}


def failure_fields(failure: Exception) -> Fields:
    if not isinstance(failure, summax.LimitReached):
        return {"status": "infeasible", "error": str(failure)}
    fields: Fields = {"status": failure.status, "error": str(failure), "optimal": False}
    if failure.assignment is not None:
        score = failure.log_score
        fields |= {"log_score": score, "energy": 0.0 - score, "assignment": failure.assignment}
    return fields | {"upper_bound": failure.upper_bound}


def digits(count: int) -> str:
    """`str` refuses long integers and is quadratic, where halving in decimals is neither."""
    import decimal

    def convert(number: int) -> decimal.Decimal:
        if number.bit_length() <= _SHORT_BITS:
            return decimal.Decimal(number)
        half = number.bit_length() // 2
        high, low = number >> half, number & ((1 << half) - 1)
        return convert(high) * decimal.Decimal(2) ** half + convert(low)

    with decimal.localcontext(prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX):
        return str(convert(count))


def _plain(value: Any) -> Any:
    """JSON has no infinities, so they become strings that Python and JavaScript both convert."""
    if isinstance(value, np.ndarray | np.generic):
        finite = np.isfinite(np.asarray(value)).all()
        return value.tolist() if finite else _plain(value.tolist())
    if isinstance(value, StageStatistics):
        return value._asdict()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    return value


def to_json(fields: Fields) -> str:
    import json

    count = {"count": digits(fields["count"])} if "count" in fields else {}
    return json.dumps(_plain(fields | count), allow_nan=False)

"""An answer's fields as a short report for a person."""

import itertools
import math
from collections.abc import Iterable, Iterator

import summax

from .._types import Name
from .fields import Fields

_SHOWN = 40  # variables, or states of one variable
_WHOLE_COUNT = 10**30
_LABEL_WIDTH = 14


def printable(text: object) -> str:
    """Escapes control codes, so that a name from a file cannot drive the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in str(text))


def _number(value: float) -> str:
    return f"{value:.6f}" if value == 0 or 1e-3 <= abs(value) < 1e12 else f"{value:.6e}"


def _log(value: float) -> str:
    return f"{_number(value)}  (log10 {_number(value / math.log(10))})"


def _count(count: int) -> str:
    return f"{count:,}" if count < _WHOLE_COUNT else f"about 10^{math.log10(count):.3f}"


def _rest(total: int) -> str:
    return f"... and {total - _SHOWN:,} more (see --json)"


def _pairs(pairs: Iterable[tuple[Name, object]], total: int) -> str:
    shown = [printable(f"{name}={value}") for name, value in itertools.islice(pairs, _SHOWN)]
    return " ".join([*shown, _rest(total)] if total > _SHOWN else shown)


def _verdict(fields: Fields) -> str:
    status = fields["status"].replace("_", " ")
    if "exact" in fields:
        return "exact" if fields["exact"] else f"approximate ({status})"
    if "count" in fields:
        return "all optima, proved"
    return "proved optimal" if fields["optimal"] else f"not proved optimal ({status})"


def _assignment(fields: Fields, model: summax.Model) -> str:
    if "states" in fields:
        return _pairs(fields["states"].items(), len(fields["states"]))
    positions, snapshot = fields["assignment"].ravel(), model._snapshot()
    named = (
        (snapshot.names.variable(variable), snapshot.states(variable)[state])
        for variable, state in enumerate(positions)
    )
    return _pairs(named, positions.size)


def _rows(fields: Fields, model: summax.Model) -> Iterator[tuple[str, str]]:
    yield "result", _verdict(fields)
    if "count" in fields:
        fixed = fields["backbone"] >= 0
        yield "optima", _count(fields["count"])
        yield "backbone", f"{fixed.sum():,} of {fixed.size:,} variables are the same in all"
    if "log_score" in fields:
        estimate = "" if fields.get("log_score_exact", True) else ", an estimate"
        yield "log score", _log(fields["log_score"]) + estimate
        yield "energy", _number(fields["energy"])
    for name in fields.keys() & {"value", "log_partition"}:
        yield "log Z", _log(fields[name])
    if "upper_bound" in fields and fields["status"] != "exact":
        bound = fields["upper_bound"]
        yield "upper bound", _log(bound) if bound < math.inf else "none"
    if "probability" in fields:
        yield "probability", f"{fields['probability']:.6g}"
    if "assignment" in fields:
        yield "one optimum" if "count" in fields else "states", _assignment(fields, model)
    if "method" in fields:
        yield "method", f"{fields['method']}, in {fields['seconds']:.3g} s"


def _marginals(fields: Fields, model: summax.Model) -> Iterator[str]:
    marginals = fields["marginals"]
    labels = {name: printable(name) for name in itertools.islice(marginals, _SHOWN)}
    width = max([_LABEL_WIDTH - 2, *map(len, labels.values())])
    for name, label in labels.items():
        shares = (f"{share:.6g}" for share in marginals[name])
        states = model.states(name)
        yield f"{label:{width}}  {_pairs(zip(states, shares, strict=True), len(states))}"
    if len(marginals) > _SHOWN:
        yield _rest(len(marginals))


def report(fields: Fields, model: summax.Model) -> str:
    lines = [f"{label:{_LABEL_WIDTH}}{text}" for label, text in _rows(fields, model)]
    if "marginals" in fields:
        lines += ["", *_marginals(fields, model)]
    if "statistics" in fields:
        lines += ["", str(fields["statistics"])]
    return "\n".join(lines)


def parameter_table() -> str:
    line = "{:32}{:>11}  {:20}{}".format
    rows = (
        line(name, f"{default:.7g}", f"{low:g} to {high:g}", text)
        for name, (default, (low, high), text) in summax.parameters().items()
    )
    return "\n".join([line("name", "default", "range", "help"), *rows])

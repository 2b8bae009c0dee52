"""Marginal MAP against pygms."""

import math
import time
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

import summax

from ..instances import Instance, instances
from ..table import Table

_EXACT = ["Segmentation_12", "Segmentation_16", "Segmentation_13", "Segmentation_18"]
_BOUNDED = ["wcsp_15", "pedigree20", "75-17", "Grids_28"]
_MAX_WEIGHT = 1e-6  # stands for a maximum, since pygms refuses a weight of 0


def _read(instance: Instance) -> tuple[Any, set[int]]:
    """The model in pygms given the evidence, and the query."""
    import pygms

    ours = instance.model()
    model = pygms.GraphModel(pygms.readUai(str(instance.path)))
    model.condition(dict(instance.evidence(ours)))
    return model, {int(str(name)) for name in instance.query(ours)}


def _order(model: Any, query: Collection[int]) -> list[int]:
    import pygms

    priority = [int(variable in query) for variable in range(model.nvar)]
    return list(pygms.eliminationOrder(model, "minfill", priority=priority)[0])


def _mini_buckets(
    model: Any, query: set[int], width: int, passes: int
) -> tuple[dict[int, int], float]:
    """The query's states and the bound, from weighted mini-buckets."""
    from pygms.wmb import WMB

    model.makePositive(1e-30)  # hard zeros make its bound NaN
    weights = [_MAX_WEIGHT if variable in query else 1.0 for variable in range(model.nvar)]
    buckets = WMB(model, _order(model, query), iBound=width, weights=weights)
    bound = buckets.msgForward(1.0, 0.0)
    for _ in range(passes):
        buckets.msgBackward()
        bound = min(bound, buckets.msgForward(0.5, 0.1))
    states = {int(variable): int(state) for variable, state in buckets.assignBackward().items()}
    return {variable: states[variable] for variable in query}, float(bound)


def _exact(chosen: list[Instance]) -> Table:
    table = Table(
        "Exact marginal MAP against elimination in pygms",
        ["instance", "log10 score", "summax (ms)", "pygms (ms)", "ratio"],
    )
    for instance in chosen:
        ours, (model, query) = instance.model(), _read(instance)
        answer = summax.marginal_map(ours, sorted(query), evidence=instance.evidence(ours))
        start = time.perf_counter()
        model.toLog()
        order = _order(model, query)
        model.eliminate([each for each in order if each not in query], "lse")
        model.eliminate([each for each in order if each in query], "max")
        value = sum(float(factor.table.sum()) for factor in model.factors)
        seconds = time.perf_counter() - start
        if not (answer.optimal and math.isclose(answer.log_score, value, abs_tol=1e-6)):
            raise AssertionError(f"{instance.name}: summax has {answer}, and pygms {value}")
        times = [1000 * answer.seconds, 1000 * seconds, seconds / answer.seconds]
        table.rows.append([instance.path.stem, f"{value * instance.scale:.6f}", *times])
    return table


def _bounded(chosen: list[Instance], width: int, passes: int) -> Table:
    table = Table(
        f"Marginal MAP in log10, given the time of pygms (i-bound {width}, {passes} passes)",
        ["instance", "seconds", "summax score", "pygms score", "summax bound", "pygms bound"],
    )
    for instance in chosen:
        ours, (model, query) = instance.model(), _read(instance)
        evidence = dict(instance.evidence(ours))
        start = time.perf_counter()
        states, bound = _mini_buckets(model, query, width, passes)
        seconds = time.perf_counter() - start
        score = summax.log_partition(ours, evidence=states | evidence).value
        answer = summax.marginal_map(ours, sorted(query), evidence=evidence, time_limit=seconds)
        if score > answer.upper_bound + 1e-6 or answer.log_score > bound + 1e-6:
            raise AssertionError(f"{instance.name}: a score is above the other solver's bound")
        figures = (answer.log_score, score, answer.upper_bound, bound)
        cells = [f"{figure * instance.scale:.3f}" for figure in figures]
        table.rows.append([instance.path.stem, seconds, *cells])
    return table


def run(data: Path | None, quick: bool) -> list[Table]:
    if data is None:
        return []
    rows = [each for each in instances(data) if each.task == "MMAP"]

    def named(texts: list[str]) -> list[Instance]:
        return [
            each for text in texts[: 1 if quick else None] for each in rows if text in each.name
        ]

    with np.errstate(divide="ignore", invalid="ignore"):
        return [
            _exact(named(_EXACT)),
            _bounded(named(_BOUNDED), *((8, 2) if quick else (10, 3))),
        ]

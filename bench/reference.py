"""Checks summax against the reference answers of the public instances.

Exits with 1 on a wrong answer, and with --quick also on a missed reference.
"""

import argparse
import math
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import summax

from .instances import Instance, instances
from .table import Table

MARGINAL_TOLERANCE = 1e-5
QUICK = {
    "MMAP": ("Segmentation_12", "Promedas_70", "ImageAlignment", "wcsp_15", "75-17", "pedigree20"),
    "MAP": ("Segmentation_12", "Promedas_70", "Grids_28", "pdb1etl", "pedigree1."),
    "MAXCUT": ("t2g10_5555",),
    "GROUND": ("chimera128-001",),
    "PR": ("alarm", "Grids_12", "Promedus_24", "Segmentation_12", "sg_p01"),
    "MAR": ("CSP_12", "Grids_12", "Promedus_24"),
    "parse": ("",),
}
COLUMNS = {
    "instance": -42,
    "task": -12,
    "ours": 16,
    "reference": 16,
    "bound": 16,
    "proved": 6,
    "seconds": 7,
    "reached at": 10,
    "verdict": -7,
}


@dataclass(frozen=True)
class Outcome:
    """Higher values are better. `verdict` is "beaten", "reached", "missed" or "WRONG"."""

    verdict: str
    value: float | None = None
    bound: float | None = None
    proved: bool = False
    reached_at: float | None = None
    note: str = ""

    @property
    def reached(self) -> bool:
        return self.verdict in ("beaten", "reached")


class ReferenceReached(Exception):
    best: summax.MapAnswer | summax.LimitReached


def stop_at(instance: Instance, _seconds: float, value: float, _bound: float) -> None:
    if value * instance.scale >= instance.value - instance.slack:
        raise ReferenceReached


def judge(instance: Instance, score: float, bound: float) -> str:
    low, high = instance.value - instance.slack, instance.value + instance.slack
    if bound < max(low, score) or (instance.certain and score > high):
        return "WRONG"
    return "beaten" if score > high else "reached" if score >= low else "missed"


def unfinished(instance: Instance, limit: summax.LimitReached) -> Outcome:
    score, bound = limit.log_score * instance.scale, limit.upper_bound * instance.scale
    verdict = "WRONG" if judge(instance, score, bound) == "WRONG" else "missed"
    return Outcome(verdict, score, bound, note=limit.status)


def check_best(instance: Instance, model: summax.Model, **options: Any) -> Outcome:
    answer: summax.MapAnswer | summax.LimitReached
    try:
        if instance.task == "MMAP":
            answer = summax.marginal_map(model, instance.query(model), **options)
        else:
            answer = summax.find_map(model, **options)
    except ReferenceReached as stop:
        answer = stop.best
    if isinstance(answer, summax.LimitReached):
        raise answer
    score, bound = answer.log_score * instance.scale, answer.upper_bound * instance.scale
    if not getattr(answer, "log_score_exact", True):
        return Outcome("missed", score, bound, note="the score is an estimate")
    low = (instance.value - instance.slack) / instance.scale
    reached_at = next((point.seconds for point in answer.trace if point.value >= low), None)
    return Outcome(judge(instance, score, bound), score, bound, answer.optimal, reached_at)


def check_count(instance: Instance, model: summax.Model, **options: Any) -> Outcome:
    optima = summax.all_optima(model, **options)
    verdict = judge(instance, optima.log_score, optima.log_score)
    # An approximate search can overlook optima, but each one that it counts is real.
    if verdict == "reached" and optima.count != instance.count:
        verdict = "beaten" if optima.count > instance.count else "WRONG"
    note = f"{optima.count} optima, published {instance.count}"
    return Outcome(verdict, optima.log_score, optima.log_score, proved=True, note=note)


def check_partition(instance: Instance, model: summax.Model, **options: Any) -> Outcome:
    answer = summax.log_partition(model, **options)
    value = answer.value * instance.scale
    equal = math.isclose(value, instance.value, rel_tol=0, abs_tol=instance.slack)
    return Outcome("reached" if equal else "WRONG", value, proved=answer.exact)


def check_marginals(instance: Instance, model: summax.Model, **options: Any) -> Outcome:
    answer = summax.marginals(model, **options)
    pairs = zip(model.variables, instance.marginals(), strict=True)
    error = np.abs(np.concatenate([answer[name] - official for name, official in pairs])).max()
    verdict = "reached" if error <= MARGINAL_TOLERANCE else "WRONG"
    value = answer.log_partition * instance.scale
    return Outcome(verdict, value, proved=answer.exact, note=f"largest error {error:.1e}")


def check_parse(instance: Instance, model: summax.Model, **options: Any) -> Outcome:
    return Outcome("reached", note=f"{len(model.variables)} variables")


CHECKS: dict[str, Callable[..., Outcome]] = {
    "MMAP": check_best,
    "MAP": check_best,
    "MAXCUT": check_best,
    "GROUND": check_best,
    "GROUND+COUNT": check_count,
    "PR": check_partition,
    "MAR": check_marginals,
    "parse": check_parse,
}


def run(instance: Instance, arguments: argparse.Namespace) -> tuple[Outcome, float]:
    """The outcome, and the seconds that it took once the model was read."""
    model, check = instance.model(), CHECKS[instance.task]
    options = {name: vars(arguments)[name] for name in ("time_limit", "threads", "seed")}
    options["evidence"] = instance.evidence(model)
    if check is check_best and (arguments.stop_at_reference or arguments.quick):
        options["progress"] = partial(stop_at, instance)
    start = time.perf_counter()
    try:
        outcome = check(instance, model, **options)
    except summax.LimitReached as limit:
        outcome = unfinished(instance, limit)
    except summax.Infeasible:
        outcome = Outcome("WRONG", note="called impossible")
    return outcome, time.perf_counter() - start


def line(cells: list[str]) -> str:
    widths = COLUMNS.values()
    padded = [cell.ljust(-width).rjust(width) for cell, width in zip(cells, widths, strict=True)]
    return "  ".join(padded)


def describe(instance: Instance, outcome: Outcome, seconds: float) -> str:
    value, bound = (
        "" if number is None else f"{instance.sign * number:.6f}"
        for number in (outcome.value, outcome.bound)
    )
    cells = [instance.name, instance.task, value, instance.reference.partition(";")[0], bound]
    reached_at = "" if outcome.reached_at is None else f"{outcome.reached_at:.2f}"
    cells += ["yes" if outcome.proved else "", f"{seconds:.2f}", reached_at, outcome.verdict]
    return f"{line(cells)}  {outcome.note}".rstrip()


def summary(outcomes: dict[str, list[Outcome]]) -> Table:
    table = Table("Summary", ["task", "instances", "reached", "beaten", "proved", "wrong"])
    for task, results in outcomes.items():
        verdicts = [each.verdict for each in results]
        reached, proved = sum(e.reached for e in results), sum(e.proved for e in results)
        beaten, wrong = verdicts.count("beaten"), verdicts.count("WRONG")
        table.rows.append([task, len(results), reached, beaten, proved, wrong])
    return table


def is_chosen(instance: Instance, arguments: argparse.Namespace) -> bool:
    filters = [arguments.match, *([QUICK.get(instance.task, ())] if arguments.quick else [])]
    named = all(any(text in instance.name for text in texts) for texts in filters)
    return named and instance.task in arguments.task


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds references.tsv")
    parser.add_argument("--task", nargs="+", choices=list(CHECKS), default=list(CHECKS))
    parser.add_argument("--match", nargs="+", default=[""], help="parts of file names")
    parser.add_argument("--time-limit", type=float, default=20, help="seconds an instance")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--quick", action="store_true", help="a few instances of each kind")
    parser.add_argument("--stop-at-reference", action="store_true", help="do not go on to a proof")
    arguments = parser.parse_args()
    chosen = [each for each in instances(arguments.data) if is_chosen(each, arguments)]
    if not chosen:
        parser.error("no instance matches")
    print(line(list(COLUMNS)))
    outcomes: dict[str, list[Outcome]] = {}
    for instance in sorted(chosen, key=lambda each: list(CHECKS).index(each.task)):
        outcome, seconds = run(instance, arguments)
        outcomes.setdefault(instance.task, []).append(outcome)
        print(describe(instance, outcome, seconds), flush=True)
    print(f"\n{summary(outcomes).markdown()}", end="")
    failures = ("WRONG", "missed") if arguments.quick else ("WRONG",)
    return int(any(each.verdict in failures for results in outcomes.values() for each in results))


if __name__ == "__main__":
    sys.exit(main())

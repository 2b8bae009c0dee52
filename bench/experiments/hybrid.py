"""The experiments of Jiang, Rai and Daume (2011), and the hidden chain of Liu and Ihler (2013)."""

import argparse
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

import summax

from ..table import Cell, Table
from . import hybrid_models as models
from .hybrid_models import Problem

Methods = Mapping[str, Mapping[str, Any]]
Answers = dict[str, summax.MarginalMapAnswer]
Trial = Callable[[float, np.random.Generator], ArrayLike]

PLAIN: Methods = {
    "sum-product": {"method": "sum_product"},
    "max-product": {"method": "max_product"},
    "hybrid": {"method": "hybrid"},
    "EM": {"method": "em"},
    "mixed-product": {"method": "mixed_product"},
    "sum + search": {"method": "sum_product", "local_search": True},
    "max + search": {"method": "max_product", "local_search": True},
    "hybrid + search": {"method": "hybrid", "local_search": True},
    "auto": {},
}
REWEIGHTED: Methods = {
    "sum TRW": {"method": "sum_trw"},
    "max TRW": {"method": "max_trw"},
    "hybrid TRW": {"method": "hybrid_trw"},
    "EM": {"method": "em"},
    "mixed-product": {"method": "mixed_product"},
    "hybrid TRW + search": {"method": "hybrid_trw", "local_search": True},
    "auto": {"time_limit": 1},
}
# Liu and Ihler's protocol: the default damping is theirs, and five random starts follow the first.
RESTARTED: Methods = {
    name: {**PLAIN[name], "restarts": 5, "max_iterations": 150}
    for name in ("sum-product", "max-product", "hybrid", "EM", "mixed-product")
} | {"auto": {}}
STARTS = ("sum-product", "max-product", "hybrid")
SHARE = "share summed"


def solve(problem: Problem, methods: Methods) -> Answers:
    return {
        name: summax.marginal_map(problem.model, problem.query, **options)
        for name, options in methods.items()
    }


def divergence(own: Mapping[Any, NDArray[np.float64]], truth: summax.Marginals) -> float:
    """The mean KL divergence from the summed variables' marginals at the optimum."""
    return float(np.mean([exact @ np.log(exact / own[name]) for name, exact in truth.items()]))


def chain_losses(share: float, rng: np.random.Generator) -> ArrayLike:
    problem = models.chain(share, rng)
    best = summax.marginal_map(problem.model, problem.query, method="elimination")
    losses = []
    for name, answer in solve(problem, PLAIN).items():
        wrong = answer.assignment != best.assignment
        # A method that has no beliefs, or has searched on from them, is judged at its answer.
        searched = PLAIN[name].get("local_search", False)
        own = answer.marginals if searched or answer.beliefs is None else answer.beliefs
        losses.append([wrong.any(), wrong.mean(), divergence(own, best.marginals)])
    return np.array(losses, float).T


def shortfalls(answers: Answers) -> NDArray[np.float64]:
    scores = np.array([answer.log_score for answer in answers.values()])
    return np.asarray(scores.max() - scores).round(12)


def tree_shortfalls(share: float, rng: np.random.Generator) -> ArrayLike:
    return [shortfalls(solve(models.binary_tree(share, rng), PLAIN))]


def tree_search_steps(share: float, rng: np.random.Generator) -> ArrayLike:
    problem, steps = models.binary_tree(share, rng), []
    for name in STARTS:
        ask = partial(summax.marginal_map, problem.model, problem.query, **PLAIN[name])
        steps.append(np.sum(ask().assignment != ask(local_search=True).assignment))
    return [steps]


def grid_shortfalls(share: float, rng: np.random.Generator) -> ArrayLike:
    answers = solve(models.grid(share, rng), REWEIGHTED)
    if not all(answer.log_score_exact for answer in answers.values()):
        raise RuntimeError("a score is an estimate, so the methods cannot be compared")
    return [shortfalls(answers)]


def hidden_chain_hits(sigma: float, rng: np.random.Generator) -> ArrayLike:
    problem, best = models.hidden_chain(sigma, rng)
    return [[100 * (each.log_score > best - 1e-9) for each in solve(problem, RESTARTED).values()]]


def sweep(
    trial: Trial, titles: list[str], columns: list[str], settings: Sequence[float], trials: int
) -> list[Table]:
    """`trial` gives a row of figures for each title. A table has their means for each setting."""
    tables = [Table(f"{title} ({trials} trials)", columns) for title in titles]
    for number, setting in enumerate(settings):
        results = [trial(setting, np.random.default_rng([number, each])) for each in range(trials)]
        for table, means in zip(tables, np.mean(np.array(results), axis=0), strict=True):
            table.rows.append([setting, *means.tolist()])
    return tables


def proteins(paths: list[Path]) -> Table:
    title = (
        "Side chains with the most connected tenth summed: the best log score, and each method's "
        "shortfall. The paper compares with native angles, which these models lack"
    )
    table = Table(title, ["protein", "best", "scores", "proved", *REWEIGHTED])
    for path in paths:
        answers = solve(models.side_chains(path, 0.1), REWEIGHTED)
        best = max(answer.log_score for answer in answers.values())
        exact = all(answer.log_score_exact for answer in answers.values())
        notes: list[Cell] = ["exact" if exact else "estimated"]
        notes.append("yes" if answers["auto"].optimal else "no")
        table.rows.append([path.stem, f"{best:.4f}", *notes, *shortfalls(answers).tolist()])
    return table


def draw(tables: list[Table], path: Path) -> None:
    figure = Figure(figsize=(2 + 4.5 * len(tables), 4), layout="constrained")
    for axes, table in zip(figure.subplots(1, len(tables), squeeze=False)[0], tables, strict=True):
        settings, *curves = np.array(table.rows, float).T
        for name, curve, marker in zip(table.columns[1:], curves, "os^vD<>x*", strict=False):
            axes.plot(settings, curve, marker=marker, fillstyle="none", label=name)
        axes.set_title(table.title, fontsize=9)
        axes.set_xlabel(table.columns[0])
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")
    figure.savefig(path, dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="fewer trials")
    parser.add_argument("--data", type=Path, help="the folder of public models, for the proteins")
    parser.add_argument("--output", type=Path, required=True)
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)

    def publish(name: str, tables: list[Table]) -> None:
        text = "\n".join(table.markdown() for table in tables)
        print(text, flush=True)
        (arguments.output / f"hybrid-{name}.md").write_text(text, encoding="utf-8")
        if name != "proteins":
            draw(tables, arguments.output / f"hybrid-{name}.png")

    few, many, most = (1, 10, 40) if arguments.quick else (8, 100, 1000)
    shares, plain = [tenths / 10 for tenths in range(1, 10)], [SHARE, *PLAIN]
    titles = ["Chain: 0/1 loss", "Chain: Hamming loss", "Chain: KL divergence"]
    publish("chain", sweep(chain_losses, titles, plain, shares, many))
    titles = ["Tree: log score below the best"]
    publish("tree", sweep(tree_shortfalls, titles, plain, shares, many))
    titles = ["Tree: variables that local search changes"]
    publish("tree-search", sweep(tree_search_steps, titles, [SHARE, *STARTS], shares, many))
    titles = ["Grid: log score below the best"]
    publish("grid", sweep(grid_shortfalls, titles, [SHARE, *REWEIGHTED], shares[:6], few))
    titles, sigmas = ["Hidden chain: % of answers optimal"], [0.5, 1.0, 1.5, 2.0, 2.5]
    publish("hidden-chain", sweep(hidden_chain_hits, titles, ["sigma", *RESTARTED], sigmas, most))
    if arguments.data is not None:
        paths = sorted((arguments.data / "protein").glob("pdb*.uai"))
        publish("proteins", [proteins(paths[:2] if arguments.quick else paths)])


if __name__ == "__main__":
    main()

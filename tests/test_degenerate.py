"""Models with parts that do nothing, and limits that leave little room."""

import math

import numpy as np
import pytest

import summax
from brute_force import Case
from questions import EVERY_WAY, ask


def masked_potts(kept, labels):
    """Only the edges between two kept cells have a coupling."""
    weights = kept[:, 1:] & kept[:, :-1], kept[1:] & kept[:-1]
    model = summax.Model.grid(None, np.eye(labels), np.eye(labels), "log", weights)
    return model, weights[0].sum() + weights[1].sum()


@pytest.mark.parametrize("labels", [2, 3])
@pytest.mark.parametrize("inside", [False, True])
@pytest.mark.parametrize("radius", [-1, 9])
def test_cells_with_zero_couplings_are_free(radius, inside, labels):
    kept = (np.hypot(*(np.indices((26, 26)) - 13)) <= radius) == inside
    model, best = masked_potts(kept, labels)
    optima = summax.all_optima(model, memory_limit=1e8)
    assert (optima.log_score, optima.count) == (best, labels ** int((~kept).sum() + kept.any()))
    answer = summax.find_map(model)
    assert (answer.log_score, answer.optimal) == (best, True)


def test_one_state_neighbours_are_no_links():
    factors = [([leaf, hub], [[0], [1]]) for leaf in range(300) for hub in (300, 301)]
    optima = summax.all_optima(Case([2] * 300 + [1, 1], factors).model)
    assert (optima.count, optima.log_score) == (1, 600)


@pytest.mark.parametrize("size", [0, 3e5, 1e6, 2e6, 4e6])
def test_marginal_map_in_little_memory_is_true_or_refused(size):
    potts, query = 1 - np.eye(8), np.indices((64, 64)).sum(axis=0) % 2 == 0
    model = summax.Model.grid(np.random.default_rng(0).random((64, 64, 8)), potts, potts, "energy")
    try:
        answer = summax.marginal_map(model, query, memory_limit=size, time_limit=0.1)
    except summax.LimitReached:
        return
    exact = summax.log_partition(model, evidence=answer.states).value
    assert not answer.log_score_exact or answer.log_score == pytest.approx(exact)
    assert answer.upper_bound >= exact


@pytest.mark.integration
@pytest.mark.parametrize(("question", "method"), EVERY_WAY)
def test_a_large_table_on_many_edges_keeps_to_a_time_limit(question, method):
    """The edges have 2e10 entries between them."""
    rng = np.random.default_rng(0)
    table = np.where(rng.random((1500, 1500)) < 0.1, -math.inf, 1.0)
    edges = np.tile([(0, 1), (1, 2), (2, 0)], (3000, 1))
    try:
        status = ask(
            question,
            summax.Model.pairwise(None, edges, table, "log"),
            method=method,
            time_limit=0.05,
        ).status
    except summax.LimitReached as limit:
        status = limit.status
    assert status in ("time_limit", "memory_limit")

"""What counts as a tie: whole numbers, large penalties, and an absolute tolerance."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given

import summax
from brute_force import Case, seeds
from questions import EXACT_OPTIMA, MAP_METHODS

every_method = pytest.mark.parametrize("method", EXACT_OPTIMA)


def costs(*tables):
    model = summax.Model()
    model.add_variable("a", len(tables[0]))
    for table in tables:
        model.add_factor(["a"], table, "energy")
    return model


@pytest.mark.parametrize(
    "tables",
    [
        [[2 * 10**15 + 1, 2 * 10**15]],
        [[2.0**53, 2.0**53 - 1, math.inf]],
        [np.array([2**60 + 256, 2**60])],
        [[2**60 + 256, 2**60, math.inf, 1e30]],
        [[10**18, 0], [0, 10**18], [1, 0]],
        [[1e18, 0], [0.5, 0], [0, 1e18]],
        [np.array([2**24, 2**24 - 1], np.float32)],
    ],
)
def test_whole_costs_that_differ_are_not_tied(tables):
    model = costs(*tables)
    for method in EXACT_OPTIMA:
        assert [each.tolist() for each in summax.all_optima(model, method=method)] == [[1]], method
    for method in MAP_METHODS:
        answer = summax.find_map(model, method=method)
        assert answer.states == {"a": 1} or not answer.optimal, method


@pytest.mark.parametrize(
    "table",
    [[2**53 + 1, 0], [10**18 + 1, math.inf], [10**30, 0], np.array([2**64 - 1, 0], np.uint64)],
)
def test_a_whole_cost_that_a_double_cannot_hold_is_refused(table):
    with pytest.raises(ValueError, match="a double cannot hold"):
        costs(table)


def test_so_is_such_a_product():
    table, weights = np.eye(2, dtype=int) * (2**40 + 1), ([[2**20 + 1]], np.empty((0, 2)))
    with pytest.raises(ValueError, match="a double cannot hold"):
        summax.Model.grid(None, table, table, "energy", weights)


@every_method
@pytest.mark.parametrize("scope", [(0, 1), (1, 0)])
def test_near_ties_that_add_up_past_the_tolerance(method, scope):
    """Whether 0.012 is kept would depend on which variable is decided first."""
    model = Case([2, 2], [(scope, -np.array([[0, 0.006], [5, 0.012]]))]).model
    for tolerance, count in [(0.002, 1), (0.02, 3)]:
        assert summax.all_optima(model, method=method, tie_tolerance=tolerance).count == count
    try:
        assert summax.all_optima(model, method=method, tie_tolerance=0.01).count == 3
    except ValueError as refusal:
        assert "tie_tolerance 0.01 does not separate" in str(refusal)


@given(seeds)
def test_a_tolerance_gives_one_set_whatever_the_numbering_and_method(seed):
    rng = np.random.default_rng(seed)
    edges = [(0, 1), (1, 2), (2, 3), (3, 0), (0, 2)][: rng.integers(3, 6)]
    tables = rng.choice([0, 0, 0.004, 0.007, 1], (len(edges), 2, 2))
    sets = set()
    for method, names in itertools.product(EXACT_OPTIMA, [np.arange(4), rng.permutation(4)]):
        model = summax.Model.pairwise(None, names[np.array(edges)], tables, "energy")
        try:
            optima = summax.all_optima(model, method=method, tie_tolerance=0.01)
            sets.add(frozenset(tuple(each[names]) for each in optima))
        except ValueError as refusal:
            assert "tie_tolerance" in str(refusal)
    assert len(sets) <= 1

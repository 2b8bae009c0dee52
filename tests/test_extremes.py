"""Each bound and each claim of every method, beside extreme entries, against exact arithmetic."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given

import summax
from brute_force import Case, seeds
from extremes import binary_grid, extreme_case
from questions import (
    EXACT_OPTIMA,
    EXACT_SUMS,
    MAP_METHODS,
    MARGINAL_MAP_METHODS,
    SUM_METHODS,
)

SUM_ERROR = 1e-9


def assert_near(value, exact):
    assert abs(Fraction(value) - exact) <= SUM_ERROR + 16 * math.ulp(value)


def assert_bounds_sum(bound, exact):
    assert bound == math.inf or Fraction(bound) >= exact - 1e-15 - math.ulp(bound)


def answer_or_none(question, extreme, *arguments, **options):
    """None where a method finds no possible assignment, or proves that there is none."""
    try:
        return question(extreme.model, *arguments, evidence=extreme.evidence, **options)
    except summax.Infeasible:
        assert not extreme.scores
    except summax.LimitReached as limit:
        assert options["method"] not in EXACT_OPTIMA
        assert not extreme.scores or limit.upper_bound >= float(extreme.best)
    return None


def check_map(extreme, method):
    if (answer := answer_or_none(summax.find_map, extreme, method=method)) is None:
        return
    states = tuple(answer.assignment.ravel().tolist())
    assert answer.log_score == pytest.approx(float(extreme.scores[states]), rel=3e-16, abs=1e-27)
    if answer.optimal:
        assert extreme.ties_with_the_best(states)
    else:
        assert answer.upper_bound >= float(extreme.best)
        assert method not in EXACT_OPTIMA


@pytest.mark.parametrize("method", MAP_METHODS)
@given(seed=seeds)
def test_find_map(method, seed):
    check_map(extreme_case(seed), method)


@given(seed=seeds)
def test_rpm(seed):
    check_map(binary_grid(np.random.default_rng(seed)), "rpm")


@pytest.mark.parametrize("method", EXACT_OPTIMA)
@given(seed=seeds)
def test_all_optima(method, seed):
    extreme = extreme_case(seed)
    if (optima := answer_or_none(summax.all_optima, extreme, method=method)) is None:
        return
    found = {tuple(states.ravel().tolist()) for states in optima}
    assert found >= set(extreme.optima)
    assert extreme.are_all_tied(found)


@pytest.mark.parametrize("method", MARGINAL_MAP_METHODS)
@given(seed=seeds)
def test_marginal_map(method, seed):
    extreme = extreme_case(seed)
    names, rng = extreme.model.variables, np.random.default_rng([seed, 1])
    kept = rng.permutation(len(names))[: rng.integers(len(names) + 1)].tolist()
    query = [names[each] for each in kept]
    if (answer := answer_or_none(summax.marginal_map, extreme, query, method=method)) is None:
        return
    scores = extreme.summed(kept)
    states, best = tuple(answer.assignment.tolist()), max(scores.values())
    assert answer.log_score_exact
    assert_near(answer.log_score, scores[states])
    if not answer.optimal:
        assert_bounds_sum(answer.upper_bound, best)
        assert method not in EXACT_SUMS
    elif best - scores[states] > SUM_ERROR:
        # With nothing left to sum, the question is MAP's, and so is the rule for ties.
        (whole,) = (s for s in extreme.scores if tuple(s[each] for each in kept) == states)
        assert extreme.ties_with_the_best(whole)


@pytest.mark.parametrize("method", SUM_METHODS)
@given(seed=seeds)
def test_sums(method, seed):
    extreme = extreme_case(seed)
    total = summax.log_partition(extreme.model, evidence=extreme.evidence, method=method)
    assert total.exact or method not in EXACT_SUMS
    if not extreme.scores:
        assert not total.exact or total.value == -math.inf
        return
    exact = extreme.summed([])[()]
    assert_near(total.value, exact) if total.exact else assert_bounds_sum(total.upper_bound, exact)
    names = extreme.model.variables
    wanted = None if seed % 2 else names[:1]
    marginals = answer_or_none(summax.marginals, extreme, variables=wanted, method=method)
    assert marginals.exact or method not in EXACT_SUMS
    for position, name in enumerate(marginals if marginals.exact else ()):
        shares = np.zeros(len(marginals[name]))
        for states, score in extreme.summed([position]).items():
            shares[states] = math.exp(score - exact)
        assert marginals[name] == pytest.approx(shares, abs=SUM_ERROR)


@pytest.mark.parametrize("large", [1e16, 1e16 + 2, -1e16])
@pytest.mark.parametrize("tiny", [1e-18, -1e-18])
def test_a_score_halfway_between_two_doubles_is_rounded_once(large, tiny):
    entries = [tiny, 1.0, large]
    model = Case([], [([], entry) for entry in entries]).model
    assert model.log_score([]) == math.fsum(entries)

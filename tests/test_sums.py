"""marginals and log_partition against enumeration, and at their limits."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import summax
from brute_force import Case, random_case, seeds


def grid(rows, columns, labels=2, scale=1.0):
    rng = np.random.default_rng(rows)
    shapes = [(rows, columns - 1), (rows - 1, columns)]
    tables = [scale * rng.uniform(-1, 1, (*shape, labels, labels)) for shape in shapes]
    return summax.Model.grid(None, *tables, kind="log")


def weights(sizes, *factors):
    model = summax.Model()
    for name, size in sizes.items():
        model.add_variable(name, size)
    for scope, table in factors:
        model.add_factor(list(scope), table, kind="probability")
    return model


def random_network(seed):
    """Some rows sum to 1, some to another constant, and some miss it by 1e-7."""
    rng = np.random.default_rng(seed)
    sizes = rng.integers(2, 4, 7).tolist()
    factors = []
    for child in range(len(sizes)):
        scope = [*rng.permutation(child)[:3].tolist(), child]
        table = rng.dirichlet(np.ones(sizes[child]), [sizes[each] for each in scope[:-1]])
        table *= rng.choice([1, 0.5]) + rng.choice([0, 0, 1e-7]) * rng.random(table.shape)
        factors.append((scope, np.log(table)))
    return Case(sizes, factors, {int(rng.integers(7)): 1})


def assert_matches(case, variables=None, tolerance=1e-11, **options):
    total = summax.log_partition(case.model, evidence=case.evidence, **options)
    assert total.exact
    assert total.value == pytest.approx(case.log_partition, rel=tolerance, abs=tolerance)
    options |= {"evidence": case.evidence, "variables": variables}
    if total.value == -math.inf:
        with pytest.raises(summax.Infeasible):
            summax.marginals(case.model, **options)
        return
    result = summax.marginals(case.model, **options)
    assert result.exact
    assert result.log_partition == pytest.approx(total.value)
    assert list(result) == (list(range(len(case.sizes))) if variables is None else variables)
    for name, marginal in result.items():
        assert_allclose(marginal, case.marginal(name), atol=tolerance)
        assert not marginal[case.summed([name]) == -np.inf].any()


@given(seeds, st.sampled_from([1e-9, 1, 1, 40, 300, 1e4]))
def test_elimination_matches_enumeration_at_any_scale(seed, scale):
    case = random_case(seed, max_arity=4)
    case.factors = [(scope, scale * table) for scope, table in case.factors]
    assert_matches(case, tolerance=1e-12 * max(scale, 10))


@given(seeds, st.sampled_from([random_case, random_network]))
def test_chosen_variables_match_enumeration(seed, make):
    case = make(seed)
    assert_matches(case, list(range(len(case.sizes)))[seed % 3 :: -2])


@given(seeds, st.sampled_from(["sum_product", "trw"]))
def test_message_passing_matches_enumeration_on_trees(seed, method):
    assert_matches(random_case(seed, tree=True), tolerance=1e-5, method=method)


@given(seeds)
def test_answers_do_not_depend_on_earlier_questions(seed):
    case = random_case(seed)
    model = case.model
    for evidence in (case.evidence, {}, {0: 0}, {0: case.sizes[0] - 1}, {}):
        case.evidence = evidence
        value = summax.log_partition(model, evidence=evidence).value
        assert value == pytest.approx(case.log_partition)


def test_many_small_weights_do_not_underflow():
    model = weights({"a": 2}, *[("a", [0.01, 0.01])] * 399, ("a", [0.01, 0.03]))
    assert_allclose(summax.marginals(model)["a"], [0.25, 0.75])
    assert summax.log_partition(model).value == pytest.approx(-1840.681780)


def test_a_state_far_behind_can_still_win():
    copy = np.where(np.eye(2), 0, -np.inf)
    unary = np.repeat([[0, -50.0], [-50, 0]], 100, axis=0)
    edges = np.column_stack([np.arange(199), np.arange(1, 200)])
    result = summax.marginals(summax.Model.pairwise(unary, edges, copy, kind="log"))
    assert_allclose(list(result.values()), 0.5)
    assert result.log_partition == pytest.approx(math.log(2) - 5000)


@pytest.mark.parametrize(
    ("model", "total"),
    [
        (weights({}), 1),
        (weights({"a": 3}, ("a", [0.333] * 3)), 0.999),
        (weights({"a": 2, "b": 2}, ("a", [1, 2]), ("a", [1, 2]), ("ab", [[3, 0], [0, 1]])), 7),
        (weights({"a": 2, "b": 2, "c": 2, "d": 3}, ("ab", [[1, 2], [4, 3]]), ("c", [5, 1])), 180),
    ],
)
def test_constants_are_kept(model, total):
    assert summax.log_partition(model).value == pytest.approx(math.log(total))
    assert summax.marginals(model).log_partition == pytest.approx(math.log(total))


@pytest.mark.parametrize("method", ["auto", "elimination", "sum_product", "trw"])
def test_impossible_evidence(method):
    model = weights({"a": 2, "b": 2}, ("a", [0.5, 0.5]), ("ab", [[1, 0], [1, 0]]))
    assert summax.log_partition(model, evidence={"b": 1}, method=method).value == -math.inf
    with pytest.raises(summax.Infeasible):
        summax.marginals(model, evidence={"b": 1}, method=method)


def test_an_estimate_does_not_pose_as_exact():
    xor = [[[1, 0], [0, 1]], [[0, 1], [1, 0]]]
    copies = [("ra", np.eye(2)), ("rb", np.eye(2))]
    model = weights(dict.fromkeys("rabs", 2), ("r", [0.3, 0.7]), *copies, ("abs", xor))
    assert summax.marginals(model)["s"].tolist() == [1, 0]
    estimate = summax.marginals(model, method="sum_product")
    assert not estimate.exact
    assert "not exact" in repr(estimate)


def test_trw_bounds_log_z():
    model = grid(6, 6)
    assert (
        summax.log_partition(model).value <= summax.log_partition(model, method="trw").upper_bound
    )


@pytest.mark.parametrize("question", [summax.marginals, summax.log_partition])
def test_a_wide_model_is_refused_with_the_alternatives(question):
    with pytest.raises(summax.LimitReached, match=r"sum_product.*trw") as refusal:
        question(grid(200, 200))
    assert refusal.value.status == "memory_limit"


@pytest.mark.parametrize("scale", [1, 60])
def test_checkpoints_and_threads_change_nothing(scale):
    whole = summax.marginals(grid(13, 60, scale=scale), threads=1)
    assert summax.marginals(grid(13, 60, scale=scale), memory_limit=6e6) == whole
    assert summax.marginals(grid(17, 17, scale=scale), threads=1) == summax.marginals(
        grid(17, 17, scale=scale), threads=3
    )


def test_marginals_of_a_wide_grid_are_ratios_of_sums():
    model = grid(9, 9, labels=3)
    result = summax.marginals(model)
    for cell in [(0, 0), (4, 5), (8, 3)]:
        given_state = summax.log_partition(model, evidence={cell: 2}).value
        assert result[cell][2] == pytest.approx(math.exp(given_state - result.log_partition))


@pytest.mark.parametrize("seed", range(12))
def test_large_tables_of_mixed_sizes_match_enumeration(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.permutation(
        [[2] * 15, [2] * 6 + [1, 3, 3, 5, 7], [2, 3, 9, 600]][seed % 3]
    ).tolist()
    factors = []
    for arity in [len(sizes) - 1, len(sizes) // 2, *rng.integers(1, 4, 25)]:
        scope = rng.permutation(len(sizes))[:arity].tolist()
        table = [1, 100][seed % 2] * rng.normal(size=[sizes[each] for each in scope])
        factors.append((scope, np.where(rng.random(table.shape) < 0.02, -np.inf, table)))
    assert_matches(Case(sizes, factors), [0, 2, 3], tolerance=1e-9)


@pytest.mark.parametrize("method", ["auto", "sum_product", "trw"])
def test_no_time_gives_a_refusal_or_distributions_marked_inexact(method):
    if method == "auto":
        with pytest.raises(summax.LimitReached, match="sum_product"):
            summax.marginals(grid(18, 18), time_limit=0)
        return
    result = summax.marginals(grid(18, 18), method=method, time_limit=0)
    assert result.status == "time_limit"
    assert_allclose([marginal.sum() for marginal in result.values()], 1)


def test_marginals_are_a_mapping_that_pickles():
    model = grid(3, 3)
    result = summax.marginals(model, variables=np.eye(3, dtype=bool))
    assert list(result) == [(0, 0), (1, 1), (2, 2)]
    assert (0, 1) not in result
    assert pickle.loads(pickle.dumps(result)) == result
    assert len(summax.marginals(model, variables=[])) == 0
    with pytest.raises(ValueError, match="'x'"):
        summax.marginals(model, variables=["x"])


def test_threads_share_one_model():
    def ask(model, column):
        return summax.log_partition(model, evidence={(3, column % 8): 1}).value

    shared = grid(8, 8)
    with ThreadPoolExecutor(4) as pool:
        values = list(pool.map(ask, [shared] * 24, range(24)))
    assert_allclose(values, [ask(grid(8, 8), column) for column in range(24)])


def test_large_entries_that_cancel_take_no_digits_from_a_score():
    large = [([1], [1e12, 1e12]), ([0], [-1e12, -1e12]), ([1], [3e17, 0]), ([1], [-3e17, 0])]
    model = Case([2, 2], [([0, 1], [[0.1, 0.2], [0.3, 0.7]]), *large]).model
    answer = summax.marginal_map(model, [0])
    assert answer.optimal
    assert answer.log_score == pytest.approx(np.logaddexp(0.3, 0.7), abs=1e-12)


@pytest.mark.parametrize("penalty", [1e9, 1e18, 1e30, 1e200])
def test_a_penalty_that_is_always_paid_changes_no_marginal(penalty):
    """No colouring of a triangle by two labels avoids it."""
    model = summax.Model.pairwise(
        np.log([[1, 3], [1, 1], [1, 1]]), [(0, 1), (1, 2), (2, 0)], -penalty * np.eye(2), "log"
    )
    result = summax.marginals(model)
    assert result.exact
    assert_allclose(result[1], [7 / 12, 5 / 12], atol=1e-12)


def rounded_network(rounding, side=30):
    rng, model, tables = np.random.default_rng(0), summax.Model(), []
    for child in range(side * side):
        parents = [child - 1] * (child % side > 0) + [child - side] * (child >= side)
        tables.append(rounding(rng.dirichlet([5] * 3, [3] * len(parents))))
        model.add_variable(child, 3)
        model.add_factor([*parents, child], tables[-1], "probability")
    return model, tables[0] @ tables[1]


@pytest.mark.parametrize(
    ("rounding", "error"),
    [
        (lambda table: table.round(6), 1e-5),
        (lambda table: table.round(2), 0.02),
        (lambda table: table.astype(np.float32), 1e-6),
        (np.vectorize(lambda weight: float(f"{weight:.4g}")), 1e-3),
    ],
)
def test_a_wide_network_with_rounded_rows_drops_its_barren_variables(rounding, error):
    model, second = rounded_network(rounding)
    result = summax.marginals(model, variables=[1])
    assert not result.exact
    assert_allclose(result[1], second, atol=error)
    answer = summax.marginal_map(model, [1])
    assert (answer.states, answer.log_score_exact) == ({1: second.argmax()}, False)
    assert answer.log_score == pytest.approx(math.log(second.max()), abs=3 * error)


def test_rounded_rows_are_used_as_written_where_they_can_be():
    model, _ = rounded_network(lambda table: table.round(2), side=9)
    options = {"evidence": {1: 0}}
    whole = summax.log_partition(model, **options)
    pruned = summax.log_partition(model, memory_limit=1e5, **options)
    assert (whole.exact, pruned.exact) == (True, False)
    assert 0 < abs(whole.value - pruned.value) <= pruned.upper_bound - pruned.value


def test_rows_that_miss_1_by_more_than_rounding_are_never_dropped():
    rng = np.random.default_rng(1)
    model, _ = rounded_network(lambda table: table + 1e-4 * rng.random(table.shape))
    with pytest.raises(summax.LimitReached):
        summax.marginals(model, variables=[1])


def parity_checks(seed):
    """Loops of hard zeros, around which log messages feed on themselves."""
    rng = np.random.default_rng(seed)
    even = np.where(np.indices((2,) * 4).sum(axis=0) % 2, -np.inf, 0)
    factors = [(rng.permutation(10)[:4].tolist(), even) for _ in range(14)]
    return Case([2] * 10, factors + [([each], rng.normal(size=2)) for each in range(10)])


@pytest.mark.parametrize("method", ["sum_product", "trw"])
@pytest.mark.parametrize("damping", [None, 0])
@pytest.mark.parametrize("seed", range(5))
def test_messages_do_not_diverge_around_hard_zeros(seed, damping, method):
    case = parity_checks(seed)
    options = {"method": method, "damping": damping, "tolerance": 0}
    first, last = (summax.log_partition(case.model, max_iterations=n, **options) for n in (1, 2000))
    assert not last.exact
    assert abs(last.value - case.log_partition) < 20
    assert case.log_partition <= last.upper_bound <= first.upper_bound
    best = summax.find_map(case.model, max_iterations=2000, **options | {"method": "max_product"})
    assert best.log_score <= case.best + 1e-12


def test_a_probability_never_mixes_rows_as_written_with_normalised_ones():
    model, _ = rounded_network(lambda table: table.round(2))
    with pytest.raises(summax.LimitReached, match="as written"):
        _ = summax.find_map(model, method="max_product", max_iterations=5).probability

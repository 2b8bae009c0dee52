import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import summax
from brute_force import Case, random_case, seeds

ITERATIVE = [
    *("hybrid", "hybrid_trw", "em", "mixed_product"),
    *("sum_product", "max_product", "sum_trw", "max_trw"),
]
EXACT = ["auto", "elimination"]


def random_query(case, seed):
    rng = np.random.default_rng([seed, 1])
    return rng.permutation(len(case.sizes))[: rng.integers(len(case.sizes) + 1)].tolist()


def weights(sizes, *factors):
    with np.errstate(divide="ignore"):
        return Case(sizes, [(scope, np.log(table)) for scope, table in factors]).model


def random_grid(size, states=2, seed=0, scale=1.0):
    rng = np.random.default_rng(seed)
    shapes = [(size, size - 1), (size - 1, size)]
    tables = (rng.uniform(-scale, scale, (*shape, states, states)) for shape in shapes)
    return summax.Model.grid(None, *tables, kind="log"), rng.random((size, size)) < 0.5


@given(seeds, st.sampled_from(EXACT))
def test_exact_methods_equal_brute_force(seed, method):
    case = random_case(seed)
    query = random_query(case, seed)
    scores = case.summed(query)
    if scores.max() == -np.inf:
        with pytest.raises(summax.Infeasible):
            summax.marginal_map(case.model, query, evidence=case.evidence, method=method)
        return
    answer = summax.marginal_map(case.model, query, evidence=case.evidence, method=method)
    assert answer.optimal and answer.log_score_exact
    assert answer.log_score == answer.upper_bound == pytest.approx(scores.max())
    assert scores[tuple(answer.assignment)] == pytest.approx(scores.max())
    assert list(answer.states.items()) == list(zip(query, answer.assignment, strict=True))
    assert answer.probability == pytest.approx(math.exp(scores.max() - case.log_partition))
    given_answer = Case(case.sizes, case.factors, case.evidence | answer.states)
    assert answer.marginals.exact
    assert set(answer.marginals) == set(range(len(case.sizes))) - set(query)
    for variable, marginal in answer.marginals.items():
        assert marginal == pytest.approx(given_answer.marginal(variable))


@pytest.mark.parametrize("method", ITERATIVE)
@given(seed=seeds, local_search=st.booleans())
def test_named_methods_report_true_scores_and_bounds(method, seed, local_search):
    case = random_case(seed)
    query = random_query(case, seed)
    scores = case.summed(query)
    options = {"evidence": case.evidence, "local_search": local_search, "restarts": seed % 3}
    if scores.max() == -np.inf:
        with pytest.raises(summax.Infeasible):
            summax.marginal_map(case.model, query, method=method, **options)
        return
    answer = summax.marginal_map(case.model, query, method=method, **options)
    states = tuple(answer.assignment)
    assert answer.log_score_exact and answer.log_score == pytest.approx(scores[states])
    assert answer.upper_bound >= scores.max() - 1e-12
    assert not answer.optimal or answer.log_score == pytest.approx(scores.max())
    assert [belief.sum() for belief in answer.beliefs.values()] == pytest.approx(
        [1] * len(case.sizes)
    )
    for axis in range(len(query) if local_search else 0):
        line = scores[(*states[:axis], slice(None), *states[axis + 1 :])]
        assert answer.log_score == pytest.approx(line.max())


@given(seeds)
def test_em_takes_the_steps_of_exact_em_on_trees(seed):
    rng = np.random.default_rng(seed)
    edges = [[child, int(rng.integers(child))] for child in range(1, 7)]
    case = Case([3] * 7, [(edge, rng.normal(0, 2, (3, 3))) for edge in edges])
    query = [0, 2, 4, 6]
    joint = np.moveaxis(case.scores, query, range(4)).reshape(81, -1)
    start = summax.marginal_map(case.model, query, method="sum_product")
    row, score = np.ravel_multi_index(start.assignment, [3] * 4), start.log_score
    for steps in (1, 2, 3):
        row = np.argmax(joint @ np.exp(joint[row] - score))
        answer = summax.marginal_map(case.model, query, method="em", max_iterations=steps)
        assert np.ravel_multi_index(answer.assignment, [3] * 4) == row
        assert answer.log_score >= score - 1e-12
        score = answer.log_score


@pytest.mark.parametrize("method", [*EXACT, "hybrid", "mixed_product", "em"])
def test_the_sum_decides_and_not_the_best_term(method):
    model = weights([3, 3], ([0, 1], [[7, 0, 0], [3, 3, 3], [4, 4, 1]]))
    answer = summax.marginal_map(model, [0], method=method)
    assert answer.states[0] in (1, 2)
    assert answer.log_score == pytest.approx(math.log(9))


def test_a_query_with_evidence_holds_the_query_alone():
    model = summax.Model()
    for name, states in [("a", ["no", "yes"]), ("b", 3), ("c", 2)]:
        model.add_variable(name, states)
    model.add_factor(["a"], [0.8, 0.2], kind="probability")
    model.add_factor(["b"], [0.1, 0.3, 0.6], kind="probability")
    table = [[[0.9, 0.1], [0.8, 0.2], [0.7, 0.3]], [[0.1, 0.9], [0.2, 0.8], [0.3, 0.7]]]
    model.add_factor(["a", "b", "c"], table, kind="probability")
    for method in ["auto", "hybrid"]:
        answer = summax.marginal_map(model, ["a"], evidence={"c": 1}, method=method)
        answer = pickle.loads(pickle.dumps(answer))
        assert answer.states == {"a": "no"}
        assert answer.probability == pytest.approx(4 / 7)
    assert answer.beliefs["c"].tolist() == [0, 1]


@pytest.mark.parametrize("method", [*EXACT, "hybrid", "max_product"])
def test_a_long_query_of_every_variable_is_map(method):
    edges = [(each, each + 1) for each in range(69)]
    model = summax.Model.pairwise(np.zeros((70, 2)), edges, 1 - np.eye(2), kind="energy")
    answer = summax.marginal_map(model, range(70), method=method)
    assert answer.optimal and answer.energy == 0 and len(set(answer.assignment)) == 1


def test_a_mask_is_its_cells_row_by_row():
    model, mask = random_grid(4)
    cells = [tuple(cell) for cell in np.argwhere(mask).tolist()]
    answer = summax.marginal_map(model, mask)
    assert list(answer.states.items()) == list(summax.marginal_map(model, cells).states.items())


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        ([(0, 1), (1, 1), (0, 1)], {}, r"\(0, 1\) is in the query more than once"),
        ([(9, 9)], {}, "does not exist"),
        ("ab", {}, "not a list of names"),
        (np.ones((2, 3), bool), {}, "shape"),
        ([], {"local_search": True}, "does not take the option 'local_search'"),
        ([], {"method": "hybrid", "local_search": 3}, "not True or False"),
        ([], {"method": "elimination", "damping": 0.5}, "does not take"),
    ],
)
def test_bad_queries_and_options_are_refused(query, options, message):
    with pytest.raises(ValueError, match=message):
        summax.marginal_map(random_grid(3)[0], query, **options)


def test_elimination_refuses_what_cannot_fit():
    with pytest.raises(summax.LimitReached, match="auto"):
        summax.marginal_map(*random_grid(40), method="elimination")


@pytest.mark.parametrize("method", ["hybrid", "em"])
def test_a_sum_out_of_reach_is_marked_as_an_estimate(method):
    model, _ = random_grid(20, scale=0.5)
    query = [(3, 3), (10, 10), (10, 11), (15, 2)]
    exact = summax.marginal_map(model, query, method=method)
    answer = summax.marginal_map(model, query, method=method, memory_limit=2e6, local_search=True)
    assert exact.log_score_exact and not answer.log_score_exact and not answer.optimal
    assert answer.log_score == pytest.approx(exact.log_score, abs=0.1)
    assert "estimated" in repr(answer) and not answer.marginals.exact


def hub_case(seed):
    """One summed hub joins 22 query variables, which is too many to eliminate but easy to list."""
    rng = np.random.default_rng(seed)
    scopes = [[each, 22] for each in range(22)]
    scopes += [sorted(rng.permutation(22)[:2].tolist()) for _ in range(40)]
    tables = rng.normal(size=(62, 2, 2))
    if seed % 2:
        tables = np.sign(tables[:, :1, :1]) * np.eye(2)
    tables[22 : 22 + seed, 0, 0] = -np.inf
    return Case([2] * 23, list(zip(scopes, tables, strict=True)))


@pytest.mark.parametrize("seed", range(8))
def test_search_proves_what_elimination_does(seed):
    model = hub_case(seed).model
    exact = summax.marginal_map(model, range(22), method="elimination")
    answer = summax.marginal_map(model, range(22), memory_limit=4e6)
    assert answer.optimal and answer.iterations > 0
    assert answer.log_score == pytest.approx(exact.log_score)
    assert answer.log_score == pytest.approx(
        summax.log_partition(model, evidence=answer.states).value
    )
    assert all(p.value - 1e-9 <= exact.log_score <= p.bound + 1e-9 for p in answer.trace)


def test_auto_does_not_depend_on_the_thread_count():
    model, mask = random_grid(16, seed=3)
    one, two = (summax.marginal_map(model, mask, threads=threads) for threads in (1, 2))
    assert one.assignment.tolist() == two.assignment.tolist()
    assert (one.log_score, one.upper_bound) == (two.log_score, two.upper_bound)


def test_an_interrupted_run_keeps_its_best_answer():
    def interrupt(_seconds, value, bound):
        if value > -math.inf and bound < math.inf:
            raise KeyboardInterrupt

    model, mask = random_grid(40, states=3)
    with pytest.raises(KeyboardInterrupt) as caught:
        summax.marginal_map(model, mask, progress=interrupt)
    best = caught.value.best
    assert not best.optimal and best.log_score_exact and best.log_score < best.upper_bound
    assert best.log_score == pytest.approx(summax.log_partition(model, evidence=best.states).value)


def test_segmentation_reaches_the_published_value(data):
    path = data / "uai2014/map/Segmentation_12.uai"
    model = summax.read(path)
    answer = summax.marginal_map(model, summax.read_query(f"{path}.query", model))
    assert answer.optimal and answer.log_score / math.log(10) == pytest.approx(-21.924367, abs=1e-6)


def test_a_penalty_that_is_always_paid_does_not_blind_the_search():
    plain = hub_case(0)
    cancelling = [([0, 1], sign * 1e18 * np.eye(2)) for sign in (1, -1)]
    model = Case(plain.sizes, plain.factors + cancelling).model
    answer = summax.marginal_map(model, range(22), memory_limit=4e6)
    exact = summax.marginal_map(plain.model, range(22), method="elimination")
    assert answer.log_score_exact and not answer.optimal
    assert answer.log_score == pytest.approx(exact.log_score)


@pytest.mark.parametrize(("side", "limits"), [(6, (1.3e4, 2e4, 30)), (14, (2e5, 3e6, 6))])
@pytest.mark.parametrize("threads", [1, 24])
def test_more_memory_never_takes_the_answer_away(side, limits, threads):
    rng = np.random.default_rng(0)
    tables = rng.normal(size=(side, side - 1, 2, 2)), rng.normal(size=(side - 1, side, 2, 2))
    model = summax.Model.grid(None, *tables, "log")
    for memory_limit in np.geomspace(*limits):
        answer = summax.marginal_map(
            model, [(0, 0), (side // 2,) * 2], memory_limit=memory_limit, threads=threads
        )
        assert math.isfinite(answer.log_score)


def test_more_memory_never_takes_the_answer_away_beside_hard_zeros():
    rng = np.random.default_rng(14)
    across, down = rng.normal(size=(4, 3, 2, 2)), rng.normal(size=(3, 4, 2, 2))
    across[rng.random(across.shape) < 0.15] = across[0, 0, 0, 0] = -np.inf
    model = summax.Model.grid(None, across, down, "log")
    for memory_limit in range(2800, 3600, 200):
        answer = summax.marginal_map(model, model.variables, memory_limit=memory_limit)
        assert math.isfinite(answer.log_score)


def test_a_penalty_that_is_paid_through_weights_hides_no_small_entry():
    rng, side, differ = np.random.default_rng(0), 22, np.eye(2) - 1
    unary = rng.normal(size=(side, side, 2))
    across, down = 2 * rng.normal(size=(side, side - 1)), 2 * rng.normal(size=(side - 1, side))

    def frustrated(penalty):
        across[0, 0] = across[1, 0] = down[0, 0] = penalty
        down[0, 1] = -penalty
        return summax.Model.grid(unary, differ, differ, "log", weights=(across, down))

    query, mild = np.indices((side, side)).sum(0) % 2 == 0, frustrated(1e4)
    found = summax.marginal_map(frustrated(1e18), query).states
    best = summax.marginal_map(mild, query).log_score
    assert summax.log_partition(mild, evidence=found).value > best - 0.5

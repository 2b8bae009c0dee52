"""ICC against brute force, under each kind of schedule."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings

import summax
from bench.families import regime_1, regime_2
from brute_force import Case, random_case, seeds

Window = summax.Schedule.Window


def icc(model, **options):
    return summax.all_optima(model, method="icc", **options)


def members(optima):
    return {tuple(assignment.ravel().tolist()) for assignment in optima}


def assert_matches(case, **options):
    if case.best == -np.inf:
        with pytest.raises(summax.Infeasible):
            icc(case.model, evidence=case.evidence, **options)
        return
    optima = icc(case.model, evidence=case.evidence, **options)
    assert members(optima) == case.optima
    assert optima.count == len(case.optima)
    assert optima.log_score == pytest.approx(case.best)


def grid_case(seed):
    """A grid in shuffled order; some seeds give ties, symmetry, hard zeros or evidence."""
    rng = np.random.default_rng(seed)
    labels = int(rng.integers(2, 5))
    shapes = {2: [(4, 4), (3, 5), (2, 8), (1, 14)], 3: [(3, 3), (2, 5)], 4: [(2, 4), (1, 7)]}
    shape = rng.choice(shapes[labels])
    cells = rng.permutation(shape.prod()).reshape(shape)
    edges = [*zip(cells[:, :-1].flat, cells[:, 1:].flat, strict=True)]
    edges += zip(cells[:-1].flat, cells[1:].flat, strict=True)
    step, zeros, symmetric = rng.choice([0, 1, 0.1]), rng.choice([0, 0, 0.1]), rng.random() < 0.5
    factors = []
    for edge in edges:
        size = 2 if symmetric else (labels, labels)
        table = step * rng.integers(-2, 3, size) if step else rng.normal(size=size)
        table = np.where(rng.random(size) < zeros, -np.inf, table)
        factors.append((edge, table[np.eye(labels, dtype=int)] if symmetric else table))
    observed = np.flatnonzero(rng.random(cells.size) < rng.choice([0, 0, 0.25])).tolist()
    evidence = {variable: int(rng.integers(labels)) for variable in observed}
    return Case([labels] * cells.size, factors, evidence)


class Haphazard(summax.Schedule):
    """Any windows at all, built on any tables, with any links."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def rounds(self, neighbours):
        rng, names, sizes = self.rng, list(neighbours), []
        for _ in range(3):
            sizes = yield [
                Window(
                    rng.permutation(names)[: rng.integers(5)].tolist(),
                    [None, rng.permutation(len(sizes))[:2]][rng.integers(2)],
                    [None, rng.integers(4, size=2)][rng.integers(2)],
                )
                for _ in range(4)
            ]
            assert len(sizes) == 4
        yield [names]


class Listed(summax.Schedule):
    def __init__(self, rounds):
        self.listed = rounds

    def rounds(self, neighbours):
        return self.listed


@given(seeds)
def test_general_graphs_match_brute_force(seed):
    case = random_case(seed)
    assert_matches(case, schedule=summax.GraphSchedule())
    assert_matches(case, schedule=Haphazard(seed))


@settings(max_examples=80)
@given(seeds)
def test_grids_match_brute_force_under_every_schedule(seed):
    case = grid_case(seed)
    for schedule in [summax.GridSchedule(), summax.GraphSchedule(), Haphazard(seed)]:
        assert_matches(case, schedule=schedule)


@pytest.mark.parametrize(
    "grid", [regime_1((9, 14), 2, 0), regime_2((7, 10), 3, 1), regime_2((3, 70), 2, 2)]
)
def test_schedules_and_threads_agree_with_elimination_on_rows_of_several_words(grid):
    model = grid.model()
    expected = members(summax.all_optima(model, method="elimination"))
    schedules = [summax.GridSchedule(), summax.GridSchedule(skip=False), summax.GraphSchedule()]
    for schedule in schedules:
        one, two = (icc(model, schedule=schedule, threads=threads) for threads in (1, 2))
        assert members(one) == expected
        assert np.array_equal(list(one), list(two))
        assert [step.rows for step in one.steps] == [step.rows for step in two.steps]


def test_squares_grow_from_two_by_two_and_skipping_takes_fewer_steps():
    model = regime_1(16, 2, 0).model()
    plain = icc(model, schedule=summax.GridSchedule(skip=False)).steps
    assert [step.window for step in plain[::2]] == [side**2 for side in range(2, 17)]
    assert [step.tables for step in plain[::2]] == [side**2 for side in range(15, 0, -1)]
    assert len(icc(model).steps) < len(plain)


def test_evidence_keeps_the_grid_schedule():
    first = icc(regime_1(6, 2, 0).model(), evidence={(2, 3): 1}).steps[0]
    assert (first.window, first.tables) == (4, 25)


@pytest.mark.parametrize(("scale", "dtype"), [(1e-9, float), (1e9, float), (1, np.float32)])
def test_rounded_ties_survive_scaling_and_an_unpaid_penalty(scale, dtype):
    rng = np.random.default_rng(0)
    tables = [rng.integers(1, 4, (*shape, 3, 3)) for shape in [(5, 4), (4, 5)]]
    expected = members(icc(summax.Model.grid(None, *tables, kind="energy")))
    model = summax.Model.grid(None, *((0.1 * t * scale).astype(dtype) for t in tables), "energy")
    used = {assignment[0] for assignment in expected}
    model.add_factor([(0, 0)], [0 if state in used else 1e12 for state in range(3)], kind="energy")
    assert len(expected) > 1
    assert len(used) < 3
    assert members(icc(model)) == expected


def test_a_penalty_that_every_assignment_pays_hides_no_difference():
    model = Case([2, 2], [([0], [-1e12, -2e12]), ([0, 1], [[0, 1e-9], [0, 0]])]).model
    assert members(icc(model)) == {(0, 1)}
    assert members(icc(model, tie_tolerance=1e-6)) == {(0, 0), (0, 1)}


def test_components_multiply_without_listing():
    assert icc(Case([3] * 70, []).model).count == 3**70


def test_a_star_with_many_states_needs_no_large_table():
    rng = np.random.default_rng(0)
    tables = rng.normal(size=(300, 40, 40))
    model = summax.Model.pairwise(None, [(0, leaf) for leaf in range(1, 301)], tables, kind="log")
    optima = icc(model, memory_limit=5e7)
    assert optima.log_score == pytest.approx(tables.max(axis=2).sum(axis=0).max())


@pytest.mark.parametrize(
    ("rounds", "message"),
    [
        ([], "ended before"),
        ([[[0, 1]]], "ended before"),
        ([[]], "ended before"),
        ([[["missing"]]], "'missing', which does not exist"),
        ([[[[0]]]], "as a variable's name"),
        ([[0, 1, 2]], "list of variables"),
        ([3], "list of windows"),
        (None, "rounds"),
        ([[Window([0, 1], previous=[0])]], "previous table 0"),
        ([[Window([0, 1], links=[1])]], "linked window 1"),
        ([[Window([0, 1], links=[-1])]], "position"),
    ],
)
def test_a_faulty_schedule_is_a_value_error(rounds, message):
    with pytest.raises(ValueError, match=message):
        icc(
            summax.Model.pairwise(None, [(0, 1), (1, 2)], np.eye(2), "log"), schedule=Listed(rounds)
        )


def test_the_grid_schedule_refuses_a_triangle():
    triangle = summax.Model.pairwise(None, [(0, 1), (1, 2), (2, 0)], np.eye(2), kind="log")
    with pytest.raises(ValueError, match="GraphSchedule"):
        icc(triangle, schedule=summax.GridSchedule())
    with pytest.raises(ValueError, match="not an instance"):
        icc(triangle, schedule=summax.GraphSchedule)
    with pytest.raises(ValueError, match="skip is 'no'"):
        summax.GridSchedule(skip="no")


def test_an_endless_schedule_meets_the_time_limit():
    with pytest.raises(summax.LimitReached):
        icc(
            regime_1(3, 2, 0).model(),
            schedule=Listed(itertools.repeat([[(0, 0)]])),
            time_limit=0.02,
        )


@pytest.mark.parametrize("memory", [0, 1e5, 3e5, 5e5])
def test_a_memory_limit_leaves_a_valid_bound(memory):
    model = regime_1(8, 3, 0).model()
    best = icc(model).log_score
    with pytest.raises(summax.LimitReached) as raised:
        icc(model, memory_limit=memory)
    limit = raised.value
    assert limit.status == "memory_limit"
    assert model.log_score(limit.assignment) == limit.log_score <= best <= limit.upper_bound < 112


def test_a_hopeless_model_stops_at_the_time_limit():
    model = regime_1(12, 6, 0).model()
    answer = summax.find_map(model, method="icc", time_limit=0.1)
    assert (answer.status, answer.optimal) == ("time_limit", False)

"""RPM against brute force and ICC."""

import itertools
import signal

import numpy as np
import pytest
from hypothesis import given, settings

import summax
from bench.families import plus_minus_j, regime_1, regime_2
from brute_force import Case, seeds

pytest.importorskip("pymatching")
INF = np.inf


def rpm(model, **options):
    return summax.find_map(model, method="rpm", **options)


def binary_grid_case(seed):
    """In shuffled order; some seeds give ties, hard zeros, penalties, evidence or odd scales."""
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 5, 2)
    cells = rng.permutation(shape.prod()).reshape(shape)
    scopes = [*zip(cells[:, :-1].flat, cells[:, 1:].flat, strict=True)]
    scopes += zip(cells[:-1].flat, cells[1:].flat, strict=True)
    scopes += [(cell,) for cell in cells.flat if rng.random() < 0.5] + scopes[:1] + [()]
    step, zeros = rng.choice([0, 1, 0.1]), rng.choice([0, 0, 0.05, 0.15])
    scale, penalty = rng.choice([1, 1, 1e-9, 1e9]), rng.choice([INF, INF, 1e12])
    factors = []
    for scope in scopes:
        size = (2,) * len(scope)
        table = step * rng.integers(-2, 3, size) if step else rng.normal(size=size)
        factors.append((scope, np.where(rng.random(size) < zeros, -penalty, scale * table)))
    observed = np.flatnonzero(rng.random(cells.size) < rng.choice([0, 0.2])).tolist()
    evidence = {variable: int(rng.integers(2)) for variable in observed}
    return Case([2] * cells.size, factors, evidence), scale


@settings(max_examples=60)
@given(seeds)
def test_answers_and_bounds_match_brute_force(seed):
    case, scale = binary_grid_case(seed)
    if case.best == -INF:
        with pytest.raises(summax.Infeasible):
            rpm(case.model, evidence=case.evidence)
        return
    answer = rpm(case.model, evidence=case.evidence)
    assert answer.log_score == pytest.approx(case.best, rel=1e-14, abs=1e-12 * scale)
    assert answer.upper_bound >= answer.log_score
    assert answer.optimal or case.best < -1e11 * min(scale, 1)


@pytest.mark.parametrize("family", [regime_1, regime_2, plus_minus_j])
def test_each_family_is_proved_at_the_value_of_icc(family):
    model = family((9, 12), 2, 0).model()
    answer = rpm(model)
    assert answer.optimal
    assert answer.log_score == pytest.approx(summax.find_map(model, method="icc").log_score)


def test_a_difference_that_matching_cannot_see_is_never_proved_away():
    # A frustrated ring must break one bond, and these differ far below 2^-24.
    for weakest in range(4):
        couplings = np.ones(4)
        couplings[weakest] -= 1e-11
        across = np.array([[couplings[0], 0], [-couplings[1], 0], [0, 0]])
        down = np.array([[couplings[2], couplings[3], 0], [0, 0, 0]])
        model = summax.Model.grid(None, np.eye(2), np.eye(2), "log", weights=(across, down))
        answer, best = rpm(model), summax.find_map(model, method="icc").log_score
        assert answer.upper_bound >= best
        assert not answer.optimal or answer.log_score == best


def test_tiny_chains_with_hard_zeros_and_ties():
    chain = [([0], [-INF, 0]), ([0, 1], [[0, -INF], [-INF, 0]]), ([1, 2], [[0, -1], [-0.5, -0.25]])]
    answer = rpm(Case([2, 2, 2], chain).model)
    assert (answer.assignment.tolist(), answer.energy, answer.optimal) == ([1, 1, 1], 0.25, True)
    answer = rpm(Case([2, 2], [([0, 1], [[-2, 3], [3, -2]])]).model)
    assert (answer.assignment.sum(), answer.optimal) == (1, True)
    assert rpm(summax.Model()).optimal


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (regime_1(3, 3, 0).model(), r"\(0, 0\) has 3 states"),
        (
            summax.Model.grid(np.zeros((4, 4, 2)), np.eye(2), np.eye(2), "log", periodic=True),
            "torus",
        ),
        (Case([2, 2, 2], [([0, 1, 2], np.zeros((2, 2, 2)))]).model, "pairs of neighbours"),
    ],
)
def test_models_outside_its_class_are_refused(model, message):
    with pytest.raises(ValueError, match=message):
        rpm(model)


def test_limits_leave_an_assignment_and_a_bound():
    model = plus_minus_j(64, 2, 0).model()
    answer = rpm(model, time_limit=0.01)
    assert answer.status == "time_limit"
    assert model.log_score(answer.assignment) == answer.log_score < answer.upper_bound
    assert rpm(model, memory_limit=1e5).status == "memory_limit"


def test_a_distant_defect_does_not_overflow_the_matching():
    """One frustrated face, which costs the 134 edges between it and the rim."""
    across, down, agree = np.full((270, 269), 1.99), np.full((269, 270), 1.99), [[1, -1], [-1, 1]]
    down[135, :135] *= -1
    answer = rpm(summax.Model.grid(None, agree, agree, "log", (across, down)))
    assert answer.log_score == pytest.approx(1.99 * (2 * 270 * 269 - 2 * 134))
    assert answer.optimal


def test_ctrl_c_keeps_the_best_so_far(monkeypatch):
    from summax._rpm._cuts import GridGraph

    model, polish, calls = plus_minus_j(64, 2, 0).model(), GridGraph.polish, itertools.count()

    def polish_until_interrupted(*arguments):
        if next(calls) == 5:
            signal.raise_signal(signal.SIGINT)
        return polish(*arguments)

    monkeypatch.setattr(GridGraph, "polish", polish_until_interrupted)
    with pytest.raises(KeyboardInterrupt) as raised:
        rpm(model)
    best = raised.value.best
    assert model.log_score(best.assignment) == best.log_score < best.upper_bound

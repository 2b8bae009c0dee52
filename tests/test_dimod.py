import unittest

import dimod
import numpy as np
import pytest

import summax
from summax.dimod import SummaxSampler, from_bqm

pytestmark = pytest.mark.integration


@dimod.testing.load_sampler_bqm_tests(SummaxSampler)
class TestDimodsOwnChecks(unittest.TestCase):
    def test_interface(self):
        dimod.testing.assert_sampler_api(SummaxSampler())


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
@pytest.mark.parametrize("seed", range(4))
def test_ground_states_equal_the_exact_solvers(vartype, seed):
    bqm = dimod.generators.ran_r(1, 6, seed=seed).change_vartype(vartype, inplace=False)
    bqm.relabel_variables({0: "z", 3: ("a", 1)})
    bqm.offset += 2.5
    ground = dimod.ExactSolver().sample(bqm).lowest()
    best = SummaxSampler().sample(bqm)
    assert best.first.energy == best.info["lower_bound"] == ground.first.energy
    assert best.info["optimal"]
    draws = SummaxSampler().sample(bqm, num_reads=300)
    assert len(draws) == 300
    assert draws.info["count"] == len(draws.aggregate()) == len(ground)
    assert np.all(draws.record.energy == ground.first.energy)


def test_a_run_cut_short_claims_no_proof():
    bqm = dimod.generators.ran_r(1, 120, seed=0)
    samples = SummaxSampler().sample(bqm, num_reads=5, time_limit=0.2)
    assert len(samples) == 1
    assert not samples.info["optimal"]
    assert samples.info["lower_bound"] < samples.first.energy


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_a_model_keeps_the_labels_values_and_offset(vartype):
    bqm = dimod.BQM({2: 1, 0: -2, "z": 0.1}, {(2, 0): 3, (0, "z"): -0.5}, 10, vartype)
    model = from_bqm(bqm)
    assert model.variables == tuple(bqm.variables)
    assert set(model.states("z")) == bqm.vartype.value
    optima, exact = summax.all_optima(model), dimod.ExactSolver().sample(bqm)
    for sample, energy in exact.data(["sample", "energy"]):
        assert -model.log_score(sample) == pytest.approx(energy)
        assert (sample in optima) == (energy == exact.first.energy)
    assert summax.find_map(model).states == exact.first.sample


def test_only_a_seed_repeats_the_draws():
    free = dimod.BQM(dict.fromkeys(range(100), 0), {}, 0, "SPIN")

    def draws(**seed):
        return SummaxSampler().sample(free, num_reads=2, **seed).record.sample.tolist()

    assert draws() != draws()
    assert draws(seed=0) == draws(seed=0)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
@pytest.mark.parametrize("unit", [0.1, 1 / 3])
def test_ties_survive_a_change_of_vartype(unit, vartype, dtype):
    for seed in range(150):
        rng = np.random.default_rng(seed)
        linear, quadratic = rng.integers(-4, 5, 5), np.triu(rng.integers(-7, 8, (5, 5)), 1)
        quadratic *= rng.random((5, 5)) < 0.5
        whole = dimod.BQM(linear, quadratic, 0, vartype)
        scaled = dimod.BQM(unit * linear, unit * quadratic, 0, vartype, dtype=dtype)
        scaled.change_vartype("BINARY" if vartype == "SPIN" else "SPIN")
        expected = len(dimod.ExactSolver().sample(whole).lowest())
        assert summax.all_optima(from_bqm(scaled)).count == expected, seed


@pytest.mark.parametrize(
    ("linear", "penalty", "dtype"),
    [
        ((-1e-5, -1.00001e-5), 1e12, np.float64),
        ((1, -(2**-30)), 1e7 + 0.5, np.float64),
        ((1, -0.125), 1e6 + 0.5, np.float32),
        ((-1000.25, -1000.26), 1e5, np.float32),
    ],
)
def test_a_large_penalty_hides_no_small_bias(linear, penalty, dtype):
    bqm = dimod.BQM(dict(enumerate(linear)), {(0, 1): penalty}, 0, "BINARY", dtype=dtype)
    optima = summax.all_optima(from_bqm(bqm))
    assert [each.tolist() for each in optima] == [[0, 1]]
    assert optima.energy == bqm.linear[1]


@pytest.mark.parametrize(
    ("bias", "penalty", "dtype"),
    [
        (-1, 1e15, np.float64),
        (-1, 1e18, np.float64),
        (-(2**-30), 1e7 + 0.5, np.float64),
        (-0.5, 1e6, np.float32),
        (-0.125, 1e6 + 0.5, np.float32),
    ],
)
def test_independent_sets_beside_a_large_penalty(bias, penalty, dtype):
    ring = {(vertex, (vertex + 1) % 5): penalty for vertex in range(5)}
    model = from_bqm(dimod.BQM(dict.fromkeys(range(5), bias), ring, 0, "BINARY", dtype=dtype))
    assert summax.all_optima(model).count == 5
    assert summax.find_map(model, method="icc").energy == 2 * bias


def test_a_series_of_spins_is_read_by_its_values():
    import pandas as pd

    model = from_bqm(dimod.BQM({0: 1, 1: -2}, {}, 0, "SPIN"))
    assert model.log_score(pd.Series([-1, 1])) == model.log_score(pd.Series([0, 1])) == 3

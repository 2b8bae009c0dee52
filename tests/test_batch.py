import multiprocessing
import os
import signal
import sys
import threading
import types
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

import numpy as np
import pytest

import summax
from brute_force import random_case
from samples import BIF, JOINT, saved

pytestmark = pytest.mark.integration

EVIDENCE = [{"c": "on"}, {"c": "no such state"}, None, {"c": "off"}]


@pytest.fixture
def model(tmp_path):
    return summax.read(saved(tmp_path, "m.bif", BIF))


def assert_in_order(answers):
    first, failure, whole, last = answers
    assert isinstance(failure, ValueError)
    weights = np.exp([first.log_score, whole.log_score, last.log_score])
    np.testing.assert_allclose(weights, [JOINT[..., 1].max(), JOINT.max(), JOINT[..., 0].max()])
    assert (first.states["c"], last.states["c"]) == ("on", "off")


@pytest.mark.parametrize("options", [{}, {"threads": 2}, {"progress": True}])
def test_threads_keep_the_order_around_a_failure(model, options, capsys):
    assert_in_order(summax.solve_many(summax.find_map, model, EVIDENCE, **options))
    assert ("problem" in capsys.readouterr().err) == ("progress" in options)


def test_many_models_equal_brute_force():
    cases = [random_case(seed) for seed in range(30)]
    models, evidence = (case.model for case in cases), (case.evidence for case in cases)
    answers = summax.solve_many(summax.log_partition, models, evidence)
    expected = [case.log_partition for case in cases]
    np.testing.assert_allclose([answer.value for answer in answers], expected, atol=1e-9)


def test_pairing_models_with_evidence(model):
    answers = summax.solve_many(summax.find_map, [model, model], {"c": "on"})
    assert [answer.states["c"] for answer in answers] == ["on", "on"]
    assert summax.solve_many(summax.find_map, model, []) == []
    with pytest.raises(ValueError, match="2 models but 4 sets"):
        summax.solve_many(summax.find_map, [model, model], EVIDENCE)


def test_a_query_that_is_an_iterator_serves_every_problem(model):
    answers = summax.solve_many(summax.marginal_map, [model] * 3, query=iter(["b"]))
    assert [answer.states for answer in answers] == [{"b": "high"}] * 3


@pytest.mark.parametrize("stream", [types.SimpleNamespace(write=len, flush=lambda: None), None])
def test_progress_needs_no_terminal(model, monkeypatch, stream):
    monkeypatch.setattr(sys, "stderr", stream)
    assert summax.solve_many(summax.find_map, [model], progress=True)[0].optimal


def test_progress_is_not_read_by_its_truth(model):
    with pytest.raises(ValueError, match="progress is 'no'"):
        summax.solve_many(summax.find_map, [model], progress="no")


def test_a_dask_cluster_of_processes(model, tmp_path):
    from distributed import Client, LocalCluster

    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=2, processes=True, local_directory=tmp_path, **settings) as cluster,
        Client(cluster) as client,
    ):
        assert os.getpid() not in client.run(os.getpid).values()
        executor = client.get_executor()
        assert_in_order(summax.solve_many(summax.find_map, model, EVIDENCE, executor))
        (optima,) = summax.solve_many(summax.all_optima, [model], executor=executor)
        assert [each.tolist() for each in optima] == [[0, 2, 0]]


def crash_without_evidence(model, evidence):
    return summax.find_map(model, evidence=evidence) if evidence else os._exit(1)


def test_a_dead_process_does_not_lose_finished_answers(model):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        first, lost = summax.solve_many(crash_without_evidence, model, [{"c": "on"}, {}], pool)
    assert first.states["c"] == "on"
    assert isinstance(lost, BrokenExecutor)


def test_ctrl_c_stops_the_worker_threads(request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    tables = np.random.default_rng(0).normal(size=(2, 40, 40, 3, 3))
    grid = summax.Model.grid(None, *tables, kind="log", periodic=True)
    endless = {"method": "sum_product", "tolerance": 0, "max_iterations": 10**9}
    threads, once = threading.active_count(), threading.Lock()

    def interrupt(*_):
        if once.acquire(blocking=False):
            os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        summax.solve_many(summax.marginals, [grid] * 8, progress=interrupt, **endless)
    assert threading.active_count() <= threads

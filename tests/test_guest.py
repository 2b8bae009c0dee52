"""Good manners in the caller's process: threads, forks, pickles, signals, limits and silence."""

import functools
import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from time import sleep

import numpy as np
import pytest

import summax
from questions import EVERY_WAY, MARGINAL_MAP_METHODS, ask, essence

FOR_EVER = 1e6  # seconds; with no limit, "auto" would end by itself
SUMS = {"marginals", "log_partition"}


def spin_glass(shape, labels):
    rng = np.random.default_rng(0)
    height, width = shape
    couplings = rng.normal(size=(height, width - 1)), rng.normal(size=(height - 1, width))
    field = 0.05 * rng.normal(size=(*shape, labels))
    return summax.Model.grid(field, 2 * np.eye(labels), 2 * np.eye(labels), "log", couplings)


@pytest.fixture(scope="module")
def small():
    return spin_glass((4, 5), 2)


@pytest.fixture(scope="module")
def hard():
    """No exact method finishes it."""
    return spin_glass((64, 64), 3)


@pytest.fixture(scope="module")
def long():
    """Elimination accepts it, and then takes long in little memory."""
    return spin_glass((200, 2), 256)


@pytest.fixture
def endless(hard, long):
    """Asks a question in a way that takes long, and tells `progress` once it is under way."""

    def run(question, method, progress):
        options = {"method": method, "progress": progress, "time_limit": FOR_EVER}
        if method == "elimination" and question == "marginal_map":
            return summax.marginal_map(long, [(0, 0)], **options)
        if method == "elimination" or (method == "auto" and question in SUMS):
            return ask(question, long, **options)
        if method == "rpm":
            return ask(question, spin_glass((128, 128), 2), **options)
        if method not in ("auto", "icc"):
            options |= {"max_iterations": 10**9, "tolerance": 0}
        return ask(question, hard, **options)

    return run


def answer_every_way(model, **options):
    return [essence(ask(q, model, method=method, **options)) for q, method in EVERY_WAY]


def test_threads_at_once_on_one_model():
    evidence = [{(1, 1): 0}, {(1, 1): 1}, {}, {}]
    expected = [answer_every_way(spin_glass((4, 5), 2), evidence=each) for each in evidence]
    shared = spin_glass((4, 5), 2)
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda each: answer_every_way(shared, evidence=each), evidence)
        assert list(found) == expected


def solve_in_parallel():
    model = spin_glass((24, 24), 2)
    beliefs = summax.marginals(model, method="sum_product", max_iterations=5, threads=2)
    optima = summax.all_optima(model, threads=2)
    return essence(beliefs), essence(optima), optima.sample(500).tolist()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_after_a_parallel_solve():
    expected = solve_in_parallel()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(solve_in_parallel).get() == expected


def revived(thing):
    return pickle.loads(pickle.dumps(thing))


@pytest.mark.parametrize(("question", "method"), [*EVERY_WAY, ("find_map", "rpm")])
def test_models_and_answers_pickle_and_nothing_is_printed(small, question, method, capfd):
    options = {"method": method, "evidence": {(2, 2): 1}}
    answer = ask(question, small, **options)
    assert essence(ask(question, revived(small), **options)) == essence(answer)
    copy = revived(answer)
    assert (essence(copy), repr(copy)) == (essence(answer), repr(answer))
    if question == "all_optima":
        assert np.array_equal(copy.sample(3), answer.sample(3))
        assert answer.assignment in copy
    if question in ("find_map", "marginal_map"):
        assert (copy.states, copy.probability) == (answer.states, answer.probability)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_every_pickle_protocol(small, protocol):
    assert essence(ask("all_optima", pickle.loads(pickle.dumps(small, protocol)))) == essence(
        pickle.loads(pickle.dumps(ask("all_optima", small), protocol))
    )


def test_a_snapshot_is_never_taken_in_the_middle_of_a_change(monkeypatch):
    model, answers = summax.Model(), []
    model.add_variable("a", 2)
    asker = threading.Thread(target=lambda: answers.append(summax.find_map(model)))
    thaw = summax.Model._thaw

    def thaw_and_let_the_other_in(self):
        thaw(self)
        asker.start()
        asker.join(0.1)

    monkeypatch.setattr(summax.Model, "_thaw", thaw_and_let_the_other_in)
    model.add_factor(["a"], [1, 1], "log")
    asker.join()
    assert answers[0].probability == pytest.approx(0.5)


def test_a_revived_model_keeps_its_names_and_can_grow():
    model = summax.Model()
    model.add_variable("température", ["<5", "5-10"])
    summax.find_map(model)
    copy = revived(model)
    copy.add_factor(["température"], [1, 2], "probability")
    assert summax.find_map(copy).states == {"température": "5-10"}


def test_exceptions_pickle(hard):
    with pytest.raises(summax.LimitReached) as caught:
        summax.all_optima(hard, time_limit=0.02)
    limit, copy = caught.value, revived(caught.value)
    assert (str(copy), copy.status) == (str(limit), "time_limit")
    assert (copy.log_score, copy.upper_bound) == (limit.log_score, limit.upper_bound)
    assert np.array_equal(copy.assignment, limit.assignment)
    assert str(revived(summax.Infeasible("why"))) == "why"


@pytest.mark.parametrize(("question", "method"), [*EVERY_WAY, ("find_map", "rpm")])
def test_ctrl_c_from_another_thread_ends_the_run(endless, question, method, capfd):
    def interrupt(*_):
        sender = threading.Thread(target=os.kill, args=(os.getpid(), signal.SIGINT))
        sender.start()
        sender.join()

    with pytest.raises(KeyboardInterrupt):
        endless(question, method, interrupt)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("question", sorted({question for question, _ in EVERY_WAY}))
def test_other_threads_run_during_a_solve(endless, question, request):
    """Python never takes the GIL away here, so a tick between two reports shows it was free."""
    ticks, seen, done = [], [], threading.Event()

    def tick():
        while not done.wait(0.001):
            ticks.append(None)

    def report(*_):
        seen.append(len(ticks))
        if seen[-1] > seen[0]:
            raise StopIteration

    request.addfinalizer(done.set)
    request.addfinalizer(functools.partial(sys.setswitchinterval, sys.getswitchinterval()))
    sys.setswitchinterval(1000)
    threading.Thread(target=tick, daemon=True).start()
    with pytest.raises(StopIteration):
        while True:
            seen.clear()
            endless(question, "auto", report)


def test_an_interrupt_carries_the_best_so_far_and_leaks_nothing():
    def interrupt(*_):
        raise KeyboardInterrupt

    model = spin_glass((64, 64), 3)
    with pytest.raises(KeyboardInterrupt) as caught:
        summax.find_map(model, progress=interrupt)
    best = caught.value.best
    assert best.log_score == model.log_score(best.assignment) < best.upper_bound
    assert not best.optimal
    alive = weakref.ref(model)
    del model, caught, best
    gc.collect()
    assert alive() is None


@pytest.fixture(scope="module")
def solved():
    model = spin_glass((30, 9), 3)
    return model, summax.find_map(model, method="elimination").log_score


@pytest.mark.parametrize(
    "limit",
    [
        *({"time_limit": seconds} for seconds in (0, 0.001, 0.01)),
        *({"memory_limit": size, "time_limit": 0.05} for size in (0, 3e4, 1e5, 3e5)),
    ],
    ids=str,
)
@pytest.mark.parametrize(
    ("question", "method"), [w for w in EVERY_WAY if w[0] in ("find_map", "all_optima")]
)
def test_a_limit_leaves_a_true_score_and_a_valid_bound(solved, question, method, limit):
    model, optimum = solved
    try:
        outcome = ask(question, model, method=method, **limit)
    except summax.LimitReached as reached:
        outcome = reached
        assert reached.status != "exact"
    if outcome.assignment is not None:
        assert outcome.log_score == pytest.approx(model.log_score(outcome.assignment))
    if outcome.status == "exact":
        assert outcome.log_score == pytest.approx(optimum, abs=1e-9)
    else:
        assert outcome.upper_bound >= optimum


@pytest.mark.parametrize("limit", ["time_limit", "memory_limit"])
def test_a_part_of_the_set_is_never_returned(hard, limit):
    with pytest.raises(summax.LimitReached) as caught:
        summax.all_optima(hard, **{limit: {"time_limit": 0.05, "memory_limit": 1e5}[limit]})
    reached = caught.value
    assert reached.status == limit
    assert reached.log_score == hard.log_score(reached.assignment) < reached.upper_bound < np.inf


@pytest.mark.parametrize("method", MARGINAL_MAP_METHODS)
def test_a_limit_that_is_not_reached_changes_nothing(method):
    """A progress report that takes its time stands for a slow machine."""
    model, query = spin_glass((9, 9), 3), np.indices((9, 9)).sum(axis=0) % 4 > 0
    options = {"method": method, "memory_limit": 3e7 if method == "auto" else None}
    if method == "elimination":
        query[3:] = False
    limits = [{}, {"time_limit": FOR_EVER}, {"time_limit": 600, "progress": lambda *_: sleep(0.1)}]
    answers = [summax.marginal_map(model, query, **options, **limit) for limit in limits]
    assert len({repr((essence(answer), answer.iterations)) for answer in answers}) == 1

"""Parameters and statistics."""

import json
import pickle

import numpy as np
import pytest

import summax
from summax._cli import main

SWITCHES = [name for name in summax.parameters() if "." not in name]
NO_ELIMINATION = {"quick_elimination": 0, "elimination": 0}


def glass(side, labels=3):
    rng = np.random.default_rng(side)
    shapes = (side, side - 1, labels, labels), (side - 1, side, labels, labels)
    return summax.Model.grid(None, *(rng.uniform(-1, 1, shape) for shape in shapes), "log")


def test_every_parameter_has_a_default_in_its_range_and_help():
    assert {"annealing", "barren", "branch_and_bound", "trws"} <= set(SWITCHES)
    for default, (low, high), text in summax.parameters().values():
        assert low <= default <= high and text


def test_the_defaults_change_nothing():
    defaults = {name: row.default for name, row in summax.parameters().items()}
    plain, told = (summax.find_map(glass(16), parameters=given) for given in (None, defaults))
    assert plain.assignment.tolist() == told.assignment.tolist()
    assert [row.work for row in plain.statistics.values()] == [
        row.work for row in told.statistics.values()
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"anealing": 0}, "no parameter 'anealing'"),
        ({"rounds.growth": 1}, "not from 2 to 16"),
        ({"annealing": float("nan")}, "not from 0 to 1"),
        ({"annealing": 0.5}, "takes 0 or 1"),
        ({"rounds.growth": 10**400}, "not from 2 to 16"),
        ({"annealing": "off"}, "not a number"),
        (["annealing"], "maps names to numbers"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        summax.log_partition(glass(3), parameters=settings)


def test_a_stage_that_is_off_does_not_run_and_only_for_that_call():
    model = glass(5)
    other = summax.find_map(model, parameters=dict.fromkeys(NO_ELIMINATION, False))
    usual = summax.find_map(model)
    assert list(usual.statistics) == ["quick_elimination"]
    assert "dual" in other.statistics and not NO_ELIMINATION.keys() & other.statistics.keys()
    assert other.optimal and other.log_score == usual.log_score


@pytest.mark.parametrize("time_limit", [None, 1e6])
def test_with_every_stage_off_the_run_ends_and_claims_nothing(time_limit):
    options = {"parameters": dict.fromkeys(SWITCHES, 0), "time_limit": time_limit}
    model = glass(4)
    for ask in (
        summax.find_map,
        lambda *given, **more: summax.marginal_map(*given, [(0, 0)], **more),
    ):
        answer = ask(model, **options)
        assert answer.status == "stalled" and answer.upper_bound >= ask(model).log_score
    for question in (summax.all_optima, summax.marginals):
        with pytest.raises(summax.LimitReached):
            question(model, **options)


def test_gains_lead_from_the_first_point_of_the_trace_to_the_answer():
    answer = summax.find_map(glass(20, 4))
    rows = answer.statistics.values()
    assert answer.trace[0].value + sum(row.score_gain for row in rows) == pytest.approx(
        answer.log_score
    )
    assert answer.statistics["dual"].bound_gain > 0
    assert sum(row.seconds for row in rows) <= answer.seconds


def test_work_does_not_depend_on_the_threads():
    one, three = (summax.all_optima(glass(48), threads=count).statistics for count in (1, 3))
    assert {name: row[:2] for name, row in one.items()} == {
        name: row[:2] for name, row in three.items()
    }


def test_the_stages_of_components_are_listed():
    answer = summax.find_map(glass(24), evidence={(12, column): 0 for column in range(24)})
    assert {"components", "dual"} <= answer.statistics.keys()


@pytest.mark.parametrize("method", ["mplp", "trw", "icc", "elimination"])
def test_a_named_method_is_one_stage(method):
    statistics = summax.find_map(glass(4), method=method).statistics
    assert list(statistics) == [method] and statistics[method].work > 0


def test_statistics_print_pickle_and_come_with_a_refusal():
    statistics = summax.marginals(glass(4)).statistics
    head, *rows = str(statistics).splitlines()
    assert head.split()[:4] == ["stage", "calls", "work", "seconds"]
    assert [row.split()[0] for row in rows] == list(statistics) == ["idle_axes", "elimination"]
    assert pickle.loads(pickle.dumps(statistics)) == statistics
    with pytest.raises(summax.LimitReached) as refusal:
        summax.log_partition(glass(40))
    assert "elimination" in pickle.loads(pickle.dumps(refusal.value)).statistics


def test_the_command_sets_parameters_and_shows_statistics(tmp_path, capsys):
    summax.write(glass(5), path := tmp_path / "m.uai")
    words = ["map", str(path), "--verbose", "--set", "quick_elimination=0", "--set", "lns=0"]
    assert main(words) == 0
    assert "\ndual " in capsys.readouterr().out
    assert main([*words, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["statistics"]["dual"]["calls"] >= 1
    assert main(["map", str(path), "--set", "anealing=0"]) == 2
    assert "no parameter 'anealing'" in capsys.readouterr().err
    assert main(["parameters"]) == 0
    assert "rounds.growth" in capsys.readouterr().out

"""Evidence, masks and assignments as users hold them: in lists, NumPy scalars and pandas."""

import math

import numpy as np
import pandas as pd
import pytest

import summax
from samples import BIF, JOINT, saved

pytestmark = pytest.mark.integration


@pytest.fixture
def network(tmp_path):
    return summax.read(saved(tmp_path, "m.bif", BIF))


def free_variables(**states):
    model = summax.Model()
    for name, own in states.items():
        model.add_variable(name, own)
    return model


@pytest.mark.parametrize("one", [1, 1.0, True, np.True_, np.float32(1), np.uint8(1)])
def test_equal_numbers_name_one_state(one):
    model = free_variables(a=2, b=[0, 1], c=[True, False])
    assert summax.find_map(model, evidence=dict.fromkeys("abc", one)).assignment.tolist() == [
        1,
        1,
        0,
    ]
    with pytest.raises(ValueError, match=r"no state 0\.5"):
        summax.find_map(model, evidence={"a": 0.5})


@pytest.mark.parametrize("missing", [None, math.nan, np.float32("nan"), pd.NA, pd.NaT])
@pytest.mark.parametrize("holder", [dict, pd.Series])
def test_a_missing_value_is_not_observed(network, holder, missing):
    total = summax.log_partition(network, evidence=holder({"c": "on", "a": missing}))
    assert total.value == pytest.approx(math.log(0.35))


def test_none_may_name_a_state():
    assert summax.find_map(free_variables(a=["x", None]), evidence={"a": None}).states == {
        "a": None
    }


def test_each_row_of_a_frame_is_a_problem(network):
    rows = pd.DataFrame({"c": ["on", None, "off"], "a": [None, "yes", None]}, index=[7, 3, 7])
    totals = summax.solve_many(summax.log_partition, network, rows)
    assert np.exp([total.value for total in totals]) == pytest.approx([0.35, 0.2, 0.65])
    (total,) = summax.solve_many(summax.log_partition, network, rows.iloc[0])
    assert total.value == totals[0].value
    with pytest.raises(ValueError, match="'c' is there twice"):
        summax.solve_many(summax.log_partition, network, rows[["c", "c"]])


@pytest.mark.parametrize(
    "mask",
    [
        [False, False, True],
        (np.False_, np.False_, np.True_),
        np.array([False, False, True], object),
        pd.Series([False, False, True]),
        pd.Series([False, False, True], dtype="boolean"),
        pd.Series([True, False, False], index=[2, 0, 1]),
        {0: False, 2: True, 1: False},
    ],
)
def test_booleans_are_a_mask_and_not_the_names_0_and_1(mask):
    model = summax.Model.pairwise(np.zeros((3, 2)), [], np.eye(2), "log")
    assert list(summax.marginals(model, variables=mask)) == [2]
    assert list(summax.marginal_map(model, mask).states) == [2]


def test_masks_of_named_variables_and_of_grids(network):
    for index in (None, ["c", "b", "a"]):
        mask = pd.Series([False, True, False], index)
        assert list(summax.marginals(network, variables=mask)) == ["b"]
    grid = summax.Model.grid(np.zeros((2, 2, 2)), np.eye(2), np.eye(2), "log")
    for holder in (list, pd.DataFrame):
        mask = holder([[False, True], [False, False]])
        assert list(summax.marginals(grid, variables=mask)) == [(0, 1)]
    with pytest.raises(ValueError, match="in order"):
        summax.marginals(grid, variables=mask[::-1])
    for wrong in ([True, False], [True, None, False], pd.Series({"a": True}), np.array([0, 0, 1])):
        with pytest.raises(ValueError, match="mask"):
            summax.marginals(network, variables=wrong)


def test_booleans_may_name_variables():
    model = summax.Model()
    for name in (True, False):
        model.add_variable(name, 2)
    assert list(summax.marginals(model, variables=[False])) == [False]


def test_membership_by_names_and_by_positions(network):
    optima, best = summax.all_optima(network), {"c": "off", "b": "high", "a": "no"}
    assert all(form in optima for form in (best, pd.Series(best), [0, 2, 0], pd.Series([0, 2, 0])))
    assert best | {"a": "yes"} not in optima
    for wrong in ([-1, 1, -1], {"a": "no"}, best | {"a": None}, "abc"):
        with pytest.raises(ValueError, match="assignment"):
            _ = wrong in optima


def test_a_series_whose_labels_could_be_names_or_positions_is_refused():
    model = summax.Model()
    for name in (1, 0):
        model.add_variable(name, 2)
    with pytest.raises(ValueError, match="positions or names"):
        model.log_score(pd.Series([1, 0]))


def test_a_series_whose_values_could_be_names_or_positions_is_refused():
    model = summax.Model()
    model.add_variable(0, [1, 2])
    model.add_factor([0], [10, 20], "log")
    assert [model.log_score(pd.Series([state])) for state in (0, 2)] == [10, 20]
    with pytest.raises(ValueError, match="positions or names"):
        model.log_score(pd.Series([1]))


@pytest.mark.parametrize(
    "mask", [{"a": 0, "b": 1}, {"a": False, "b": True, "c": None}, pd.DataFrame([2, 1])]
)
def test_what_is_nearly_a_mask_is_refused(network, mask):
    with pytest.raises(ValueError, match="only True and False"):
        summax.marginals(network, variables=mask)


def test_a_mapping_without_values_lists_names(network):
    assert list(summax.marginals(network, variables=dict.fromkeys("ab"))) == ["a", "b"]


@pytest.mark.parametrize("dtype", ["int64", "uint8"])
def test_a_shuffled_frame_is_no_assignment(dtype):
    grid = summax.Model.grid(np.ones((2, 2, 2)), np.eye(2), np.eye(2), "log")
    frame = pd.DataFrame([[0, 0], [1, 0]], index=np.array([1, 0], dtype))
    assert grid.log_score(frame.sort_index()) == 6
    with pytest.raises(ValueError, match="in order"):
        grid.log_score(frame)


def test_whole_costs_in_a_frame_are_not_rounded():
    unary = pd.DataFrame({"a": [2**60, 2**60 + 1], "b": [math.inf] * 2})
    with pytest.raises(ValueError, match="a double cannot hold"):
        summax.Model.pairwise(unary, [], np.eye(2), "energy")


def test_marginals_as_an_array(network):
    grid = summax.Model.grid(
        np.tile([1, 3], (2, 3, 1)), np.ones((2, 2)), np.ones((2, 2)), "probability"
    )
    assert np.asarray(summax.marginals(grid)) == pytest.approx(np.tile([0.25, 0.75], (2, 3, 1)))
    rows = np.asarray(summax.marginals(network, variables=["c", "a"]))
    assert rows == pytest.approx(np.array([JOINT.sum((0, 1)), JOINT.sum((1, 2))]))
    with pytest.raises(ValueError, match="different sizes"):
        np.asarray(summax.marginals(network))

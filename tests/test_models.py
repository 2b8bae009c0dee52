"""Building models, naming their parts, and refusing what is malformed."""

import copy
import math

import numpy as np
import pytest

import summax
from questions import ask, essence
from samples import scores
from summax._memory import default_memory_limit

Model = summax.Model
EYE = np.eye(2)
QUESTIONS = ["find_map", "all_optima", "marginal_map", "marginals", "log_partition"]


@pytest.fixture
def model():
    model = Model()
    model.add_variable("rain", ["no", "yes"])
    model.add_variable("wet", 3)
    model.add_factor(["wet", "rain"], [[1, 2], [3, 6], [5, 4]], kind="probability")
    return model


def test_names_states_and_factors(model):
    assert model.variables == ("rain", "wet")
    assert (model.states("rain"), model.states("wet")) == (("no", "yes"), (0, 1, 2))
    assert model.log_score({"wet": 2, "rain": "no"}) == model.log_score([0, 2]) == math.log(5)
    [(scope, table)] = model.factors()
    assert scope == ("wet", "rain")
    assert np.exp(table) == pytest.approx(np.array([[1, 2], [3, 6], [5, 4]]))
    assert summax.find_map(model).states == {"rain": "yes", "wet": 1}


@pytest.mark.parametrize(
    ("kind", "table"),
    [("probability", [1, math.e, 0]), ("log", [0, 1, -math.inf]), ("energy", [0, -1, math.inf])],
)
def test_kinds_agree(kind, table):
    found = scores(Model.pairwise([table], [], np.zeros((3, 3)), kind))
    assert found == pytest.approx([0, 1, -math.inf], rel=3e-16, abs=0)


@pytest.mark.parametrize("shared", [False, True])
def test_pairwise_tables_follow_their_edges(shared):
    rng = np.random.default_rng(0)
    unary, edges = rng.normal(size=(4, 3)), np.array([[2, 0], [0, 2], [1, 3]], np.uint8)
    tables = rng.normal(size=(3, 3) if shared else (3, 3, 3))
    each = np.broadcast_to(tables, (3, 3, 3))
    for states in rng.integers(3, size=(10, 4)):
        links = each[range(3), states[edges[:, 0]], states[edges[:, 1]]].sum()
        assert Model.pairwise(None, edges, tables, "log").log_score(states) == pytest.approx(links)
        assert Model.pairwise(unary, edges, tables, "energy").log_score(states) == pytest.approx(
            -links - unary[range(4), states].sum()
        )


@pytest.mark.parametrize(
    "periodic", [False, True, (False, False), (True, False), [False, np.True_]]
)
@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("shape", [(2, 2), (3, 4), (4, 2)])
def test_grids_score_as_written(shape, weighted, shared, periodic):
    rng = np.random.default_rng(1)
    (height, width), (rows, columns) = shape, shape - ~np.broadcast_to(periodic, 2)
    edge_shapes = [(height, columns), (rows, width)]
    tables = [rng.normal(size=(3, 3) if shared else (*edges, 3, 3)) for edges in edge_shapes]
    scales = [rng.normal(size=edges) if weighted else np.ones(edges) for edges in edge_shapes]
    unary = rng.normal(size=(*shape, 3)) if shared and not weighted else None
    grid = Model.grid(unary, *tables, "energy", scales if weighted else None, periodic)
    states = rng.integers(3, size=shape)
    energy = 0 if unary is None else np.take_along_axis(unary, states[..., None], 2).sum()
    for down, edges in enumerate(edge_shapes):
        each = np.broadcast_to(tables[down], (*edges, 3, 3))
        for row, column in np.ndindex(edges):
            far = states[(row + down) % height, (column + 1 - down) % width]
            energy += scales[down][row, column] * each[row, column, states[row, column], far]
    assert grid.log_score(states) == pytest.approx(-energy)
    assert grid.variables == tuple(np.ndindex(shape))
    answer = summax.find_map(grid, evidence={(1, 0): 2})
    assert answer.assignment.shape == shape
    assert answer.assignment[1, 0] == answer.states[1, 0] == 2


@pytest.mark.parametrize("shape", [(1, 1), (1, 4), (4, 1)])
def test_grids_one_cell_wide(shape):
    optima = summax.all_optima(Model.grid(np.zeros((*shape, 2)), EYE, EYE, "log"))
    assert sorted(each.tolist() for each in optima) == [np.full(shape, s).tolist() for s in (0, 1)]


@pytest.mark.parametrize("weight", [-2.0, 0.0, 2.0])
def test_weights_leave_forbidden_entries_forbidden(weight):
    table = [[1, math.inf], [0, 3]]
    grid = Model.grid(None, table, table, "energy", ([[weight]], np.empty((0, 2))))
    assert scores(grid).tolist() == [[-weight, -math.inf], [0, -3 * weight]]


def read_only(array):
    array = array.astype(float)
    array.flags.writeable = False
    return array


LAYOUTS = {
    "fortran": np.asfortranarray,
    "negative strides": lambda array: np.flip(np.flip(array).astype(float)),
    "gaps": lambda array: np.repeat(array.astype(float), 2, axis=-1)[..., ::2],
    "read-only": read_only,
    "lists": np.ndarray.tolist,
    **{
        dtype: lambda array, dtype=dtype: array.astype(dtype)
        for dtype in ("float32", "float16", "longdouble", "uint8", "int8", ">f8", ">i4", "object")
    },
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_dtypes_and_strides_change_no_answer(layout):
    rng = np.random.default_rng(2)
    shapes = [(3, 4, 3), (3, 3, 3, 3), (2, 4, 3, 3), (3, 3), (2, 4)]
    arrays = [rng.integers(4, size=shape) for shape in shapes]
    plain = Model.grid(*arrays[:3], "energy", arrays[3:])
    laid_out = [layout(array) for array in arrays]
    other = Model.grid(*laid_out[:3], "energy", laid_out[3:])
    for question in QUESTIONS:
        assert essence(ask(question, other)) == essence(ask(question, plain)), question


def test_a_model_keeps_its_own_arrays():
    unary, edges, table = np.zeros((2, 2)), np.array([[0, 1]], np.int32), np.eye(2)
    model = Model.pairwise(unary, edges, table, "log")
    unary[:], edges[:], table[:] = 7, 0, 7
    for _, copied in model.factors():
        with pytest.raises(ValueError, match="read-only"):
            copied[:] = 7
    assert scores(model).tolist() == EYE.tolist()


def test_later_changes_leave_answers_alone(model):
    best, optima, marginals = (ask(q, model) for q in ("find_map", "all_optima", "marginals"))
    model.add_variable("cold", 5)
    model.add_factor(["rain"], [1, 0], "probability")
    assert best.states == {"rain": "yes", "wet": 1}
    assert best.probability == pytest.approx(6 / 21)
    assert (optima.count, optima.support.shape, [1, 1] in optima) == (1, (2, 3), True)
    assert list(marginals) == ["rain", "wet"]
    assert summax.all_optima(model).count == 5
    assert summax.log_partition(model).value == pytest.approx(math.log(45))


def test_editing_an_assignment_leaves_the_set_of_optima_alone(model):
    optima = summax.all_optima(model)
    optima.assignment[:] = 0
    assert optima.backbone.tolist() == [1, 1]


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_copies_are_independent(model, duplicate):
    twin = duplicate(model)
    twin.add_variable("cold", 2)
    model.add_factor(["rain"], [1, 0], "probability")
    assert model.variables == ("rain", "wet")
    assert (model.log_score([1, 1]), twin.log_score([1, 1, 0])) == (-math.inf, math.log(6))


def test_a_grid_can_grow():
    grid = Model.grid(np.zeros((2, 2, 2)), EYE, EYE, "log")
    grid.add_variable("switch", ["off", "on"])
    grid.add_factor([(1, 0), "switch"], [[0, 0], [0, 1]], "log")
    assert summax.find_map(grid).states == {**dict.fromkeys(np.ndindex(2, 2), 1), "switch": "on"}


@pytest.mark.parametrize(
    ("name", "states", "message"),
    [
        ("rain", 2, "'rain' already exists"),
        ("x", 0, "'x' has 0 states"),
        ("x", 65_537, "'x' has 65537 states"),
        ("x", range(10**12), "'x' has .* states"),
        ("x", ["a", "a"], "'x' has two states with one name"),
        ("x", "ab", "'x' needs"),
        ("x", {"a", "b"}, "'x' needs"),
        ("x", 2.0, "'x' needs"),
        ("x", True, "'x' needs"),
        ("x", [[0], [1]], "'x'.*hashable"),
        (["x"], 2, r"\['x'\].*hashable"),
    ],
)
def test_a_bad_variable_is_refused_and_changes_nothing(model, name, states, message):
    with pytest.raises(ValueError, match=message):
        model.add_variable(name, states)
    model.add_variable("x", 2)
    assert (model.variables, model.states("x")) == (("rain", "wet", "x"), (0, 1))


def test_the_limit_on_all_states_leaves_the_model_whole():
    model = Model()
    for name in range(2**15 - 1):
        model.add_variable(name, 2**16)
    with pytest.raises(ValueError, match=r"2\^31"):
        model.add_variable("over", 2**16)
    assert "over" not in model.variables


@pytest.mark.parametrize(
    ("scope", "table", "kind", "message"),
    [
        (["snow"], [1, 1], "log", "'snow' does not exist"),
        ([0], [1, 1], "log", "0 does not exist"),
        ([["rain"]], [1, 1], "log", r"\['rain'\]"),
        (["rain", "rain"], EYE, "log", "'rain' twice"),
        ("rain", [1, 1], "log", "list of variable names"),
        (7, [1, 1], "log", "list of variable names"),
        (["rain", "wet"], np.ones((3, 2)), "log", r"'wet'\] has shape \(3, 2\), not \(2, 3\)"),
        (["rain"], [1, [1]], "log", "'rain'.*rectangular"),
        (["rain"], [1, 1j], "log", "'rain'.*complex"),
        (["rain"], np.ma.array([1, 1], mask=[0, 1]), "log", "'rain'.*masked"),
        (["rain"], [1, -1], "probability", r"'rain'.*-1.0 at \(1,\)"),
        (["rain"], [1, math.inf], "probability", "'rain'.*inf"),
        (["rain"], [1, math.inf], "log", "'rain'.*inf"),
        (["rain"], [1, -math.inf], "energy", "'rain'.*-inf"),
        (["rain"], [1, 1e300], "energy", r"'rain'.*1e\+300"),
        *((["rain"], [1, math.nan], kind, "nan") for kind in ("probability", "log", "energy")),
        (["rain"], [1, 1], "cost", "kind is 'cost'"),
    ],
)
def test_a_bad_factor_is_refused_and_changes_nothing(model, scope, table, kind, message):
    with pytest.raises(ValueError, match=message):
        model.add_factor(scope, table, kind)
    assert len(list(model.factors())) == 1


def test_arrays_past_the_limits_are_refused_before_they_are_copied():
    model = Model()
    for name in "abc":
        model.add_variable(name, 2**14)
    with pytest.raises(ValueError, match=r"'c'.*entries"):
        model.add_factor(["a", "b", "c"], np.broadcast_to(0, (2**14,) * 3), "log")
    with pytest.raises(ValueError, match=r"2\^28 variables"):
        Model.grid(np.broadcast_to(0, (2**20, 2**20, 2)), EYE, EYE, "log")
    with pytest.raises(ValueError, match=r"2\^28 variables"):
        Model.pairwise(None, np.array([[0, 2**64 - 1]], np.uint64), EYE, "log")


@pytest.mark.parametrize(
    ("unary", "edges", "tables", "message"),
    [
        (np.zeros((2, 2)), [[0, 1], [1, 2]], EYE, "edge 1 names variable 2"),
        (None, [[0, -1]], EYE, "edge 0 names variable -1"),
        (None, [[0, 1], [1, 1]], EYE, "edge 1 has variable 1 twice"),
        (None, [[0.0, 1.0]], EYE, "edges is float64"),
        (None, [0, 1], EYE, "edges .* shape"),
        (np.zeros(2), [[0, 1]], EYE, "unary has shape"),
        (np.zeros((2, 3)), [[0, 1]], EYE, "tables has shape"),
        (None, [[0, 1]], np.zeros((2, 2, 2)), "tables has shape"),
    ],
)
def test_bad_pairwise_models(unary, edges, tables, message):
    with pytest.raises(ValueError, match=message):
        Model.pairwise(unary, edges, tables, "log")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"unary": None}, "nothing fixes the grid's shape"),
        ({"unary": np.zeros((2, 3))}, "unary has shape"),
        ({"unary": np.zeros((0, 3, 2))}, "a side is at least"),
        ({"unary": np.zeros((1, 3, 2)), "periodic": True}, "a side is at least"),
        *(({"periodic": flag}, "periodic is") for flag in ("no", 1, None, (True,), (0, 0))),
        ({"horizontal": np.zeros((2, 3, 2, 2))}, "horizontal has shape"),
        ({"vertical": np.eye(3)}, "vertical has shape"),
        ({"weights": 2.0}, "weights is a pair"),
        ({"weights": (np.ones((2, 2)), np.ones((3, 1)))}, "weights of vertical"),
        ({"weights": (np.full((2, 2), np.nan), np.ones((1, 3)))}, "weights of horizontal"),
    ],
)
def test_bad_grids(changes, message):
    arguments = {"unary": np.zeros((2, 3, 2)), "horizontal": EYE, "vertical": EYE, "kind": "log"}
    with pytest.raises(ValueError, match=message):
        Model.grid(**arguments | changes)


@pytest.mark.parametrize("wrong", [[0], [0, 3], [-1, 0], [0.0, 1.0], {"rain": "no"}, [2**32, 0]])
def test_bad_assignments(model, wrong):
    with pytest.raises(ValueError, match="assignment"):
        model.log_score(wrong)
    with pytest.raises(ValueError, match="assignment"):
        _ = wrong in summax.all_optima(model)


@pytest.mark.parametrize("question", QUESTIONS)
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "best"}, "method is 'best'"),
        ({"damping": 0.5}, "does not take the option 'damping'"),
        ({"timelimit": 1}, "'timelimit'"),
        ({"timelimit": None}, "'timelimit'"),
        ({"time_limit": -1}, "time_limit"),
        ({"time_limit": math.nan}, "time_limit"),
        ({"memory_limit": "1G"}, "memory_limit"),
        ({"threads": 0}, "threads"),
        ({"threads": True}, "threads"),
        ({"seed": 1.5}, "seed"),
        ({"progress": "no"}, "progress"),
        ({"evidence": {"snow": 0}}, "'snow' does not exist"),
        ({"evidence": {"rain": 1}}, "'rain' has no state 1"),
        ({"evidence": {"rain": ["no"]}}, "'rain' has no state"),
        ({"evidence": {"wet": -1}}, "'wet' has no state -1"),
        ({"evidence": np.array([0, 1])}, "evidence maps"),
    ],
)
def test_bad_options(model, question, options, message):
    with pytest.raises(ValueError, match=message):
        ask(question, model, **options)


@pytest.mark.parametrize("draws", [-1, 1.5])
def test_a_bad_number_of_draws(model, draws):
    with pytest.raises(ValueError, match=f"n is {draws}"):
        summax.all_optima(model).sample(draws)


@pytest.mark.parametrize(
    ("membership", "limits"),
    [
        ("0::/\n", {"memory.max": "4000\n"}),
        ("0::/a/b\n", {"a/b/memory.max": "max\n", "a/memory.max": "4000\n"}),
        ("2:cpu:/a\n1:memory:/host/path\n", {"memory/memory.limit_in_bytes": "4000\n"}),
    ],
)
def test_the_default_memory_limit_is_half_of_the_containers(tmp_path, membership, limits):
    files = {f"sys/fs/cgroup/{name}": text for name, text in limits.items()}
    for name, text in {"proc/self/cgroup": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert default_memory_limit(tmp_path) == 2000
    assert default_memory_limit(tmp_path / "no container") > 1e8

import itertools
import re

import networkx as nx
import numpy as np
import pytest

import summax
from samples import BIF, JOINT, saved, scores

pytestmark = pytest.mark.integration

NAMES = {"a": ("no", "yes"), "b": ("low", "mid", "high"), "c": ("off", "on")}


def assert_is_the_sample(model):
    assert {name: model.states(name) for name in model.variables} == NAMES
    for states in itertools.product(*map(enumerate, NAMES.values())):
        positions, names = zip(*states, strict=True)
        weight = np.exp(model.log_score(dict(zip(NAMES, names, strict=True))))
        assert weight == pytest.approx(JOINT[positions], rel=1e-6)


@pytest.fixture
def our_bif(tmp_path):
    summax.write(summax.read(saved(tmp_path, "m.bif", BIF)), tmp_path / "ours.bif")
    return str(tmp_path / "ours.bif")


def test_pgmpy_and_summax_read_each_others_networks(our_bif, tmp_path):
    from pgmpy.readwrite import BIFReader, BIFWriter

    network = BIFReader(our_bif).get_model()
    markov = network.to_markov_model()
    for each in (network, markov, network.to_junction_tree()):
        assert_is_the_sample(summax.from_pgmpy(each))
    assert_is_the_sample(summax.read(saved(tmp_path, "theirs.bif", str(BIFWriter(network)))))
    summax.write(summax.from_pgmpy(network), tmp_path / "again.bif")
    assert_is_the_sample(summax.read(tmp_path / "again.bif"))


def test_pgmpy_factors_are_aligned_by_state_name_and_may_repeat():
    from pgmpy.factors.discrete import DiscreteFactor
    from pgmpy.models import DiscreteBayesianNetwork, FactorGraph

    def factor(values, states):
        return DiscreteFactor(["a"], [2], values, state_names={"a": states} if states else {})

    network = DiscreteBayesianNetwork().to_markov_model()  # its class has two names, by version
    network.add_node("a")
    network.add_factors(factor([1, 7], None), factor([1, 2], ["x", "y"]))
    network.add_factors(factor([1, 2], ["x", "y"]), factor([5, 3], ["y", "x"]))
    np.testing.assert_allclose(np.exp(scores(summax.from_pgmpy(network))), [3, 140])
    network.add_factors(factor([1, 1], ["x", "z"]))
    with pytest.raises(ValueError, match="variable 'a' has states"):
        summax.from_pgmpy(network)

    graph, only = FactorGraph(), factor([1, 2], ["x", "y"])
    graph.add_edge("a", only)
    graph.add_factors(only)
    np.testing.assert_allclose(np.exp(scores(summax.from_pgmpy(graph))), [1, 2])


def test_a_pgmpy_node_needs_a_table(our_bif):
    from pgmpy.readwrite import BIFReader

    network = BIFReader(our_bif).get_model()
    network.remove_cpds("a")
    with pytest.raises(ValueError, match="variable 'a' has no table"):
        summax.from_pgmpy(network)


def test_pyagrum_and_summax_read_each_others_networks(our_bif, tmp_path):
    import pyagrum

    network = pyagrum.loadBN(our_bif)
    assert_is_the_sample(summax.from_pyagrum(network))
    assert_is_the_sample(summax.from_pyagrum(pyagrum.MarkovRandomField.fromBN(network)))
    pyagrum.saveBN(network, str(tmp_path / "theirs.bif"))
    assert_is_the_sample(summax.read(tmp_path / "theirs.bif"))


@pytest.mark.parametrize("adapter", ["from_pgmpy", "from_pyagrum"])
def test_other_objects_are_refused(adapter):
    with pytest.raises(TypeError, match="not str"):
        getattr(summax, adapter)("m.bif")


def test_networkx_tables_follow_the_edge_as_it_was_meant():
    table = np.array([[1, 2], [3, 4]])
    directed, undirected = nx.DiGraph(), nx.Graph()
    for graph in (directed, undirected):
        graph.add_node("a", states=["no", "yes"], unary=[0, 10])
        graph.add_edge("b", "a", table=table)
    with pytest.raises(ValueError, match="undirected and its table is not symmetric"):
        summax.from_networkx(undirected, "log")
    undirected.edges["a", "b"]["scope"] = ("b", "a")
    for graph in (directed, undirected):
        model = summax.from_networkx(graph, "log")
        assert model.states("a") == ("no", "yes")
        assert np.array_equal(scores(model), table.T + np.array([[0], [10]]))


def test_a_networkx_multigraph_with_one_table_scores_its_cuts():
    graph = nx.MultiGraph([(2, 0, {"w": 3}), (2, 0, {"w": -1}), (0, 1)])
    graph.add_node("alone")
    model = summax.from_networkx(graph, "log", table=1 - np.eye(2), weight="w")
    assert model.variables == (2, 0, 1, "alone")
    first, second, third, _ = np.indices((2, 2, 2, 2))
    assert np.array_equal(scores(model), 2 * (first ^ second) + (second ^ third))


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ([(0, 1)], r"edge \(0, 1\) has no attribute 'table'"),
        ([(0, 0, {"table": np.eye(2)})], "variable 0 twice"),
        ([(0, 1, {"table": [1, 2]})], "not two axes"),
        ([(0, 1, {"table": np.eye(2)}), (1, 2, {"table": np.eye(3)})], r"\(0, 1\) has shape"),
        ([(0, 1, {"table": np.eye(2), "scope": (0, 2)})], "not its own ends"),
    ],
)
def test_malformed_networkx_graphs(edges, message):
    graph = nx.Graph()
    graph.add_edges_from(edges)
    with pytest.raises(ValueError, match=message):
        summax.from_networkx(graph, "log")


@pytest.mark.parametrize(
    ("keyword", "name"),
    [
        ("weight", "wieght"),
        ("weight", "weight"),
        ("weight", len),
        ("unary", "feild"),
        ("unary", [0, 1]),
        ("states", 3),
    ],
)
def test_a_networkx_attribute_that_is_nowhere_is_refused(keyword, name):
    graph = nx.Graph([(0, 1, {"w": 3})])
    with pytest.raises(ValueError, match=keyword):
        summax.from_networkx(graph, "log", table=np.eye(2), **{keyword: name})


def test_an_unweighted_networkx_graph_weighs_1():
    model = summax.from_networkx(
        nx.path_graph(2), "log", table=np.eye(2), weight="weight", unary=None
    )
    assert np.array_equal(scores(model), np.eye(2))


def pgmpy_network(*tables):
    """Each is the child and its parents, a table with those axes, and any state names."""
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    network = DiscreteBayesianNetwork()
    for (child, *parents), table, *names in tables:
        size, *sizes = np.shape(table)
        network.add_node(child)
        network.add_edges_from((parent, child) for parent in parents)
        network.add_cpds(
            TabularCPD(child, size, np.reshape(table, (size, -1)), parents, sizes, *names)
        )
    return network


def test_pgmpy_tables_that_pgmpy_rejects_are_refused():
    with pytest.raises(ValueError, match="'b' does not sum to 1"):
        summax.from_pgmpy(pgmpy_network(("a", [0.5, 0.5]), ("ba", [[0.9, 0.1], [0.4, 0.6]])))
    network = pgmpy_network(("a", [0.5, 0.5]), ("ba", np.eye(2)))
    network.remove_edge("a", "b")
    with pytest.raises(ValueError, match="not its parents"):
        summax.from_pgmpy(network)


def test_pgmpy_own_numbers_are_not_taken_for_names():
    child = ("ba", [[0.9, 0.2], [0.1, 0.8]])
    model = summax.from_pgmpy(pgmpy_network(("a", [1, 0], {"a": [True, False]}), child))
    assert summax.marginals(model)["b"] == pytest.approx([0.9, 0.1])
    ambiguous = pgmpy_network(("a", [1, 0], {"a": [1, 0]}), child)
    for network in (ambiguous, ambiguous.to_markov_model()):
        with pytest.raises(ValueError, match="variable 'a' has states"):
            summax.from_pgmpy(network)


@pytest.mark.parametrize(
    ("table", "refused"),
    [
        ([[0.9, 0.2], [0.1, 0.8]], True),
        ([[0.505, 0.51], [0.495, 0.49]], True),
        ([[0.1, 0.2, 0.7], [0.7, 0.1, 0.2], [0.2, 0.7, 0.1]], True),
        ([[0.9, 0.1], [0.1, 0.9]], False),
    ],
)
def test_uai_from_pgmpy_is_refused_where_its_order_matters(tmp_path, table, refused):
    from pgmpy.readwrite import UAIWriter

    prior = np.full(len(table), 1 / len(table))
    text = str(UAIWriter(pgmpy_network(("a", prior), ("ba", table))))
    if refused:
        with pytest.raises(ValueError, match=r"as pgmpy writes them.*from_pgmpy"):
            summax.read(saved(tmp_path, "m.uai", text + "\n" * (len(table) - 2)))
    model = summax.read(
        saved(tmp_path, "m.uai", text.replace("BAYES", "MARKOV") if refused else text)
    )
    np.testing.assert_allclose(np.exp(scores(model)), prior[:, None] * table)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("directed", [True, False])
def test_uai_from_pyagrum_is_read_in_its_own_order(tmp_path, directed, line_end):
    import pyagrum

    pyagrum.initRandom(1)
    network, save = pyagrum.fastBN("a[2];b[3];c[4];d[2];d->c;a->c;b->c;a->b"), pyagrum.saveBN
    if not directed:
        network, save = pyagrum.MarkovRandomField.fromBN(network), pyagrum.saveMRF
    save(network, str(tmp_path / "m.uai"))
    text = (tmp_path / "m.uai").read_text()
    model = summax.read(saved(tmp_path, "m.uai", text.replace("\n", line_end)))
    np.testing.assert_allclose(scores(model), scores(summax.from_pyagrum(network)), atol=1e-4)
    retyped = re.sub(" +", " ", text).replace("# nbr Nodes", "")
    with pytest.raises(ValueError, match=r"pyAgrum.*delete these comments"):
        summax.read(saved(tmp_path, "m.uai", retyped))


def saved_by_pyagrum(tmp_path, old_name, new_name):
    import pyagrum

    network = pyagrum.fastBN("a[2]->c[2]<-b[3]")
    network.changeVariableName(old_name, new_name)
    pyagrum.saveBN(network, str(tmp_path / "m.uai"))
    return network, (tmp_path / "m.uai").read_text()


@pytest.mark.parametrize("name", ["blood pressure (mmHg)", "P(rain)"])
def test_uai_from_pyagrum_with_unusual_names(tmp_path, name):
    network, text = saved_by_pyagrum(tmp_path, "a", name)
    expected = scores(summax.from_pyagrum(network))
    np.testing.assert_allclose(scores(summax.read(tmp_path / "m.uai")), expected, atol=1e-4)
    trimmed = re.sub("(?m) +$", "", text)
    for edited in (trimmed, *(each.replace("   # b\n", "\n") for each in (text, trimmed))):
        with pytest.raises(ValueError, match=r"pyAgrum.*delete these comments"):
            summax.read(saved(tmp_path, "m.uai", edited))


@pytest.mark.parametrize("name", ["P(c)", "x|y"])
def test_uai_from_pyagrum_whose_children_are_named_like_formulas(tmp_path, name):
    _, text = saved_by_pyagrum(tmp_path, "c", name)
    for variant in (text, re.sub("(?m) +$", "", text)):
        with pytest.raises(ValueError, match="use from_pyagrum"):
            summax.read(saved(tmp_path, "m.uai", variant))


def test_pyagrum_nodes_that_compute_their_tables():
    import pyagrum

    network = pyagrum.fastBN("a;b")
    gate = network.addOR(pyagrum.LabelizedVariable("gate", "", 2))
    noisy = network.addNoisyORNet(pyagrum.LabelizedVariable("noisy", "", 2), 0.1)
    for cause, strength in enumerate([0.8, 0.5]):
        network.cpt(cause).fillWith([0.5, 0.5])
        network.addArc(cause, gate)
        network.addWeightedArc(cause, noisy, strength)
    result = summax.marginals(summax.from_pyagrum(network))
    assert [result["gate"][1], result["noisy"][1]] == pytest.approx([0.75, 0.595])

import bz2
import gzip
import lzma
import math
import re

import numpy as np
import pytest

import summax
from samples import BIF, BIF_ROWS, ISING, JOINT, MAXCUT, UAI, saved, scores

SAMPLES = {"uai": UAI, "bif": BIF, "maxcut": MAXCUT, "ising": ISING}
SAVINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace(" ", "\t "),
    "blank lines": lambda text: "\n" + text.replace("\n", " \n\n"),
    "no last line end": str.rstrip,
    "upper case": str.upper,
    "lower case": str.lower,
}


@pytest.fixture
def read(tmp_path):
    return lambda suffix, text: summax.read(saved(tmp_path, f"m.{suffix}", text))


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("uai", UAI),
        ("uai", " ".join(UAI.split())),
        ("uai", "c first\n" + UAI.replace("\n\n", "\nc 1 2 3\n# more\n") + "c last"),
        ("uai", UAI + "\n0\n0\n"),
        ("uai", UAI.replace("1 2\n\n", "1 2 # c given a and b\n\n")),
        ("bif", BIF.replace("0.6; }", "0.6}").replace("0.2, 0.8;", "0.2, 0.8")),
        ("bif", BIF.replace("{\n}", "{", 1)),
        ("bif", BIF.replace("variable b", "Don't (ever) edit; see below.\nvariable b") + ";"),
        (
            "uai",
            re.sub(
                "\n(\\d+ [.1]|  )",
                "\n  \\1",
                re.sub("(?m)^[13] [01].{0,4}$", r"\g<0>   # P(.)", UAI),
            ),
        ),
        ("bif", BIF.replace("variable a", "Variable definitions\nvariable a,")),
        ("bif", BIF.replace("probability ( a )", "Probability tables follow.\nprobability\n( a )")),
        ("bif", BIF.replace("m {", "m { author variable")),
        ("bif", BIF.replace("m {", '"http://example.org/m" {\nproperty a b;')),
        ("bif", BIF.replace("m {", "on two\nlines {")),
        ("bif", BIF.replace("m {", "\nm (v2) {")),
        ("bif", BIF.replace("m {", "\nProbability model\n{")),
        ("bif", BIF.replace("m {", "on\nfour\nlines\n{")),
        ("bif", BIF.replace("variable a", 'Variable "a" comes first, at 5"\nvariable a')),
        ("UAI.GZ", gzip.compress(UAI.encode())),
        ("uai.bz2", bz2.compress(UAI.encode())),
        ("bif.xz", lzma.compress(BIF.encode())),
        ("bif", BIF),
        ("bif", BIF.replace(BIF_ROWS, "table .9 .8 .7 .1 .2 .3 .1 .2 .3 .9 .8 .7;")),
        ("bif", BIF.replace("(no, low)", "default")),
        ("bif", re.sub("[,|]", " ", re.sub(r"\b(a|b|c|low)\b", r'"\1"', BIF))),
        ("bif", BIF.replace("{\n", '{ property x = "a;}" http://b ; /* } */ // }\n')),
        ("bif", BIF[BIF.index("probability") :] + BIF[: BIF.index("probability")]),
    ],
    ids=lambda value: value if len(value) < 8 else "",
)
def test_every_spelling_gives_the_same_joint(read, suffix, text):
    np.testing.assert_allclose(np.exp(scores(read(suffix, text))), JOINT, rtol=1e-14)


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("suffix", SAMPLES)
def test_ways_of_saving_change_no_score(read, suffix, saving):
    text = SAMPLES[suffix]
    assert np.array_equal(scores(read(suffix, SAVINGS[saving](text))), scores(read(suffix, text)))


def test_loose_ends_of_uai(read):
    model = read("uai", "MARKOV 4 2 1 2 3  4 0 2 2 0 1 0 1 0  1 5 4 1 2 3 0 2 1 2 2 1 2")
    expected = 5 * np.array([[1, 3], [2 * 4, 0]])[:, None, :, None] * np.ones(3)
    np.testing.assert_allclose(np.exp(scores(model)), expected)


def test_weights_beyond_a_double_keep_their_logs(read):
    model = read("uai", "MARKOV 1 5 1 1 0 5 1e-400 2.5E+400 3e-320 0e999 -0")
    expected = [-400, 400 + math.log10(2.5), -320 + math.log10(3), -np.inf, -np.inf]
    np.testing.assert_allclose(scores(model) / math.log(10), expected, rtol=1e-14)


def test_lg_holds_natural_logs(read):
    model = read("uai.LG", "MARKOV 1 5 1 1 0 5 -inf -1e999 +2.5 -1e3 1e-400")
    assert scores(model).tolist() == [-np.inf, -np.inf, 2.5, -1000, 0]


def test_maxcut_scores_the_cut(read):
    a, b, c, _ = np.indices((2, 2, 2, 2))
    assert np.array_equal(scores(read("maxcut", MAXCUT)), 5 * (a ^ b) - 1.5 * (b ^ c) + 2 * (a ^ c))


def test_ising_state_0_is_spin_down(read):
    a, b, c = 2 * np.indices((2, 2, 2)) - 1
    assert np.array_equal(-scores(read("ising", ISING)), -a * b + 0.5 * b * c + 0.25 * c)


@pytest.mark.parametrize(
    ("suffix", "text", "clean"),
    [
        ("mc", MAXCUT, ("maxcut", MAXCUT)),
        ("maxcut", MAXCUT.replace("4 3", "4 3 J"), ("maxcut", MAXCUT)),
        ("maxcut", "4 3\n0 1 5\n1 2 -1.5\n2 0 2\n", ("maxcut", MAXCUT)),
        ("maxcut", "3 2\n1 2\n2 3 # last\n", ("maxcut", "3 2\n1 2 1\n2 3 1\n")),
        ("ising", "3 3\n" + ISING, ("ising", ISING)),
        ("ising", "3 2 J\n" + ISING, ("ising", ISING)),
        ("ising", "0 1 -1\n1 2 0.5\n2 2 0.25\n", ("ising", ISING)),
        ("ising", "4 3\n" + ISING, ("ising", ISING + "4 4 0")),
    ],
)
def test_other_layouts_of_edge_lists(read, suffix, text, clean):
    assert np.array_equal(scores(read(suffix, text)), scores(read(*clean)))


@pytest.mark.parametrize(
    "states",
    [
        ("very low", "very", "very high"),
        ("x[1]", "y(2)", "z|3"),
        ("(0, 5]", "(5, 10]", "(10, inf)"),
        ("[0;5[", "[5;10[", "[10;20]"),
    ],
)
@pytest.mark.parametrize("name", ["wet grass", "a b", "dose (mg)"])
@pytest.mark.parametrize("tables_first", [False, True])
def test_bif_names_need_no_quotation_marks(read, name, states, tables_first):
    renamed = dict(zip(["b", "low", "mid", "high"], [name, *states], strict=True))
    cut = BIF.index("probability") * tables_first
    text = re.sub(r"\b(b|low|mid|high)\b", lambda word: renamed[word[0]], BIF[cut:] + BIF[:cut])
    model = read("bif", text)
    assert (model.variables, model.states(name)) == (("a", name, "c"), states)
    np.testing.assert_allclose(np.exp(scores(model)), JOINT, rtol=1e-14)


def test_threads_do_not_change_a_large_model(tmp_path):
    tables = np.random.default_rng(0).normal(size=(2, 30, 30, 5, 5))
    model = summax.Model.grid(None, *tables, kind="log", periodic=True)
    summax.write(model, tmp_path / "m.lg")
    for threads in (1, 2):
        found = [table for _, table in summax.read(tmp_path / "m.lg", threads=threads).factors()]
        assert np.array_equal(found, tables.reshape(-1, 5, 5))


WIDE = " ".join(map(str, range(40)))


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        ("uai", "", "line 1: expected MARKOV or BAYES, but found the end of the file"),
        ("uai", UAI[:-7], "line 12: expected a weight, but found the end of the file"),
        ("uai", UAI[:45], "ends too soon to hold the 17 table entries"),
        ("uai", UAI + "\n9", "line 14: expected the end of the file after the last table"),
        ("uai", UAI.replace(".6", "-.6"), "line 10: .* not negative, but found '-.6'"),
        ("uai", UAI.replace(".6", "-1e-400"), "line 10: .* not negative"),
        ("uai", UAI.replace(".6", "nan").replace("\n", "\r"), "line 10: .*'nan'"),
        ("uai", UAI.replace(".6", "inf").replace("\n", "\r\n"), "line 10: .*'inf'"),
        ("uai", UAI.replace(".6", "0,6"), "line 10: expected a weight, but found '0,6'"),
        ("uai", UAI.replace("12 ", "11 "), "line 11: .* table, which is 12, but found '11'"),
        ("uai", UAI.replace("3 0 1 2", "3 0 1 3"), "line 7: expected a variable, from 0 to 2"),
        ("uai", UAI.replace("3 0 1 2", "3 0 1 1"), "line 7: variable 1 is twice in a scope"),
        ("uai", UAI.replace("2 3 2", "2 0 2"), "line 3: .* states, from 1 to 65536"),
        ("uai", "MARKOV 1000000000000 2", "number of variables, from 0 to 268435456"),
        ("uai", "MARKOV 200000000 2", "too soon to hold the 200000000 variables"),
        ("uai", "MARKOV 1 2 500000000 1 0", "too soon to hold the 500000000 factors"),
        ("uai", f"MARKOV 40 {'65536 ' * 40} 1 40 {WIDE}", r"a table has at most 2\^30 entries"),
        ("uai", "MARKOV 2 30000 30000 1 2 0 1 900000000 1", "too soon to hold the 900000000"),
        ("uai", UAI.encode("utf-16"), "line 1: the text is not UTF-8"),
        ("uai", "\x1b[2J" + "é" * 99, r"found '\?\[2Jé+\.\.\.'"),
        ("uai.gz", gzip.compress(UAI.encode())[:-9], "cannot be decompressed"),
        ("uai", UAI.replace(" ", "\xa0"), "line 3: .*holds a no-break space"),
        ("uai.xz", UAI, "cannot be decompressed"),
        ("txt", UAI, "the name gives no format"),
        ("lg", "MARKOV 1 1 1 1 0 1 1e400", "a log within 1e290"),
        ("lg", "MARKOV 1 1 1 1 0 1 inf", "a log within 1e290"),
        ("maxcut", MAXCUT[:-6], "line 3: expected 3 edges, not 2"),
        ("maxcut", MAXCUT + "1 4 1\n", "line 5: expected the end of the file after 3 edges"),
        ("maxcut", MAXCUT.replace("1 2 5", "0 4 5"), "line 2: .*4 vertices.* from 0 to 4"),
        ("maxcut", MAXCUT.replace("1 2 5", "5 2 5"), "line 2: expected a vertex, from 0 to 4"),
        ("maxcut", MAXCUT.replace("1 2 5", "2 2 5"), "line 2: a loop .*QUBO"),
        ("maxcut", MAXCUT[:-3], "line 4: expected an edge's weight"),
        ("maxcut", MAXCUT.replace("1 2 5", "1 2"), "line 3: expected the end of the line"),
        ("maxcut", f"2 1\n1 2 {2**53 + 1}", "line 2: a double cannot hold the whole number"),
        ("lg", f"MARKOV 1 1 1 1 0 1 -{10**23}", "a double cannot hold the whole number"),
        ("uai", UAI + "0\n1 0 1", "line 14: expected the end of the file after the last table"),
        ("uai", UAI.rstrip() + " 0", "line 12: expected the end of the file after the last table"),
        ("maxcut", ISING, "line 2: expected the end of the line"),
        ("maxcut", "1000000000000 0", "number of vertices, from 0 to 268435456"),
        ("ising", MAXCUT[:-6], "declares 3 lines 'i j J', but there are 2"),
        ("ising", "1 2 1\n2 3\n", "line 2: expected an edge's weight, but found the end of"),
        ("ising", "1 2 -inf", "an edge's weight within"),
        ("ising", "# nothing\n", "expected a line 'i j J'"),
        ("bif", "", "expected a network"),
        ("bif", BIF[:-3], "line 14: expected .*the end of the file"),
        ("bif", BIF[: BIF.rindex("probability")], "variable 'c' has no probability block"),
        ("bif", BIF.replace("(no, mid) 0.8, 0.2;", ""), r"'c' has no row \('no', 'mid'\)"),
        ("bif", BIF.replace("(no, mid)", "(no, low)"), "line 13: variable 'c' has two rows"),
        ("bif", BIF.replace("(no, mid)", "(no, odd)"), "line 13: .*'b' has no state 'odd'"),
        ("bif", BIF.replace("0.3, 0.6", "0.3"), "line 7: expected a weight, but found ';'"),
        ("bif", BIF.replace("0.6", "0.5, 0.1"), "line 7: expected ';'"),
        ("bif", BIF.replace("off, on", "off, half, on"), "line 5: .*2 states but lists 3"),
        ("bif", BIF.replace("variable b", "varaible b"), "line 4: expected 'network', 'variable'"),
        ("bif", BIF + "(no, low) 0.5, 0.5;", "line 16: expected 'network', 'variable'"),
        ("bif", BIF + "Network notes\nprobabilty (a) { }", "line 17: expected 'network'"),
        ("bif", BIF + "varia", "line 16: expected 'network', 'variable'"),
        ("bif", "Only some words.", "expected a network"),
        ("bif", BIF.replace("off, on", "on, on"), "line 5: .*two states named 'on'"),
        ("bif", BIF.replace("variable b", "variable a"), "line 4: .*'a' is declared twice"),
        ("bif", BIF.replace("| a, b", "| a, d"), "line 8: variable 'd' is never declared"),
        ("bif", BIF.replace("| a, b", "| a, c"), "line 8: variable 'c' is twice"),
        ("bif", BIF.replace("( b )", "( a )"), "line 7: variable 'a' has two tables"),
        ("bif", BIF.replace("( a ) { table", "( a | c ) { default"), "has a cycle"),
        ("bif", BIF + "/* open", "line 16: a comment is never closed"),
        ("bif", BIF.replace("off", "éteint").encode("latin-1"), "line 5: the text is not UTF-8"),
    ],
    ids=lambda value: value if len(value) < 8 else "",
)
def test_malformed_files_name_the_file_line_and_cause(read, suffix, text, message):
    with pytest.raises(ValueError, match=rf"m\.{suffix}: .*{message}"):
        read(suffix, text)


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        ("uai.gz", gzip.compress(b" " * 10**6), "a quarter of the memory limit"),
        ("uai", " " * 10**6, "a quarter of the memory limit"),
        ("ising", "1 200000000 1", "does not fit in the memory limit"),
    ],
    ids=["compressed", "plain", "implied"],
)
def test_input_beyond_the_memory_limit_is_refused(read, monkeypatch, suffix, text, message):
    for part in ("files", "reading"):
        monkeypatch.setattr(f"summax._formats.{part}.default_memory_limit", lambda: 1e6)
    with pytest.raises(ValueError, match=message):
        read(suffix, text)


@pytest.mark.parametrize(
    ("text", "evidence"),
    [
        ("2 1 2 0 1", {"b": "high", "a": "yes"}),
        ("\ufeff1\r\n2 1 2 0 1\r\n", {"b": "high", "a": "yes"}),
        ("c note\n1\n1 0", {"b": "low"}),
        ("2\n0 1\n1 0", {"a": "yes", "b": "low"}),
        ("2\n0\n1\n1\n0", {"a": "yes", "b": "low"}),
        ("1 0", {}),
        ("0\n2 0", {}),
    ],
)
def test_evidence_positions_become_names(read, tmp_path, text, evidence):
    assert summax.read_evidence(saved(tmp_path, "e", text), read("bif", BIF)) == evidence


def test_a_query_keeps_its_order(read, tmp_path):
    assert summax.read_query(saved(tmp_path, "q", "# two\n2\n2\n0"), read("bif", BIF)) == ["c", "a"]


@pytest.mark.parametrize(
    ("function", "text", "message"),
    [
        ("read_evidence", "", "expected a count"),
        ("read_evidence", "2 1 0", "needs 4 numbers after it, not 2"),
        ("read_evidence", "2\n1 0 0\n1 0 1", "several samples"),
        ("read_evidence", "2\n0\n1 1 0", "line 1: .*several samples"),
        ("read_evidence", "3\n0\n1 1 0\n0\n", "line 1: .*several samples"),
        ("read_evidence", "1\n3 0", "line 2: there is no variable 3"),
        ("read_evidence", "1\n0 2", "line 2: variable 'a' has no state 2"),
        ("read_evidence", "1\n0 -1", "line 2: expected a position, but found '-1'"),
        ("read_evidence", "2 0 0 0 1", "'a' is observed in two states"),
        ("read_query", "2 0", "declares 2 variables but lists 1"),
        ("read_query", "2 0 0", "'a' is in the query twice"),
    ],
)
def test_malformed_evidence_and_queries(read, tmp_path, function, text, message):
    with pytest.raises(ValueError, match=message):
        getattr(summax, function)(saved(tmp_path, "e", text), read("bif", BIF))


def test_every_public_model_loads_with_its_evidence_and_query(data):
    paths = [path for path in data.rglob("*") if path.suffix in (".uai", ".bif", ".xz")]
    assert paths
    for path in paths:
        model = summax.read(path, threads=1)
        for beside in path.parent.glob(f"{path.stem}.*"):
            if beside.suffix == ".evid":
                assert summax.read_evidence(beside, model).keys() <= set(model.variables)
            elif beside.suffix in (".query", ".map"):
                assert set(summax.read_query(beside, model)) <= set(model.variables)
    for edge_list in ("maxcut", "ising"):
        for path in (data / edge_list).iterdir():
            assert summax.read(path, edge_list).states(0) == (0, 1)


@pytest.mark.parametrize("name", ["http://example.org/rain", "a/*b", "variable", "a {b}"])
def test_quoted_bif_names_hold_any_mark(read, name):
    text = 'variable "N" { type discrete [2] {"N", b}; }\nprobability ("N") { table .2, .8; }'
    for layout in (text, text.replace('" {', '"\n{')):
        model = read("bif", layout.replace("N", name))
        assert (model.variables, model.states(name)) == ((name,), (name, "b"))


def test_formulas_in_comments_keep_the_standard_order(read):
    scopes = "1 0   # prior of A\n1 1   # prior of B\n3 0 1 2   # P(C | A, B)"
    tables = "2\n  .3 .7\n2\n  .4 .6\n8\n  .1 .9\n  .2 .8\n  .3 .7\n  .4 .6\n"
    model = read("uai", f"BAYES\n3\n2 2 2 \n3\n{scopes}\n{tables}")
    assert model.log_score([0, 1, 0]) == pytest.approx(math.log(0.3 * 0.6 * 0.2))
    with pytest.raises(ValueError, match=r"pyAgrum.*delete these comments"):
        read("uai", f"BAYES\n3\n2 2 2 \n3\n{scopes}\n" + tables.replace("\n", " \n"))


@pytest.mark.parametrize(
    ("comments", "gap"),
    [
        (("prior", "prior", "c given a, b"), "\n"),
        (("prior", "prior", "c given a, b"), "\n\n"),
        (("f(a)", "f(b)", "f(a,b,c)"), "\n"),
    ],
)
def test_a_file_with_only_some_of_pyagrums_marks_is_not_reordered(read, comments, gap):
    scopes = "1 0   # {}\n1 1   # {}\n3 0 1 2   # {}\n".format(*comments)
    tables = "2\n  .3 .7 \n2\n  .4 .6 \n8\n  .1 .9 \n  .2 .8 \n  .3 .7 \n  .4 .6 \n"
    with pytest.raises(ValueError, match=r"pyAgrum.*delete these comments"):
        read("uai", f"BAYES\n3\n2 2 2 \n3\n{scopes}{gap}{tables}")


@pytest.mark.parametrize(
    "prose",
    ["Network", "Network notes (draft)", "Probability tables (from 1990)", 'Variable "a" is rain'],
)
@pytest.mark.parametrize("before", ["variable", "probability"])
def test_bif_prose_that_starts_with_a_keyword_hides_no_block(read, prose, before):
    model = read("bif", BIF.replace(f"\n{before}", f"\n{prose}\n{before}"))
    np.testing.assert_array_equal(scores(model), scores(read("bif", BIF)))

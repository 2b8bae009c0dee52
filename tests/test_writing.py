import numpy as np
import pytest

import summax
from brute_force import random_case
from samples import BIF, JOINT, saved, scores


def model_of(*factors, names="ab", kind="probability"):
    model = summax.Model()
    for name in names:
        model.add_variable(name, 2)
    for scope, table in factors:
        model.add_factor(list(scope), table, kind)
    return model


@pytest.mark.parametrize("name", ["m.uai", "m.lg", "m.uai.gz", "m.LG.bz2", "m.lg.xz"])
def test_written_scores_equal_brute_force(tmp_path, name):
    for seed in range(12):
        case = random_case(seed, max_variables=5)
        case.evidence = {}
        summax.write(case.model, tmp_path / name)
        np.testing.assert_allclose(scores(summax.read(tmp_path / name)), case.scores, atol=1e-13)


def test_weighted_shared_tables_are_written_out(tmp_path):
    table, weights = [[0, np.inf], [1, 0]], ([[2], [-3]], [[0.5, 0]])
    model = summax.Model.grid(None, table, table, kind="energy", weights=weights)
    summax.write(model, tmp_path / "m", format="lg")
    assert np.array_equal(scores(summax.read(tmp_path / "m", format="lg")), scores(model))


def test_lg_keeps_huge_entries_and_spells_a_forbidden_one_as_a_number(tmp_path):
    """toulbar2 takes -inf for 0."""
    entries = [-np.inf, *np.random.default_rng(0).normal(size=60) * np.logspace(15, 30, 60)]
    summax.write(summax.Model.pairwise([entries], [], np.empty(0), "log"), tmp_path / "m.lg")
    assert scores(summax.read(tmp_path / "m.lg")).tolist() == entries
    assert "\n-1e999 " in (tmp_path / "m.lg").read_text()


def test_bif_keeps_names_and_short_decimals(tmp_path):
    text = BIF.replace(" b ", " température ").replace("low", "<5").replace("mid", "5-10")
    text = text.replace("high", "table").replace("off", '"a, (b) // c"').replace("\n", "\r\n")
    summax.write(summax.read(saved(tmp_path, "in.bif", text)), tmp_path / "out.bif")
    model = summax.read(tmp_path / "out.bif")
    assert model.variables == ("a", "température", "c")
    assert model.states("température") == ("<5", "5-10", "table")
    assert model.states("c") == ("a, (b) // c", "on")
    np.testing.assert_allclose(np.exp(scores(model)), JOINT, rtol=1e-14)
    assert "table 0.1, 0.3, 0.6;" in (tmp_path / "out.bif").read_text(encoding="utf-8")


HALF, HALVES = [0.5, 0.5], [[0.5, 0.5], [0.5, 0.5]]


@pytest.mark.parametrize(
    ("suffix", "model", "message"),
    [
        ("uai", model_of(("a", [800, 0]), kind="log"), "factor 0 has a weight beyond"),
        ("uai", model_of(("a", [800, 0]), kind="energy"), "factor 0 has a weight beyond"),
        ("uai", model_of(("a", [1e-12, 0]), kind="log"), "too small to survive"),
        ("bif", model_of(("a", HALF)), "'b' is last in no factor"),
        ("bif", model_of(("a", HALF), ("ba", HALVES)), "'a' is last in two factors"),
        ("bif", model_of(("a", [1, 2]), ("b", HALF)), "'a' does not sum to 1"),
        ("bif", model_of(("ab", HALVES), ("ba", HALVES)), "its own ancestor"),
        ("bif", model_of(("", 1)), "has no variables"),
        ("bif", model_of(('"', HALF), names='"'), "cannot hold the quotation mark"),
        ("bif", model_of(([1], HALF), ("1", HALF), names=[1, "1"]), "the same name as text"),
        ("ising", model_of(), "choose one of uai, lg, bif"),
    ],
)
def test_a_refusal_leaves_the_old_file_alone(tmp_path, suffix, model, message):
    path = saved(tmp_path, f"m.{suffix}", "old")
    with pytest.raises(ValueError, match=message):
        summax.write(model, path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_replacing_keeps_a_link_and_the_permissions(tmp_path):
    target, link = saved(tmp_path, "target", "old"), tmp_path / "link.uai"
    target.chmod(0o600)
    link.symlink_to(target)
    summax.write(model_of(), link)
    assert link.is_symlink()
    assert target.read_text() == "MARKOV\n2\n2 2\n0\n"
    assert target.stat().st_mode & 0o777 == 0o600


def test_a_missing_folder_is_reported_by_the_name_given(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"m\.uai"):
        summax.write(model_of(), tmp_path / "absent" / "m.uai")

import decimal
import json
import math
import os
import pty
import signal
import subprocess
import sys

import numpy as np
import pytest

import summax
from samples import BIF, JOINT, MAXCUT, UAI, saved
from summax._cli import main

pytestmark = pytest.mark.integration

COMMAND = [sys.executable, "-m", "summax"]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds the samples, and checks its exit code."""
    for name, text in {"m.bif": BIF, "m.uai": UAI, "e": "1 2 1", "q": "2 1 0"}.items():
        saved(tmp_path, name, text)
    monkeypatch.chdir(tmp_path)

    def run_line(line, code=0):
        assert main(line.split()) == code
        return capsys.readouterr()

    return run_line


def parsed(text):
    return json.loads(text, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


def test_the_report_gives_the_proof_score_and_names(run):
    out, err = run("map m.bif --posterior")
    for part in ("proved optimal", f"log10 {math.log10(0.336):.6f}", "a=no b=high c=off", "0.336"):
        assert part in out
    assert err == ""
    assert "off=0.65 on=0.35" in run("marginals m.bif").out
    assert "3 of 3 variables" in run("optima m.bif").out
    assert "approximate" not in run("logz m.bif").out


@pytest.mark.parametrize(
    "line",
    [
        "m.bif --evidence c=on --query b,a",
        "m.bif --evidence e --query q",
        "m.bif --evidence c=on,c=on --query b --query a",
        "m.uai --evidence 2=1 --query 1,0",
    ],
)
def test_evidence_and_queries_by_name_or_file(run, tmp_path, line):
    fields = parsed(run(f"mmap {line} --json --posterior --output result").out)
    assert fields["assignment"] == [2, 0]
    assert fields["probability"] == pytest.approx(JOINT[0, 2, 1] / 0.35)
    assert (tmp_path / "result").read_text() == "MMAP\n2 1 2 0 0\n"


def test_state_names_may_hold_equals_signs_and_digits(run, tmp_path):
    saved(tmp_path, "n.bif", BIF.replace("high", ">=7").replace("yes", "0"))
    fields = parsed(run("map n.bif --json --evidence b=>=7,a=0").out)
    assert fields["assignment"] == [1, 2, 1]


@pytest.mark.parametrize(
    ("command", "task", "numbers"),
    [
        ("map", "MAP", [3, 0, 2, 1]),
        ("optima", "MAP", [3, 0, 2, 1]),
        ("logz", "PR", [math.log10(0.35)]),
        ("marginals", "MAR", [3, 2, 4 / 7, 3 / 7, 3, 26 / 350, 96 / 350, 228 / 350, 2, 0, 1]),
    ],
)
def test_result_files_and_json(run, tmp_path, command, task, numbers):
    fields = parsed(run(f"{command} m.uai --evidence e --output result --json").out)
    assert fields["status"] == "exact"
    first, body = (tmp_path / "result").read_text().splitlines()
    assert first == task
    assert [float(word) for word in body.split()] == pytest.approx(numbers)


def test_a_count_of_thousands_of_digits(run, tmp_path):
    saved(tmp_path, "free.uai", f"MARKOV 10000 {'3 ' * 10000} 0")
    assert parsed(run("optima free.uai --json").out)["count"] == str(decimal.Decimal(3**10000))
    out = run("optima free.uai").out
    assert "about 10^4771.213" in out
    assert len(out) < 1000


def test_impossible_models(run, tmp_path):
    saved(tmp_path, "zero.uai", "MARKOV 1 2 1 1 0 2 0 0")
    assert parsed(run("logz zero.uai --json").out)["value"] == "-Infinity"
    assert "-inf" in run("logz zero.uai").out
    out, err = run("map zero.uai --json", code=3)
    assert parsed(out)["status"] == "infeasible"
    assert "impossible" in err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("map absent.uai", "absent.uai: No such file"),
        ("map e", "the name gives no format"),
        ("map m.bif --format UAI", "m.bif: line 1: expected MARKOV"),
        ("map m.bif --evidence c=up", "its states are 'off', 'on'"),
        ("map m.bif --evidence absent.evid", "no such file"),
        ("map m.bif --evidence c=on,c=off", "observed in two states"),
        ("mmap m.bif --query a,z", "no variable 'z'"),
        ("map m.bif --method guess", "method is 'guess'"),
        ("map m.bif --time-limit -1", "time_limit is -1"),
        ("map m.bif --threads 99999999999", "threads is"),
        ("logz m.bif --damping 0.5", "does not take the option 'damping'"),
        ("map m.bif --output absent/result", "not a file in a folder that exists"),
        ("map m.bif --output m.bif", "would overwrite the model"),
        ("map m.bif --plot picture.doc", "png"),
    ],
)
def test_a_mistake_gives_one_line(run, line, message):
    out, err = run(line, code=2)
    assert out == ""
    assert message in err
    assert err.count("\n") == 1


def test_names_cannot_drive_the_terminal(run, tmp_path):
    saved(tmp_path, "n.bif", BIF.replace("off", '"\x1b[2J"'))
    for command in ("map", "marginals"):
        assert "\\x1b[2J" in run(f"{command} n.bif").out


def test_a_format_by_option(run, tmp_path):
    saved(tmp_path, "cut.txt", MAXCUT)
    fields = parsed(run("optima cut.txt --format maxcut --memory-limit 1.5GiB --json").out)
    assert (fields["log_score"], fields["count"]) == (7, "4")


@pytest.fixture
def hard(tmp_path):
    """A dense spin glass, which no method proves."""
    edges = np.transpose(np.triu_indices(150, 1))
    tables = np.random.default_rng(0).normal(size=(len(edges), 2, 2))
    summax.write(summax.Model.pairwise(None, edges, tables, kind="log"), tmp_path / "hard.lg")
    return tmp_path / "hard.lg"


def test_an_elimination_that_cannot_fit(run, hard):
    out, err = run("logz hard.lg --json", code=4)
    assert parsed(out)["status"] == "memory_limit"
    assert "sum_product" in err


@pytest.mark.parametrize("command", [["map"], ["optima"], ["mmap", "--query", "0,1,2"]])
def test_ctrl_c_under_a_progress_bar_prints_the_best_so_far(hard, command):
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [*COMMAND, *command, hard, "--time-limit", "1e6", "--threads", "1"],
        stdout=subprocess.PIPE,
        stderr=terminal,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(terminal)
        drawn = b""
        while (b"bound" if "mmap" in command else b"best") not in drawn:  # its score is an estimate
            drawn += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        out, _ = process.communicate()
    os.close(screen)
    assert process.returncode == 130
    assert "not proved optimal (interrupted)" in out
    assert "log score" in out


def test_a_closed_pipe_is_no_error(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    words = [*COMMAND, "map", saved(tmp_path, "m.uai", UAI)]
    process = subprocess.run(words, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (process.returncode, process.stderr) == (141, b"")


def test_a_model_from_a_pipe_and_a_result_to_standard_output(tmp_path):
    log = saved(tmp_path, "log", "earlier\n")
    words = [*COMMAND, "map", "/dev/stdin", "--format", "uai", "--output", "/dev/stdout"]
    with log.open("a") as stream:
        subprocess.run(words, input=UAI, text=True, stdout=stream, check=True)
    assert log.read_text().startswith("earlier\nMAP\n3 0 2 0\nresult")


def test_the_demo_needs_no_file(run):
    out = run("demo").out
    listing = out.partition("marked ? are:")[2].partition("The likeliest")[0].split()
    assert len(set(listing)) > 1
    assert f" {len(set(listing))} optima of energy" in out
    assert "Exact elimination agrees" in out

"""Faults that would end or hang the whole process, each tried in a process of its own."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.integration

PRELUDE = """
import os, re, sys, threading, time
import numpy as np
rng = np.random.default_rng(0)
def peak():
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def run(program):
    done = subprocess.run([sys.executable, "-c", PRELUDE + program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("progress", ["None", "lambda *_: time.sleep(0.01)"])
def test_exit_while_daemon_threads_solve(progress):
    run(f"""
import ctypes, summax
libc = ctypes.CDLL(None)
libc["__cxa_atexit"](libc.usleep, ctypes.c_void_p(300_000), None)  # after Python itself has ended
edges = np.transpose(np.triu_indices(100, 1))
hard = summax.Model.pairwise(None, edges, rng.normal(size=(len(edges), 3, 3)), "log")
def solve_for_ever(seconds):
    while True:
        summax.find_map(hard, time_limit=seconds, progress={progress})
for seconds in (0.01, 1e6):
    threading.Thread(target=solve_for_ever, args=[seconds], daemon=True).start()
time.sleep(0.2)
sys.lingering = type("Lingering", (), {{"__del__": lambda _, sleep=time.sleep: sleep(0.3)}})()
""")


def test_import_in_a_child_whose_parent_used_openmp():
    run("""
import ctypes, warnings
warnings.simplefilter("ignore")
nothing = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)
ctypes.CDLL("libgomp.so.1").GOMP_parallel(nothing, None, 2, 0)
if os.fork() == 0:
    import summax
    model = summax.Model.grid(np.ones((128, 128, 2)), np.eye(2), np.eye(2), "log")
    summax.marginals(model, method="sum_product", threads=2)
    sys.exit()
assert os.wait()[1] == 0
""")


@pytest.mark.parametrize("states", ["[0] * 3000", "np.arange(3000) % 1000"])
def test_slices_of_a_shared_table_keep_to_the_memory_limit(states):
    run(f"""
import summax
edges = [(leaf % 3000, leaf) for leaf in range(3000, 15000)]
model = summax.Model.pairwise(None, edges, rng.random((1000, 1000)), "log")
before = peak()
try:
    summax.find_map(model, evidence=dict(enumerate({states})), memory_limit=4e6)
except summax.LimitReached as limit:
    assert limit.status == "memory_limit"
assert peak() - before < 2e7
""")

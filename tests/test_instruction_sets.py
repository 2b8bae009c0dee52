import os
import shutil
import subprocess
import sys
from pathlib import Path

import summax
from summax import _core


def test_an_install_with_one_engine(tmp_path):
    own = _core.INSTRUCTION_SET
    other = "_avx2.*" if own == "portable" else "_portable.*"
    shutil.copytree(
        Path(summax.__file__).parent, tmp_path / "summax", ignore=shutil.ignore_patterns(other)
    )

    def load(choice):
        script = "from summax import _core; print(_core.INSTRUCTION_SET)"
        environment = os.environ | {"SUMMAX_ISA": choice}
        command = [sys.executable, "-c", script]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
        )

    assert load("").stdout.strip() == own
    assert "this processor runs" in load("sse").stderr
    if own == "avx2":
        assert "SUMMAX_INSTRUCTION_SETS=all" in load("portable").stderr

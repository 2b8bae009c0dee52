"""Runs the examples in the README and the manual, a page at a time in an empty folder."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.integration

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    text = page.read_text(encoding="utf-8")
    return re.findall(r"^```(python|console)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def program(page):
    lines = ["import subprocess"]
    for language, text in blocks(page):
        if language == "python":
            lines.append(text)
            continue
        for command in re.findall(r"^\$ (summax .*)", text, re.MULTILINE):
            words = [sys.executable, "-m", *shlex.split(command)]
            lines.append(f"subprocess.run({words!r}, check=True)")
    return "\n".join(lines)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path):
    run = subprocess.run(
        [sys.executable, "-c", program(page)], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []

"""The command's options."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path

import summax

from .._formats.reading import PARSERS

# Each command's function in the package, and its line of help.
QUESTIONS = {
    "map": ("find_map", "one most probable assignment"),
    "optima": ("all_optima", "every most probable assignment, proved and counted"),
    "mmap": ("marginal_map", "maximise over the query and sum over the rest"),
    "marginals": ("marginals", "each variable's distribution"),
    "logz": ("log_partition", "the log of the partition function"),
}


def size(text: str) -> float:
    """Bytes from the likes of 500M, 2GB and 1.5GiB, all in powers of 1024."""
    match = re.fullmatch(r"([\d.]+(?:e\+?\d+)?) *(?:([kmgt])i?)?b?", text.strip().lower())
    if match is None:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 500M or 2G")
    return float(match[1]) * float(1024 ** " kmgt".index(match[2] or " "))


def setting(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        return name.strip(), float(value)
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not NAME=NUMBER, as in annealing=0"
        ) from None


# The options that go to the question under their own names.
KEYWORDS: dict[str, tuple[Callable[[str], object], str, str]] = {
    "method": (str, "M", "a named algorithm in place of auto"),
    "time_limit": (float, "S", "seconds for solving"),
    "memory_limit": (size, "SIZE", "such as 500M or 2G (default: half of the memory)"),
    "threads": (int, "N", "default: all cores"),
    "seed": (int, "N", "default: 0"),
    "tie_tolerance": (float, "X", "the score difference that counts as rounding"),
    "max_iterations": (int, "N", "for message passing"),
    "tolerance": (float, "X", "for message passing; 0 runs every iteration"),
    "damping": (float, "X", "for message passing, from 0 and below 1"),
    "restarts": (int, "N", "for message passing"),
}


def _add_options(command: str, own: argparse.ArgumentParser) -> None:
    add = own.add_argument
    add("model", type=Path, metavar="MODEL", help="a model file, plain or .gz, .bz2 or .xz")
    add("--format", type=str.lower, choices=PARSERS, help="default: the file's extension")
    add("--evidence", action="append", metavar="FILE", help="a file, or as in smoke=yes,xray=no")
    if command in ("mmap", "marginals"):
        text = "a file, or as in lung,tub"
        add("--query", action="append", metavar="FILE", required=command == "mmap", help=text)
    for name, (convert, placeholder, text) in KEYWORDS.items():
        if name != "tie_tolerance" or command == "optima":
            add(f"--{name.replace('_', '-')}", type=convert, metavar=placeholder, help=text)
    if command == "mmap":
        add("--local-search", action="store_true", help="polish a named method's answer")
    if command in ("map", "mmap"):
        add("--posterior", action="store_true", help="also compute the answer's probability")
    text = "change a tuning parameter; `summax parameters` lists them"
    add("--set", type=setting, action="append", default=[], metavar="NAME=VALUE", help=text)
    add("--verbose", action="store_true", help="also show each stage's work and gains")
    add("--json", action="store_true", help="print one JSON object with the whole answer")
    add("--output", type=Path, metavar="FILE", help="write the UAI competition's result format")
    add("--plot", type=Path, metavar="FILE", help="draw the answer, as PNG, SVG or PDF")
    add("--no-progress", action="store_true", help="draw no progress bar on a terminal")


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="summax", description=summax.__doc__)
    top.add_argument("--version", action="version", version=f"summax {summax.__version__}")
    top.set_defaults(query=None, local_search=False, posterior=False, tie_tolerance=None)
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for command, (_, text) in QUESTIONS.items():
        _add_options(command, commands.add_parser(command, help=text, description=text))
    commands.add_parser("demo", help="solve two built-in problems")
    commands.add_parser("parameters", help="list the tuning parameters")
    return top

"""Evidence and query files, whose positions become a model's names."""

from pathlib import Path

from .._model import Model
from .._types import Name
from .files import FilePath, naming, read_text

_MAX_DIGITS = 18


class _Numbers:
    """The whole numbers of a file, each with its line."""

    def __init__(self, path: Path) -> None:
        self.values: list[int] = []
        self.lines: list[int] = []
        for line, text in enumerate(read_text(path).splitlines(), 1):
            words = [] if text.lstrip().startswith(("c", "C")) else text.partition("#")[0].split()
            for word in words:
                if not word.isdecimal() or len(word) > _MAX_DIGITS:
                    raise ValueError(f"line {line}: expected a position, but found {word[:40]!r}")
                self.values.append(int(word))
                self.lines.append(line)
        if not self.values:
            raise ValueError("line 1: expected a count, but found the end of the file")

    def refusal(self, place: int, cause: str) -> ValueError:
        return ValueError(f"line {self.lines[place]}: {cause}")

    def variable(self, place: int, model: Model) -> int:
        position, count = self.values[place], model._graph.variable_count
        if position >= count:
            raise self.refusal(place, f"there is no variable {position} among the model's {count}")
        return position


def _has_several_samples(numbers: _Numbers) -> bool:
    """True if the numbers are a count of samples and then those samples, each starting a line."""
    values, lines = numbers.values, numbers.lines
    if not 2 <= values[0] < len(values) or len(set(lines)) == len(lines):
        return False
    place = 1
    for _ in range(values[0]):
        if place >= len(values) or lines[place] == lines[place - 1]:
            return False
        place += 1 + 2 * values[place]
    return place == len(values)


def _first_pair(numbers: _Numbers) -> int:
    """Where the pairs start. The two layouts differ in the parity of their length."""
    values = numbers.values
    if values[0] == 0:
        return len(values)
    if _has_several_samples(numbers):
        raise numbers.refusal(
            0, f"a file of several samples must be split, and this has {values[0]}"
        )
    if len(values) == 1 + 2 * values[0]:
        return 1
    if values[0] == 1 and len(values) > 1 and len(values) == 2 + 2 * values[1]:
        return 2
    raise numbers.refusal(
        -1,
        f"a count of {values[0]} needs {2 * values[0]} numbers after it, not {len(values) - 1} "
        "(a file of several samples must be split)",
    )


def read_evidence(path: FilePath, model: Model) -> dict[Name, Name]:
    """Reads a count and then variable and state pairs, with or without a leading sample count."""
    file, snapshot = Path(path), model._snapshot()
    evidence: dict[Name, Name] = {}
    with naming(file):
        numbers = _Numbers(file)
        for place in range(_first_pair(numbers), len(numbers.values), 2):
            variable, state = numbers.variable(place, model), numbers.values[place + 1]
            name, states = snapshot.names.variable(variable), snapshot.states(variable)
            if state >= len(states):
                cause = f"variable {name!r} has no state {state} among its {len(states)}"
                raise numbers.refusal(place + 1, cause)
            if evidence.setdefault(name, states[state]) != states[state]:
                raise numbers.refusal(place, f"variable {name!r} is observed in two states")
    return evidence


def read_query(path: FilePath, model: Model) -> list[Name]:
    """Reads a count and then variables, and keeps their order."""
    file = Path(path)
    query: dict[Name, None] = {}
    with naming(file):
        numbers = _Numbers(file)
        count, listed = numbers.values[0], len(numbers.values) - 1
        if count != listed:
            raise numbers.refusal(-1, f"the query declares {count} variables but lists {listed}")
        for place in range(1, 1 + count):
            name = model._names.variable(numbers.variable(place, model))
            if name in query:
                raise numbers.refusal(place, f"variable {name!r} is in the query twice")
            query[name] = None
    return list(query)

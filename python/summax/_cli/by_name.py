"""Evidence and queries as the command line gives them: by names, or in a file."""

from collections.abc import Callable, Iterable
from pathlib import Path

import summax

from .._types import Name


def _spellings(text: str) -> list[Name]:
    """The names that `text` may stand for. Files without names number their variables."""
    bare = text.strip()
    return [text, bare, int(bare)] if bare.isdecimal() else [text, bare]


def _variable(model: summax.Model, text: str) -> Name:
    for name in _spellings(text):
        if model._names.find(name) is not None:
            return name
    raise ValueError(f"the model has no variable {text!r}")


def _observation(model: summax.Model, text: str) -> tuple[Name, Name]:
    # Names hold "=" too, as in CO2Report=>=7.5.
    cuts = [place for place, letter in enumerate(text) if letter == "="]
    if not cuts:
        raise ValueError(f"{text!r} is not of the form variable=state")
    cut = next((place for place in cuts if model._names.find(text[:place]) is not None), cuts[0])
    variable, state = _variable(model, text[:cut]), text[cut + 1 :]
    states = model.states(variable)
    for name in _spellings(state):
        if name in states:
            return variable, name
    listed = ", ".join(map(repr, states[:20])) + (", ..." if len(states) > 20 else "")
    raise ValueError(f"variable {variable!r} has no state {state!r}; its states are {listed}")


def _items[Item](
    text: str, by_name: Callable[[str], Item], from_file: Callable[[str], Iterable[Item]]
) -> list[Item]:
    """Tries `text` as one item, as a list with commas, and then as a file's name."""
    for parts in ([text], text.split(",")):
        try:
            return [by_name(part) for part in parts]
        except ValueError as error:
            cause = error
    try:
        exists = bool(text) and Path(text).exists()
    except OSError:  # too long for a file's name
        exists = False
    if not exists:
        raise ValueError(f"{cause} (and there is no such file)")
    return list(from_file(text))


def evidence_from(texts: Iterable[str], model: summax.Model) -> dict[Name, Name]:
    evidence: dict[Name, Name] = {}
    for text in texts:
        for variable, state in _items(
            text,
            lambda part: _observation(model, part),
            lambda path: summax.read_evidence(path, model).items(),
        ):
            if evidence.setdefault(variable, state) != state:
                raise ValueError(f"variable {variable!r} is observed in two states")
    return evidence


def query_from(texts: Iterable[str], model: summax.Model) -> list[Name]:
    return [
        variable
        for text in texts
        for variable in _items(
            text, lambda part: _variable(model, part), lambda path: summax.read_query(path, model)
        )
    ]

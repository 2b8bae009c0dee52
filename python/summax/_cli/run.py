"""Answers one question from the command line."""

import argparse
import enum
import io
import sys
from typing import Any

import summax

from .arguments import KEYWORDS, QUESTIONS
from .by_name import evidence_from, query_from
from .fields import Fields, answer_fields, failure_fields, posterior_fields, to_json
from .report import printable, report


class Exit(enum.IntEnum):
    ANSWERED = 0
    BAD_INPUT = 2  # as argparse
    INFEASIBLE = 3
    LIMIT = 4
    INTERRUPTED = 130  # as a shell reports the two signals
    BROKEN_PIPE = 141


def complain(message: str) -> None:
    print(f"summax: {printable(message)}", file=sys.stderr)


def _check_destinations(arguments: argparse.Namespace) -> None:
    """Finds now the mistakes that would otherwise waste a long run."""
    for path in filter(None, (arguments.output, arguments.plot)):
        if path.is_dir() or not path.parent.is_dir():
            raise ValueError(f"{path}: not a file in a folder that exists")
        if path.resolve() == arguments.model.resolve():
            raise ValueError(f"{path}: that would overwrite the model")
    if arguments.command == "marginals" and arguments.query and arguments.output:
        raise ValueError("--output writes every variable's marginal, so leave out --query")
    if arguments.plot:
        from .._plots.summary import image_format

        image_format(arguments.plot)


def _keywords(arguments: argparse.Namespace, model: summax.Model) -> dict[str, Any]:
    given = vars(arguments)
    keywords = {name: given[name] for name in KEYWORDS if given[name] is not None}
    keywords["evidence"] = evidence_from(arguments.evidence or [], model)
    keywords["parameters"] = dict(arguments.set)
    keywords["progress"] = sys.stderr.isatty() and not arguments.no_progress
    if arguments.query:
        name = "query" if arguments.command == "mmap" else "variables"
        keywords[name] = query_from(arguments.query, model)
    if arguments.local_search:
        keywords["local_search"] = True
    return keywords


def _solve(arguments: argparse.Namespace, model: summax.Model) -> tuple[Any, Exit]:
    """The answer, or the exception that stands in its place."""
    question = getattr(summax, QUESTIONS[arguments.command][0])
    keywords = _keywords(arguments, model)
    try:
        return question(model, **keywords), Exit.ANSWERED
    except summax.Infeasible as failure:
        return failure, Exit.INFEASIBLE
    except summax.LimitReached as failure:
        return failure, Exit.LIMIT
    except KeyboardInterrupt as interruption:
        if "best" not in vars(interruption):
            raise
        return vars(interruption)["best"], Exit.INTERRUPTED


def _print(fields: Fields, as_json: bool, model: summax.Model) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    print(to_json(fields) if as_json else report(fields, model))


def run(arguments: argparse.Namespace) -> Exit:
    _check_destinations(arguments)
    model = summax.read(arguments.model, arguments.format, threads=arguments.threads)
    outcome, code = _solve(arguments, model)
    answered = isinstance(outcome, summax.Answer)
    if answered:
        fields = answer_fields(arguments.command, outcome, whole=arguments.json)
    else:
        fields = failure_fields(outcome)
    if arguments.verbose:
        fields["statistics"] = outcome.statistics
    if code == Exit.INTERRUPTED and fields["status"] != "exact":
        fields["status"] = "interrupted"
        if not answered:
            fields["error"] = "interrupted before the answer was complete"
    if arguments.posterior and code == Exit.ANSWERED:
        try:
            fields |= posterior_fields(arguments.command, outcome)
        except (summax.LimitReached, KeyboardInterrupt) as failure:
            complain(f"no posterior: {str(failure) or 'interrupted'}")
            code = Exit.LIMIT if isinstance(failure, Exception) else Exit.INTERRUPTED
    if not answered:
        complain(fields["error"])
    try:
        if answered and arguments.output:
            summax.write_result(outcome, arguments.output, model)
        if answered and arguments.plot:
            from .. import plot

            plot.save(outcome, arguments.plot, model)
    finally:  # neither a full disk nor a closed pipe loses the other copy of the answer
        if answered or arguments.json or "log_score" in fields:
            _print(fields, arguments.json, model)
        elif arguments.verbose:
            print(outcome.statistics)
    return code

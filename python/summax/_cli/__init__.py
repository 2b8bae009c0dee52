"""The `summax` command."""

import os
import sys
from collections.abc import Sequence

from .._errors import LimitReached
from .arguments import parser
from .report import parameter_table
from .run import Exit, complain, run


def main(words: Sequence[str] | None = None) -> int:
    """Runs the command and returns its exit code. A user's mistake gives one line of message."""
    arguments = parser().parse_args(words)
    try:
        if arguments.command == "demo":
            from .demo import demo

            demo()
            code = Exit.ANSWERED
        elif arguments.command == "parameters":
            print(parameter_table())
            code = Exit.ANSWERED
        else:
            code = run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would otherwise complain as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Exit.BROKEN_PIPE
    except KeyboardInterrupt:
        complain("interrupted before there was an answer")
        return Exit.INTERRUPTED
    except (MemoryError, LimitReached) as limit:
        complain(str(limit) if isinstance(limit, LimitReached) else "the machine ran out of memory")
        return Exit.LIMIT
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return Exit.BAD_INPUT
    except (ValueError, ImportError) as error:
        complain(str(error))
        return Exit.BAD_INPUT
    return code

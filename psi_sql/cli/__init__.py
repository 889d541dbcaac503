"""The `psi-sql` command. Results go to stdout, and everything else to stderr."""

import atexit
import gc
import os
import sys
import warnings
from collections.abc import Sequence

import typer

from psi_sql.cli.commands import app
from psi_sql.cli.messages import say
from psi_sql.errors import PsiError, PsiWarning


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit code: 0 done, 1 failed, 2 wrong usage, 3 an alert."""
    if arguments is None:  # The process is ours, and brief. Collecting often would only slow imports and large results.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)  # A last collection, of every imported module, would take 0.15 s.
    with warnings.catch_warnings():
        warnings.simplefilter("always", PsiWarning)
        warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
        try:
            return int(app(arguments, prog_name="psi-sql", standalone_mode=False) or 0)
        except PsiError as error:
            say(f"Error: {error}")
            return error.exit_code
        except typer.TyperException as error:
            say(f"Error: {error.format_message()} See psi-sql --help.")
            return 2
        except (KeyboardInterrupt, typer.Abort):
            say("Interrupted.")
            return 130
        except MemoryError:
            say("Error: Out of memory. Use fewer features, segments or periods.")
            return 1
        except BrokenPipeError:  # The reader, such as `head`, has seen enough.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0

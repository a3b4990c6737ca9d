"""The entry point: it sets up the process, runs one command, and prints its error."""

import gc
import io
import os
import sys
from collections.abc import Callable

from xiaoman.errors import UserError
from xiaoman_memory.errors import StorageError


def main() -> None:
    for stream in (sys.stdin, sys.stdout, sys.stderr):  # Windows pipes default to a code page
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # or it searches every package
    gc.disable()  # what is imported stays for good, so looking for garbage in it is wasted time
    run = _import_command()
    gc.freeze()
    gc.set_threshold(20_000)  # the default would also slow down each later import
    gc.enable()
    try:
        run()
    except (UserError, StorageError) as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")


def _import_command() -> Callable[[], object]:
    # There is little to parse, so the parser stays out of memory.
    if sys.argv[1:] in (["serve"], ["serve", "--detached"]):
        from xiaoman.cli.serve import run_service

        return lambda: run_service(is_detached="--detached" in sys.argv)
    from xiaoman.cli.commands import app

    return app

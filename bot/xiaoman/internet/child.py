"""The child's side of `apart`. It imports little, so that a child starts fast."""

import contextlib
import json
import pickle
import sys
from collections.abc import Callable

LARGEST_HEAP = 2**30
CPU_SECONDS = 60  # for a child whose parent was killed


def serve(function: Callable[..., object]) -> None:
    """Answer each request until there are no more. A `ValueError` is told as a failure."""
    answers, sys.stdout = sys.stdout, sys.stderr  # a library may print
    while True:
        try:
            arguments = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        try:
            answer = {"value": function(*arguments)}
        except ValueError as error:
            answer = {"failure": str(error)}
        print(json.dumps(answer), file=answers, flush=True)


def serve_within_limits(function: Callable[..., object]) -> None:
    if sys.platform != "win32":
        import resource

        limits = {resource.RLIMIT_DATA: LARGEST_HEAP, resource.RLIMIT_CPU: CPU_SECONDS}
        for kind, most in limits.items():
            with contextlib.suppress(ValueError):  # a lower limit is in force, or macOS has none
                resource.setrlimit(kind, (most, most))
    serve(function)

"""Running a module as a child process, which can be killed and takes its memory with it.

The module ends with a call of `child.serve`. It inherits no secret.
"""

import asyncio
import contextlib
import json
import os
import pickle
import re
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from typing import Any, Self

from xiaoman_harness.tools import ToolFailure, ToolUncertain

SECONDS = 25
LARGEST_ANSWER = 64 * 2**20
INHERITED = re.compile(
    r"PATH|PATHEXT|HOME|USER|LANG|LANGUAGE|LC_\w+|TZ|TMP|TEMP|TMPDIR|PYTHON(PATH|HOME|USERBASE)"
    r"|LD_LIBRARY_PATH|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|XDG_\w+|PULSE_SERVER"
    r"|PLAYWRIGHT_\w+_PATH|SYSTEMROOT|SYSTEMDRIVE|WINDIR|USERPROFILE|(LOCAL)?APPDATA"
)


def environment() -> dict[str, str]:
    """What a program needs to find its files, the screen and the speakers."""
    return {name: value for name, value in os.environ.items() if INHERITED.fullmatch(name)}


class Child:
    def __init__(self, process: Process) -> None:
        assert process.stdin
        assert process.stdout
        self._process, self._requests, self._answers = process, process.stdin, process.stdout

    @classmethod
    async def start(cls, module: str, *arguments: str) -> Self:
        command = [sys.executable, "-P", "-m", module, *arguments]  # -P: nothing from the cwd
        env = environment() | {"OPENBLAS_NUM_THREADS": "1"}
        return cls(
            await asyncio.create_subprocess_exec(
                *command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=env, limit=LARGEST_ANSWER
            )
        )

    async def call(self, *arguments: object) -> Any:
        """After anything but an answer or a `ToolFailure`, the child is of no more use."""
        self._requests.write(pickle.dumps(arguments))
        try:
            answer = json.loads(await self._answers.readline())  # not pickle: it read outside data
        except ValueError:
            raise ToolUncertain("its process ended without an answer") from None
        if "failure" in answer:
            raise ToolFailure(answer["failure"])
        return answer["value"]

    async def end(self, grace: float = 0) -> None:
        self._requests.close()
        try:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._process.wait(), grace)
        finally:
            with contextlib.suppress(ProcessLookupError):
                self._process.kill()
        await self._process.wait()


async def apart(module: str, *arguments: object, seconds: float = SECONDS) -> Any:
    """One call of a parser that bad input could make hang or swell."""
    child = await Child.start(module)
    try:
        return await asyncio.wait_for(child.call(*arguments), seconds)
    except TimeoutError:
        raise ToolFailure(f"working this out took more than {seconds:g} s") from None
    except ToolUncertain:
        raise ToolFailure("this is malformed, or too large to work out") from None
    finally:
        await child.end()

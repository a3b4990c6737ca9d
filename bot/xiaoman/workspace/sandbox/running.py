"""Runs a program under `supervisor.py`, within limits of time and output."""

import asyncio
import contextlib
import re
import sys
from asyncio.subprocess import PIPE, STDOUT
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from xiaoman.home.text_files import decode_output

SUPERVISOR = Path(__file__).with_name("supervisor.py")
KEPT_BYTES = 30_000  # of the start, and again of the end
MOST_MEGABYTES = 50
SECONDS_TO_END = 5
BLOCKED = ("read-only file system", "resource busy", "cross-device", "not permitted")
COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
IN_CHARACTERS = bytes(range(0x30, 0x100))  # no other byte is part of a longer character


@dataclass
class OutputBuffer:
    """Keeps the start and the end of a program's output."""

    head: bytearray = field(default_factory=bytearray)
    tail: bytearray = field(default_factory=bytearray)
    size: int = 0

    def add(self, data: bytes) -> None:
        room = KEPT_BYTES - len(self.head)
        self.head += data[:room]
        self.tail += data[room:]
        del self.tail[:-KEPT_BYTES]
        self.size += len(data)

    @property
    def text(self) -> str:
        if self.size <= 2 * KEPT_BYTES:
            return readable(self.head + self.tail)
        head = self.head.rstrip(IN_CHARACTERS) or self.head
        tail = self.tail.lstrip(IN_CHARACTERS) or self.tail
        gap = f"[{self.size - len(head) - len(tail):,} bytes left out]"
        return f"{readable(head)}\n{gap}\n{readable(tail)}"

    def take(self) -> str:
        """The text since the last call."""
        text, self.head, self.tail, self.size = self.text, bytearray(), bytearray(), 0
        return text


@dataclass(frozen=True)
class CommandResult:
    """The output and exit code of a command that has ended."""

    output: str
    code: int | None
    stopped: str = ""
    """The limit that ended it, if one did."""
    note: str = ""

    @property
    def ending(self) -> str:
        return f"Stopped after {self.stopped}" if self.stopped else f"Exit code {self.code}"

    @property
    def was_blocked(self) -> bool:
        """Whether the output suggests that the sandbox refused a write."""
        return any(sign in self.output.lower() for sign in BLOCKED)

    @property
    def report(self) -> str:
        return "\n".join(filter(None, [f"[{self.ending}]", self.note, self.output])).rstrip()


async def run(
    program: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    seconds: float,
    output: OutputBuffer | None = None,
) -> CommandResult:
    """When this returns or is cancelled, every process that it started has ended."""
    supervisor = await asyncio.create_subprocess_exec(
        *(sys.executable, "-I", "-S", str(SUPERVISOR), *program),
        stdin=PIPE,
        stdout=PIPE,
        stderr=STDOUT,
        cwd=folder,
        env=environment,
        start_new_session=True,  # Ctrl-C in the terminal must not end the supervisor first
    )
    assert supervisor.stdin
    assert supervisor.stdout
    output, stopped = output or OutputBuffer(), ""
    try:
        async with asyncio.timeout(seconds):
            while data := await supervisor.stdout.read(2**16):
                output.add(data)
                if output.size > MOST_MEGABYTES * 2**20:
                    stopped = f"{MOST_MEGABYTES} MB of output"
                    break
    except TimeoutError:
        stopped = f"{seconds:g} s"
    finally:
        supervisor.stdin.close()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(supervisor.communicate(), SECONDS_TO_END)
    return CommandResult(output.text, supervisor.returncode, stopped)


def readable(data: bytes | bytearray) -> str:
    """Decodes line by line, since one command may print both UTF-8 and GBK."""
    return COLOURS.sub("", "\n".join(map(decode_output, data.replace(b"\r\n", b"\n").split(b"\n"))))

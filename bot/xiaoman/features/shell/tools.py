"""The tools `run_command` and `command_output`."""

import asyncio
import re
from dataclasses import field, replace
from typing import Annotated

from pydantic import Field

from xiaoman.component import component
from xiaoman.features.shell import packages, python
from xiaoman.features.shell.background import BackgroundCommands
from xiaoman.features.shell.python import OwnPython
from xiaoman.i18n import Language, say
from xiaoman.i18n.markup import name_list
from xiaoman.workspace.files.change_tracker import ChangeTracker
from xiaoman.workspace.files.protection import Protection
from xiaoman.workspace.files.workspace import ATTACHMENT
from xiaoman.workspace.sandbox.shell import Shell, read_only_hint
from xiaoman_harness.policy import Intent, Risk
from xiaoman_harness.tools import Effect, Tool, ToolFailure, tool

MOST_SECONDS = 1800
LONGEST_COMMAND = 30_000
LEFT_RUNNING = re.compile(r"(?<![&\\])&\s*(disown\s*|echo [^\n;&|]*)?$")
TIMEOUT = MOST_SECONDS + python.SECONDS + 120
Packages = Annotated[tuple[str, ...], Field(max_length=20)]


@component
class ShellTools:
    """What the shell's tools work with in one turn."""

    shell: Shell
    language: Language
    tracker: ChangeTracker | None = None
    """Code mode has its own, and a command that the owner runs on the page needs none."""
    background: BackgroundCommands | None = None
    python: OwnPython | None = None
    """Not in Code mode, where `python` is the project's."""
    planned: dict[str, Protection] = field(default_factory=dict)
    """By command. A call runs right after it is judged, so one listing serves both."""


def tools_for(tools: ShellTools) -> list[Tool]:
    lines = [
        run_command.spec.description,
        f"{ATTACHMENT}NAME is {tools.shell.workspace.attachments}/NAME.",
    ]
    if tools.python and tools.python.usual:
        names = ", ".join(map(packages.name_of, tools.python.usual))
        lines.append(f"`python` has {names}; `install` adds others first.")
    spec = replace(run_command.spec, description=" ".join(lines))
    return [run_command._replace(spec=spec).bind(tools), command_output.bind(tools)]


async def _runs(
    tools: ShellTools,
    command: str,
    seconds: int,
    network: bool,
    unlock: tuple[str, ...] = (),
    background: bool = False,
    install: Packages = (),
) -> Intent:
    if not command.strip() or "\0" in command or len(command) > LONGEST_COMMAND:
        raise ToolFailure(f"a command has 1 to {LONGEST_COMMAND:,} characters, and no NUL")
    if tools.background and LEFT_RUNNING.search(command):
        raise ToolFailure("that would end at once; leave out the last & and set `background`")
    shell, language = tools.shell, tools.language
    folder = await asyncio.to_thread(shell.workspace.resolve, ".")
    warnings = [say(language, "files.command_network")] * network
    if not await shell.has_sandbox():
        warnings = [say(language, "files.command_unconfined")]
    if tools.tracker and not background:
        protection = tools.planned[command] = await tools.tracker.plan(await shell.unlocked(unlock))
        warnings.append(protection.warning(language))
    notes = [say(language, "shell.background")] * background
    if tools.python:
        packages.check(command, install)
        if new := await asyncio.to_thread(tools.python.unapproved, install):
            warnings.append(say(language, "shell.installs", names=name_list(new)))
        elif await asyncio.to_thread(_missing, tools, command, install):
            notes.append(say(language, "shell.makes_python"))
    elif install:
        raise ToolFailure("`install` is for Work mode; here, use the project's own environment")
    shown = "\n".join([*(f"# {note}" for note in notes), f"{folder}$ {command}"])
    return Intent(Risk.COMMAND, command, shown, " ".join(filter(None, warnings)))


@tool(effect=Effect.ONCE, family="shell", intent=_runs, foreign=True, timeout=TIMEOUT)
async def run_command(
    tools: ShellTools,
    command: str,
    seconds: Annotated[int, Field(ge=1, le=MOST_SECONDS)] = 120,
    network: bool = False,
    unlock: tuple[str, ...] = (),
    background: bool = False,
    install: Packages = (),
) -> str:
    """Run a shell command in the workspace, for 120 seconds unless told. Other folders are out of
    reach, .git is read-only, secret files look empty. `background` keeps a server running until the
    task ends; it cannot edit files. Set `network` only if needed, and `unlock` only when told."""
    shell, note = await _with_python(tools, command, install)
    if background and tools.background:
        return await tools.background.start(shell, command, network) + note
    if not (tracker := tools.tracker):
        return (await shell.run(command, seconds, network, adapt=shell.for_the_model)).report
    protection, lock = tools.planned.pop(command), tracker.lock
    has_waited = lock.locked() or shell.python != tools.shell.python
    async with lock:
        if has_waited:  # the folder may have changed since it was listed
            protection = await tracker.plan(await shell.unlocked(unlock))
        async with tracker.tracking(protection):
            read_only = protection.read_only
            result = await shell.run(command, seconds, network, read_only, shell.for_the_model)
        await tracker.record()
    note = note or (packages.hint(result.output) if tools.python else "")
    return result.report + read_only_hint(protection, result) + note


async def _reads(tools: ShellTools, **_: object) -> Intent:
    return Intent(Risk.READ)


@tool(effect=Effect.IDEMPOTENT, family="shell", intent=_reads, foreign=True, timeout=330)
async def command_output(
    tools: ShellTools, id: int, wait: Annotated[int, Field(ge=0, le=300)] = 0, stop: bool = False
) -> str:
    """A background command's new output, after `wait` seconds."""
    assert tools.background
    return await tools.background.read(id, wait, stop)


def _missing(tools: ShellTools, command: str, install: Packages) -> list[str]:
    if not (own := tools.python) or not (absent := own.missing([*own.usual, *install])):
        return []
    needed = {*install, *packages.used_by(command, tools.shell.workspace, own.usual)}
    return [each for each in absent if each in needed]


async def _with_python(tools: ShellTools, command: str, install: Packages) -> tuple[Shell, str]:
    """Installs what is missing. If only a guess called for that, a failure is only a note."""
    if not (own := tools.python):
        return tools.shell, ""
    note = ""
    if await asyncio.to_thread(_missing, tools, command, install):
        try:
            await own.add(install)
        except ToolFailure as error:
            if install:
                raise
            note = f"\n[It ran without your Python, since {error}]"
    return replace(tools.shell, python=await asyncio.to_thread(own.current)), note

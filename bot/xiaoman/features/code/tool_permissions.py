"""Refuses the tool calls that the folder's trust, the contract or the breaker do not allow."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any

from xiaoman.features.code.task import CodeTask
from xiaoman.features.code.turn import CodeTurn
from xiaoman.workspace.files.protection import Protection
from xiaoman.workspace.permissions.decision import CHANGES_SOMETHING
from xiaoman.workspace.sandbox.running import CommandResult
from xiaoman.workspace.sandbox.shell import read_only_hint
from xiaoman_harness.messages import well_formed
from xiaoman_harness.policy import Intent, Risk
from xiaoman_harness.tools import Effect, Tool, ToolFailure

EDITORS = ("write_file", "edit_file")
NO_CONTRACT = "there is no open contract; call open_contract before you change anything"
OUT_OF_SCOPE = "outside the contract; if the task needs that, call open_contract again"
READ_ONLY = "[The folder was read-only, since no contract is open.]"
USE_PUBLISH = "[No command can write .git. For a new branch or a commit, call publish.]"


def restrict(turn: CodeTurn, tool: Tool) -> Tool:
    """Wraps a tool, so that Code mode checks each call and journals what it changes."""

    async def intent(*subject: object, **arguments: Any) -> Intent:
        assumed = Intent(Risk.READ if tool.effect is Effect.READ else Risk.OUTWARD)
        found = await tool.intent(*subject, **arguments) if tool.intent else assumed
        return await _check_call(turn, tool, found, arguments.get("unlock", ()))

    if not tool.family:
        return tool
    # The journal has what an interrupted call changed, so the model may repeat it.
    if tool.spec.name in (*EDITORS, "run_command"):
        function = partial(_edit if tool.spec.name in EDITORS else _run, turn, tool)
        return tool._replace(intent=intent, function=function, effect=Effect.IDEMPOTENT)
    return tool._replace(intent=intent)


async def require_open_task(turn: CodeTurn) -> CodeTask:
    if task := await CodeTask.current(turn):
        await turn.require_trust()
        return task
    raise ToolFailure(NO_CONTRACT)


async def _check_call(
    turn: CodeTurn, tool: Tool, intent: Intent, unlock: Collection[str]
) -> Intent:
    """Raises `ToolFailure` to refuse. What the contract covers needs no further approval."""
    if intent.risk in CHANGES_SOMETHING and turn.means == "audit":
        raise ToolFailure(turn.say("audit"))
    if tool.family in ("code", "shell"):
        await turn.require_trust()
    if tool.spec.name in EDITORS:
        await turn.require_closed_breaker()
        task = await require_open_task(turn)
        if not task.record.contract.permits(intent.target):
            await task.log(f"refused, out of scope: {intent.target}")
            raise ToolFailure(f"{intent.target} is {OUT_OF_SCOPE}")
        return replace(intent, routine=True)
    if tool.spec.name == "run_command":
        if open_task := await CodeTask.current(turn):
            protection = await _protection(open_task, unlock)
            warning = f"{intent.warning} {protection.warning(turn.language)}".strip()
            is_routine = intent.target in open_task.record.contract.acceptance
            return replace(intent, routine=is_routine, warning=warning)
        if not await turn.shell.has_sandbox():  # nothing could keep it from writing
            raise ToolFailure(NO_CONTRACT)
    return intent


async def _edit(turn: CodeTurn, tool: Tool, **arguments: Any) -> str:
    result = await tool.function(**arguments)
    await (await require_open_task(turn)).log()
    return result


async def _protection(task: CodeTask, unlock: Collection[str]) -> Protection:
    shell = task.turn.shell
    return await task.tracker.plan(
        "command", await shell.has_sandbox(), await shell.unlocked(unlock)
    )


async def _run(
    turn: CodeTurn,
    tool: Tool,
    command: str,
    seconds: int,
    network: bool,
    unlock: Collection[str],
    background: bool,
    **_: object,
) -> str:
    if background:  # it cannot edit files, so there is nothing to journal
        return await tool.function(command, network=network, background=True)
    run = partial(turn.shell.run, command, seconds, network, adapt=turn.shell.for_the_model)
    if task := await CodeTask.current(turn):
        ran, notes = await run_tracked(task, command, run, unlock)
    else:
        ran = await run(["."])
        notes = f"\n{READ_ONLY}"
    is_git_write = ran.was_blocked and ran.code != 0 and ".git/" in ran.output
    return ran.report + (f"\n{USE_PUBLISH}" if is_git_write else notes)


async def run_tracked(
    task: CodeTask,
    command: str,
    run: Callable[[Collection[str]], Awaitable[CommandResult]],
    unlock: Collection[str] = (),
) -> tuple[CommandResult, str]:
    """`run` takes the read-only paths. Also returns a note on those limits for the model."""
    await task.tracker.recover()
    protection = await _protection(task, unlock)
    if unlock:  # the owner has been asked, and the checks may need the same
        exposed = map(well_formed, protection.exposed)
        task.record.unlocked = sorted({*task.record.unlocked, *exposed})
    await task.log(f"running {command}")
    async with task.tracker.tracking("command", protection) as strays:
        ran = await run(protection.read_only)
    await task.log(f"ran {command}: {ran.ending}")
    note = f"\n[What is read-only is {OUT_OF_SCOPE}.]" * ran.was_blocked
    if strays:
        note = f"\n[Reverted: {', '.join(strays[:20])}. That is {OUT_OF_SCOPE}.]"
    return ran, note + read_only_hint(protection, ran)

"""The tools that open, check and apply a task. They have no family, so no subagent gets them."""

import asyncio
from functools import partial
from typing import Annotated

from pydantic import Field

from xiaoman.features.code import project_commands, prompt, tool_permissions
from xiaoman.features.code.project import TRUSTED
from xiaoman.features.code.proposal import propose
from xiaoman.features.code.record import TaskRecord
from xiaoman.features.code.reporting import for_the_model, patch_text
from xiaoman.features.code.simple_requests import SimpleRequest
from xiaoman.features.code.task import CodeTask
from xiaoman.features.code.turn import CodeTurn
from xiaoman.i18n import say
from xiaoman.i18n.markup import code_block
from xiaoman.workspace.files.editor import Editor
from xiaoman_harness.policy import Intent, Risk
from xiaoman_harness.run import Run
from xiaoman_harness.tools import Effect, Tool, ToolFailure, tool

SECONDS = 24 * 3600  # each command has its own limit, and so has the run
NO_DEPENDENCIES = "There is no node_modules, and checks have no network: install first if needed."
Texts = Annotated[tuple[Annotated[str, Field(max_length=2000)], ...], Field(max_length=100)]


def tools_for(turn: CodeTurn) -> list[Tool]:
    """They stay unbound, so that the loop gives them its run."""
    return [_open_contract_tool(turn), _check_work_tool(turn), _apply_change_tool(turn)]


def _open_contract_tool(turn: CodeTurn) -> Tool:
    async def opens(
        run: Run, goal: str, allowed: Texts, acceptance: Texts, excluded: Texts
    ) -> Intent:
        return await (await propose(turn, goal, allowed, excluded, acceptance)).intent()

    @tool(effect=Effect.IDEMPOTENT, intent=opens, retells=True, timeout=SECONDS)
    async def open_contract(
        run: Run, goal: str, allowed: Texts, acceptance: Texts = (), excluded: Texts = ()
    ) -> str:
        """Call before the first edit, or again to widen the task. allowed and excluded: files,
        folders or globs. acceptance: the narrowest shell commands that prove the goal; by default,
        all of the project's tests."""
        proposal = await propose(turn, goal, allowed, excluded, acceptance)
        if not await turn.project.is_trusted():
            await turn.project.store_value(TRUSTED, "yes")
            run.setup = await prompt.with_instructions(turn, run.setup)
        for holder in proposal.expired:
            await CodeTask(turn, holder).abandon_and_notify()
        if task := await CodeTask.current(turn):
            task.record.contract, task.record.route = proposal.contract, proposal.route
            await task.log(f"amended: {proposal.contract}")
            plan = ""
        else:
            dry = any(m.options.diff for m in (turn.asker, *turn.messages))
            record = TaskRecord(
                folder=turn.project.folder,
                asker=turn.asker.id,
                contract=proposal.contract,
                route=proposal.route,
                dry=dry,
                is_test_run=turn.simple_request == SimpleRequest("test"),
            )
            plan = await (task := CodeTask(turn, record)).begin(run)
        if turn.simple_request and not task.record.rounds:
            await _run_simple_request(turn.simple_request, task, run)
        if await asyncio.to_thread(project_commands.lacks_dependencies, turn.project.workspace):
            plan = f"{NO_DEPENDENCIES}\n{plan}"
        commands = "; ".join(proposal.contract.acceptance) or "none"
        return f"The contract is open. Acceptance: {commands}. Make the change now.\n{plan}".strip()

    return open_contract


def _check_work_tool(turn: CodeTurn) -> Tool:
    async def checks(run: Run) -> Intent:
        contract = (await tool_permissions.require_open_task(turn)).record.contract
        if await turn.shell.has_sandbox():
            return Intent(Risk.NONE)  # the owner has approved these commands with the contract
        commands = "\n".join(filter(None, [contract.tests, *contract.acceptance]))
        return Intent(
            Risk.COMMAND, commands, warning=say(turn.language, "files.command_unconfined")
        )

    @tool(effect=Effect.IDEMPOTENT, intent=checks, foreign=True, timeout=SECONDS)
    async def check_work(run: Run) -> str:
        """Have the finished work checked. This ends the task if it passes."""
        task = await tool_permissions.require_open_task(turn)
        if repair := await task.check(run):
            raise ToolFailure(f"The task is not done. {repair}")
        return for_the_model(task.record)

    return check_work


def _apply_change_tool(turn: CodeTurn) -> Tool:
    async def held() -> CodeTask:
        task = await CodeTask.latest(turn)
        if not (task and task.record.held):
            raise ToolFailure("no change is held for approval")
        return task

    async def applies(run: Run) -> Intent:
        record = (await held()).record
        diff = await patch_text(turn, record)
        return Intent(Risk.WRITE, shown=diff, warning=turn.say("warn_apply"))

    @tool(effect=Effect.IDEMPOTENT, intent=applies)
    async def apply_change(run: Run) -> str:
        """Ask the user to accept a change that is held."""
        await (task := await held()).apply()
        return for_the_model(task.record)

    return apply_change


async def _run_simple_request(request: SimpleRequest, task: CodeTask, run: Run) -> None:
    """Does the work without a model."""
    turn, command = task.turn, task.record.contract.job
    try:
        if request.kind == "rename":
            await _rename(request, task)
        elif command:
            ran, _ = await tool_permissions.run_tracked(
                task, command, partial(turn.run_approved, run, command)
            )
            if ran.code != 0 and not task.record.contract.acceptance:
                raise ToolFailure(f"{command}\n{ran.report[-1000:]}")
    except ToolFailure as error:
        task.record.flags.append(code_block(str(error)))
        await task.end("failed", "job_failed")


async def _rename(request: SimpleRequest, task: CodeTask) -> None:
    turn = task.turn
    project = turn.project
    editor = Editor(project.workspace, project.database, project.clock, str(turn.asker.id))
    edits = await project.insight.rename(request.old, request.new, request.path, request.line)
    for name in edits:
        turn.ruling_on("edit_file", "files", Intent(Risk.WRITE, name))
    files = [await editor.open(name) for name in edits]
    for file, data in zip(files, edits.values(), strict=True):
        await editor.save(file, data)
    await task.log(f"renamed {request.old} to {request.new}")

"""Completes the model's contract, picks its route, and words it for the owner's approval."""

import asyncio
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from xiaoman.features.code import breaker, file_kinds, path_locks, project_commands, routes
from xiaoman.features.code.contract import EVERYTHING, Contract, parse_contract
from xiaoman.features.code.record import TaskRecord
from xiaoman.features.code.reporting import route_line
from xiaoman.features.code.routes import Route
from xiaoman.features.code.task import CodeTask
from xiaoman.features.code.turn import CodeTurn
from xiaoman.i18n import say
from xiaoman_harness.policy import Intent, Risk
from xiaoman_harness.tools import ToolFailure

# For each kind of simple request: the project's command that does it, and the one that checks it.
DONE_BY = {"format": "format", "lint": "fix"}
CHECKED_BY = {"lint": "lint", "test": "test"}


@dataclass(frozen=True)
class Proposal:
    """A contract that is ready for the owner to approve."""

    turn: CodeTurn
    contract: Contract
    route: Route
    expired: Sequence[TaskRecord]
    """Other tasks whose lock on these paths has expired."""

    async def intent(self) -> Intent:
        turn, contract = self.turn, self.contract
        commands = list(filter(None, [contract.job, contract.tests, *contract.acceptance]))
        rulings = [
            turn.ruling_on("run_command", "shell", Intent(Risk.COMMAND, c)) for c in commands
        ]
        warnings = {
            turn.say("warn_trust"): not await turn.project.is_trusted(),
            turn.say("warn_sensitive"): self.route.name == "sensitive",
            turn.say("warn_rule"): any(r.reason == "rule" and r.verdict == "ask" for r in rulings),
            say(turn.language, "files.command_unconfined"): not await turn.shell.has_sandbox(),
            (exposed := await self._exposed()): bool(exposed),
        }
        warning = " ".join(text for text, holds in warnings.items() if holds)
        return Intent(Risk.COMMAND, contract.goal, self._shown(), warning)

    async def _exposed(self) -> str:
        """Warns of files that the checks could change for good. With a sandbox there are few."""
        turn, contract = self.turn, self.contract
        if not (contract.job or contract.tests or contract.acceptance):
            return ""
        record = TaskRecord(
            folder=turn.project.folder, asker=0, contract=contract, route=self.route
        )
        can_restrict = await turn.shell.has_sandbox() and not turn.simple_request
        protection = await CodeTask(turn, record).tracker.plan("check", can_restrict)
        return protection.warning(turn.language)

    def _shown(self) -> str:
        turn, contract = self.turn, self.contract
        allowed = ", ".join(contract.allowed) or turn.say("nothing")
        terms = {
            "folder": [turn.project.folder],
            "goal": [contract.goal],
            "allowed": [turn.say("everything") if EVERYTHING in contract.allowed else allowed],
            "excluded": [", ".join(contract.excluded)],
            "job": [contract.job],
            "tests": [contract.tests] * (contract.tests not in contract.acceptance),
            "acceptance": list(contract.acceptance),
        }
        lines = [
            turn.say(f"term_{term}", text=text) for term in terms for text in terms[term] if text
        ]
        return "\n".join([*lines, route_line(turn, self.route)])


async def propose(
    turn: CodeTurn,
    goal: str,
    allowed: Sequence[str],
    excluded: Sequence[str],
    commands: Sequence[str],
) -> Proposal:
    project = turn.project
    if not shutil.which("git"):
        raise ToolFailure(turn.say("no_git"))
    contract = parse_contract(project.workspace.real_root, goal, allowed, excluded, commands)
    if contract.allowed:
        await turn.require_closed_breaker()
    await asyncio.to_thread(project.workspace.resolve, ".")
    files = (await asyncio.to_thread(project.scanner.take)).files
    earlier = await CodeTask.current(turn)
    contract = await _completed(turn, contract, files, earlier.record.contract if earlier else None)

    route = Route()
    if earlier:
        contract, route = _keeping_failed(contract, earlier.record), earlier.record.route
    if not turn.simple_request:
        in_scope = list(filter(contract.permits, files))
        # A wide scope says how large a task may grow, not that it touches each sensitive path.
        named = routes.in_paths(list(map(str, contract.stems)))
        size = [s for s in routes.in_paths(in_scope) if routes.SIGNALS[s] != "sensitive"]
        route = route.adding(*routes.in_request(turn.request), *named, *size)

    paths = [Path(project.folder, stem) for stem in contract.stems]
    live = await project.database.read(path_locks.live_tasks, turn.space)
    expired = [r for r in live if r.asker != turn.asker.id and path_locks.overlaps(r, paths)]
    for holder in expired:
        path_locks.refuse_if_held(holder, turn.now)
    return Proposal(turn, contract, route, expired)


async def _completed(
    turn: CodeTurn, contract: Contract, files: Sequence[str], earlier: Contract | None
) -> Contract:
    """Adds the project's own commands, where the model has named none or there is no model."""
    commands = await turn.project.commands()
    tests = commands.get("test", "") if contract.allowed else ""
    own = tuple(commands[kind] for kind in ("build", "test", "lint") if kind in commands)
    if earlier and earlier.allowed:  # the task may have edited the files that these are found in
        tests, own = earlier.tests, earlier.own_checks
    contract = replace(contract, tests=tests, own_checks=own)
    if request := turn.simple_request:
        work, check = DONE_BY.get(request.kind, ""), CHECKED_BY.get(request.kind, "")
        if missing := next((kind for kind in (work, check) if kind and kind not in commands), None):
            raise ToolFailure(turn.say("no_command", job=missing))
        checks = (commands[check],) if check else ()
        return replace(contract, job=commands.get(work, ""), acceptance=checks)
    has_tests = any(map(file_kinds.TEST.search, files))
    if project_commands.is_assumed(commands.get("test", "")) and not has_tests:
        del commands["test"]
    usual = tuple(commands[kind] for kind in ("build", "test") if kind in commands)
    # Without tests, the build is the project's only check, so it always runs.
    always = usual if contract.allowed and "test" not in commands else ()
    acceptance = dict.fromkeys([*always, *(contract.acceptance or usual)])
    return replace(contract, acceptance=tuple(acceptance))


def _keeping_failed(contract: Contract, record: TaskRecord) -> Contract:
    """A new contract cannot drop an acceptance command that has failed."""
    failed = {results[-1].command for results in breaker.failed(record.rounds)}
    kept = [command for command in record.contract.acceptance if command in failed]
    return replace(contract, acceptance=tuple(dict.fromkeys([*kept, *contract.acceptance])))

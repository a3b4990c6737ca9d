"""The life of a Code task, from its contract to its verdict.

    begin -> (edits) -> check -> end: verified, unverified, or failed and rolled back
                ^          |
                +- repair -+

The model edits, and says when it is done. Everything else is decided here, from recorded results.
"""

import asyncio
from dataclasses import replace
from pathlib import Path
from typing import Self

from xiaoman.component import component
from xiaoman.features.code import breaker, patches, path_locks, reviewers, routes
from xiaoman.features.code.changes import TaskChanges
from xiaoman.features.code.checks import evidence, original_tests
from xiaoman.features.code.checks.failures import has_new_failures
from xiaoman.features.code.checks.runner import CheckRunner
from xiaoman.features.code.contract_tracker import ContractTracker
from xiaoman.features.code.project import BREAKER
from xiaoman.features.code.record import State, TaskRecord
from xiaoman.features.code.reporting import report
from xiaoman.features.code.turn import CodeTurn
from xiaoman.workspace.files import reverting
from xiaoman.workspace.files.workspace import Workspace
from xiaoman_harness.run import Run
from xiaoman_harness.tools import ToolFailure
from xiaoman_memory import file_changes
from xiaoman_memory.database import Connection


@component
class CodeTask:
    """Begins, checks and ends one task."""

    turn: CodeTurn
    record: TaskRecord

    @classmethod
    async def latest(cls, turn: CodeTurn) -> Self | None:
        return cls(turn, found[-1]) if (found := await turn.records()) else None

    @classmethod
    async def current(cls, turn: CodeTurn) -> Self | None:
        task = await cls.latest(turn)
        return task if task and task.record.is_open else None

    @property
    def changes(self) -> TaskChanges:
        return TaskChanges(self.turn.project, self.record)

    @property
    def tracker(self) -> ContractTracker:
        return ContractTracker(self.changes)

    async def begin(self, run: Run) -> str:
        """The owner has approved the contract. Returns a plan, where the route asks for one."""
        record, snapshot = self.record, await self.changes.snapshot()
        await self.log(f"began on tree {snapshot.tree}: {record.contract}, {record.route}")
        await evidence.record_baseline(CheckRunner(self.turn, run, self.changes, snapshot))
        await self.log()
        return await reviewers.plan(self.turn, run, record) if record.route.plans else ""

    async def log(self, *lines: str) -> None:
        """Adds lines to the task's log, and renews its path lock."""
        self.record.lease_until = self.turn.now + path_locks.SECONDS
        await self.changes.log(*lines)

    async def check(self, run: Run) -> str:
        """Returns what to repair, or nothing once the task has ended."""
        await self._clean_up_interrupted()
        record, found = self.record, await self.changes.differences()
        diff = patches.readable(await asyncio.to_thread(patches.patch_of, found))
        if not self.turn.simple_request:
            record.route = record.route.adding(*routes.in_change(found, diff, record.contract))
        advice = await evidence.run_checks(self.turn, run, self.changes, found, diff)
        await self.log()

        last = record.results[-1] if record.results else None
        if last and last.outcome == "failed":
            return await self._repair_or_give_up(f"`{last.command}` failed:\n{last.excerpt}")
        if last and last.outcome == "unavailable" and has_new_failures(last, record.failing_before):
            problem = f"`{last.command}` could not run. Mend that if you can:\n{last.excerpt}"
            return await self._repair_once_or_end("machine", problem)
        by_command = [name for name, writer in record.unpatched.items() if writer == "command"]
        has_changed = found or any(map(record.contract.permits, by_command))
        if record.contract.allowed and not (has_changed or self.turn.simple_request):
            idle = "No file has changed. Make the change, or say why none is needed."
            return await self._repair_once_or_end("idle", idle)
        if advice and (repair := await self._repair_once("diagnostics", advice)):
            return repair
        if objection := await self._review(run, diff):
            return objection

        if record.doubt:
            return await self.end("unverified", record.doubt)
        return await (self.end("verified") if record.tree else self.end("unverified", "unsteady"))

    async def _review(self, run: Run, diff: str) -> str:
        for reviewer in routes.REVIEWERS[self.record.route.name] if diff else ():
            objection = await reviewers.review(self.turn, run, self.record, reviewer, diff)
            await self.log(f"{reviewer}: {objection or 'no objection'}")
            if objection and (repair := await self._repair_once(reviewer, objection)):
                return repair
        return ""

    async def _repair_or_give_up(self, failure: str) -> str:
        record, turn = self.record, self.turn
        if not record.contract.allowed or turn.means == "base":
            return await self.end("failed", "checks_failed")
        if reason := breaker.trips(record.rounds):
            await turn.project.store_value(BREAKER, reason)
            return await self.end("failed", reason)
        if len(breaker.failed(record.rounds)) > turn.project.settings.code.repairs:
            return await self.end("failed", "out_of_repairs")
        return failure

    async def _repair_once_or_end(self, reason: str, advice: str) -> str:
        return await self._repair_once(reason, advice) or await self.end("unverified", reason)

    async def _repair_once(self, source: str, advice: str) -> str:
        """Advice is no failed check, so each source gets one repair. After that it is a warning."""
        if source in self.record.sent_back_by or self.turn.simple_request:
            return ""
        self.record.sent_back_by.append(source)
        await self.log(f"sent back by: {source}")
        return advice

    async def end(self, verdict: State, reason: str = "") -> str:
        """Returns an empty text, which for `check` means that nothing is left to repair."""
        record = self.record
        await self._clean_up_interrupted()
        await self.changes.save_patch()
        record.verdict, record.reason = verdict, reason
        is_sensitive = record.route.name == "sensitive" and bool(record.changed)
        record.held = (
            is_sensitive and verdict != "failed" and reason != "stopped" and not record.dry
        )
        await self.log(f"verdict: {verdict} {reason}".strip())  # `recover` goes on from here
        await self._finish()
        return ""

    async def apply(self) -> None:
        """The owner has approved the held change."""
        record = self.record
        record.state = "open"
        try:
            protection = await self.tracker.plan("command", can_restrict=True)
            async with self.tracker.tracking("command", protection):
                await asyncio.to_thread(patches.apply, self.changes.patch, Path(record.folder))
            record.held, record.left = False, []
        except ToolFailure:
            await self.tracker.recover()
            record.held, record.verdict, record.reason = False, "failed", "does_not_apply"
        await self._finish()

    async def abandon(self, is_stopped: bool = False) -> str:
        """Ends a task whose run is over, and returns the report. Its edits stay."""
        turn, record = self.turn, self.record
        if record.folder != turn.project.folder:
            workspace = Workspace(Path(record.folder), turn.project.settings.home)
            turn = replace(turn, project=replace(turn.project, workspace=workspace))
        await (task := CodeTask(turn, record)).recover()
        if record.is_open:
            await task.end("unverified", "stopped" if is_stopped else "abandoned")
        has_changes = record.changed or record.strays or record.unpatched
        return await report(turn, record) if has_changes else ""

    async def abandon_and_notify(self) -> None:
        """Abandons it during another request, and tells the owner."""
        if text := await self.abandon():
            title = self.turn.say("earlier_task", goal=self.record.contract.goal)
            self.turn.replies.notice(self.turn.messages, f"{title}\n{text}")

    async def is_waiting(self) -> bool:
        """Whether one of its calls waits for approval. Other messages then do not end it."""
        live = await self.turn.project.database.read(path_locks.live_tasks, self.turn.space)
        return any(record.id == self.record.id for record in live)

    async def recover(self) -> None:
        """Finishes the step that a crash interrupted."""
        await self._clean_up_interrupted()
        await (self.log() if self.record.verdict == "open" else self._finish())

    async def _clean_up_interrupted(self) -> None:
        """Cleans up after a command or a check that was interrupted."""
        await self.tracker.recover()
        await original_tests.restore_edits(self.changes)

    async def _finish(self) -> None:
        record, changes = self.record, self.changes
        if record.verdict == "failed" or record.dry or record.held:
            outcomes = await changes.roll_back()
            await changes.log(f"rolled back: {outcomes}")
            left = {k: names for k, names in outcomes.items() if k not in reverting.DONE}
            record.left = [name for names in left.values() for name in names]
            record.flags += [reverting.report(left, self.turn.language)] * bool(left)
        kept = await changes.journalled()
        record.state, record.ended_in = record.verdict, self.turn.messages[0].id

        def store(db: Connection) -> None:
            file_changes.hand_over(db, kept, record.journal_name)  # for /undo, as one task
            record.save(db)

        await self.turn.project.database.write(store)
        await self.tracker.files.drop_copies()

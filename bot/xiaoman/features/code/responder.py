import json
from dataclasses import dataclass, replace
from typing import Literal

from xiaoman.features.code import breaker, path_locks
from xiaoman.features.code.contract import EVERYTHING
from xiaoman.features.code.git.publish_requests import asked_for
from xiaoman.features.code.reporting import for_the_model
from xiaoman.features.code.simple_requests import SimpleRequest
from xiaoman.features.code.task import CodeTask
from xiaoman.features.code.turn import CodeTurn
from xiaoman_harness.loop import ask_model
from xiaoman_harness.messages import AssistantMessage, Outcome, ToolCall, ToolResult, new_id
from xiaoman_harness.models.fallback import FallbackChain
from xiaoman_harness.models.model import Reply, Usage
from xiaoman_harness.run import Run
from xiaoman_harness.tool_call import AWAITING
from xiaoman_memory.sessions import OWNER


@dataclass
class Responder:
    """Makes each reply of a run: by code where it can, else by the cheapest suitable model."""

    turn: CodeTurn
    ended_by: Literal["model", "verdict", "refusal"] = "model"
    """What wrote the run's last text. Code's text is reworded for the owner afterwards."""
    _has_recovered: bool = False

    async def next(self, run: Run) -> Reply:
        if not self._has_recovered:
            self._has_recovered = True
            await self._recover()
        task = await CodeTask.latest(self.turn)
        if own := self._reply_by_code(run, task):
            return Reply(own, Usage(0, 0, 0))
        reply = await self._ask(run, task)
        if reply.message.calls or not (task and task.record.is_open) or await task.is_waiting():
            return reply
        # The model says that it is done. That only starts the checks.
        task.record.claim = reply.message.text
        await task.log()
        message = replace(reply.message, calls=_call("check_work").calls)
        return reply._replace(message=message, cut=False)

    def _reply_by_code(self, run: Run, task: CodeTask | None) -> AssistantMessage | None:
        turn, messages = self.turn, run.messages[run.turn_start :]
        last = next((m for m in reversed(messages) if isinstance(m, ToolResult)), None)
        has_model = turn.means != "base"
        was_steered = len(turn.messages) > 1 and not isinstance(messages[-1], ToolResult)
        if task and not task.record.is_open and last and not (was_steered and has_model):
            if task.record.held and last.name == "check_work":
                return _call("apply_change")
            if has_model and task.record.state != "failed" and asked_for(turn.request):
                return None  # the model goes on, to commit or push
            self.ended_by = "verdict"
            return AssistantMessage(for_the_model(task.record))
        if turn.simple_request and (step := self._simple_request_step(task, last)):
            return step
        return None if has_model else self._refuse(turn.say("needs_a_model"))

    def _simple_request_step(
        self, task: CodeTask | None, last: ToolResult | None
    ) -> AssistantMessage | None:
        turn = self.turn
        if turn.means == "audit":
            return self._refuse(turn.say("audit"))
        if last and last.outcome is Outcome.NOT_EXECUTED and not (task and task.record.rounds):
            return self._refuse(turn.say("not_approved") if last.text == AWAITING else last.text)
        if last is None or (last.name == "open_contract" and last.outcome is Outcome.UNKNOWN):
            allowed = [] if turn.simple_request == SimpleRequest("test") else [EVERYTHING]
            return _call("open_contract", goal=turn.text, allowed=allowed)
        if task is None or (last.name == "open_contract" and last.outcome is Outcome.FAILURE):
            return self._refuse(last.text)
        return None if task.record.rounds else _call("check_work")

    def _refuse(self, why: str) -> AssistantMessage:
        self.ended_by = "refusal"
        return AssistantMessage(why)

    async def _ask(self, run: Run, task: CodeTask | None) -> Reply:
        """In `hybrid`, the owner's local model, if any, gets the first try at a fast task."""
        turn, usual = self.turn, run.setup.model
        record = task.record if task and task.record.is_open else None
        is_easy = record and record.route.name == "fast" and not breaker.failed(record.rounds)
        if is_easy and turn.means == "hybrid" and "local" in turn.project.settings.roles:
            local = turn.roles.model("local", OWNER)
            if run.request().tokens < local.context_tokens / 2:
                chain = FallbackChain([local, usual], clock=turn.project.clock)
                run.setup = replace(run.setup, model=chain)
        try:
            return await ask_model(run)
        finally:
            run.setup = replace(run.setup, model=usual)

    async def _recover(self) -> None:
        turn = self.turn
        if task := await CodeTask.current(turn):
            await task.recover()
        for record in await turn.project.database.read(path_locks.abandoned_tasks, turn.space):
            if (record.asker, record.folder) != (turn.asker.id, turn.project.folder):
                await CodeTask(turn, record).abandon_and_notify()


def _call(name: str, **arguments: object) -> AssistantMessage:
    call = ToolCall(f"call_{new_id()}", name, json.dumps(arguments, ensure_ascii=False))
    return AssistantMessage("", (call,))

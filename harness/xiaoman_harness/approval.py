"""Asking the policy about a call, and parking the call until the owner approves it."""

import hashlib
import re
from dataclasses import replace
from typing import Literal

from xiaoman_harness.messages import (
    AssistantMessage,
    Json,
    ToolCall,
    ToolResult,
    UserMessage,
    new_id,
)
from xiaoman_harness.policy import Action, Intent, Risk
from xiaoman_harness.run import Run
from xiaoman_harness.state import Approval, Question
from xiaoman_harness.tools import Effect, Tool

Consent = Literal["once", "task", "deny"]


async def action_of(run: Run, tool: Tool, call: ToolCall, arguments: Json) -> Action:
    if tool.intent:
        intent = await tool.intent(**arguments)
    elif not tool.family:
        intent = Intent(Risk.NONE)
    else:  # it does not say what it would do, so assume the worst that its effect allows
        intent = Intent(Risk.READ if tool.effect is Effect.READ else Risk.OUTWARD)
    state = run.state
    return Action(
        call,
        tool.family,
        intent,
        approved=state.approved == f"{call.id} {_fingerprint(call, intent)}",
        granted=call.name in state.granted,
        exposed=state.exposed,
        quoted=intent.risk is Risk.FETCH and _is_quoted(run, intent.target),
    )


def park(run: Run, action: Action, reason: str) -> None:
    call, intent = action.call, action.intent
    approval = Approval(new_id()[:4], call, intent, _fingerprint(call, intent), reason)
    run.state.pending, run.state.question = approval, Question(approval=approval)


def consent(run: Run, answer: Consent) -> None:
    """Take the owner's answer. The approved call is made again by code, not by the model."""
    approval, run.state.pending = run.state.pending, None
    if approval is None or answer == "deny":
        return
    call = replace(approval.call, id=f"call_{new_id()}")
    run.state.approved = f"{call.id} {approval.fingerprint}"
    if answer == "task":
        run.state.granted += (call.name,)
    run.add(AssistantMessage("", (call,)))


def approved_call(run: Run) -> ToolCall | None:
    """A call that the owner has approved and that has not begun."""
    last = run.messages[-1] if run.messages else None
    for call in last.calls if isinstance(last, AssistantMessage) else ():
        if run.state.approved.startswith(f"{call.id} ") and run.state.running != call.id:
            return call
    return None


def _fingerprint(call: ToolCall, intent: Intent) -> str:
    return hashlib.sha256(ascii((call.name, call.arguments, intent)).encode()).hexdigest()


def _is_quoted(run: Run, target: str) -> bool:
    """An address that was copied whole from someone else carries nothing of the model's."""
    if "://" not in target:
        return False
    whole = re.compile(re.escape(target) + r"(?![\w/%=&-])", re.ASCII)
    return any(
        whole.search(message.text)
        for message in run.messages
        if isinstance(message, UserMessage) or (isinstance(message, ToolResult) and message.foreign)
    )

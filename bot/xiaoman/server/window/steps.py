"""Tool calls, as `step` frames of the timeline."""

from xiaoman_harness.messages import Json, ToolCall
from xiaoman_harness.models.calls import json_object
from xiaoman_harness.tool_call import AWAITING, BEHIND
from xiaoman_memory import timeline
from xiaoman_memory.database import Connection
from xiaoman_memory.timeline import StoredReply

LONGEST_TARGET = 200
TARGETS = ("command", "path", "url", "query", "pattern", "text")


def steps_of(db: Connection, reply: StoredReply) -> list[Json]:
    return [
        {
            "type": "step",
            "id": f"step-{reply.id}-{number}",
            "tool": step.call.name,
            "target": _target(step.call),
            "outcome": "asked" if step.result in (AWAITING, BEHIND) else step.outcome,
            "at": reply.at,
        }
        for number, step in enumerate(timeline.steps(db, reply.id))
    ]


def _target(call: ToolCall) -> str:
    arguments = json_object(call.arguments) or {}
    values = (*map(arguments.get, TARGETS), *arguments.values())
    text = next((each for each in values if isinstance(each, str)), "")
    return " ".join(text[:LONGEST_TARGET].split())

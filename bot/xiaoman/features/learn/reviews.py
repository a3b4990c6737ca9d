"""Turns a due exercise into a check-in, and finds the exercise that awaits an answer."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, time, timedelta
from typing import get_args

from xiaoman.i18n import Language, say
from xiaoman.messaging.signals import Signal, SignalKind
from xiaoman.settings.sections.permissions import PermissionSettings
from xiaoman_harness.messages import AssistantMessage, Message, Outcome, ToolResult, UserMessage
from xiaoman_memory import check_ins, exercises
from xiaoman_memory.database import Connection

REST = timedelta(days=3)  # before a question that got no answer is asked again
OPEN_FOR_MESSAGES = 3  # "one moment" or a wish for a hint may come before the answer
ASKED = re.compile(r"📖 .* \((ex-[a-z0-9-]+)\)\n")


def due_question(
    permissions: PermissionSettings, db: Connection, now: datetime, last_wrote: datetime
) -> Iterator[Signal]:
    """The longest overdue. Once one is left unanswered, no other follows that day."""
    could_be_marked = not permissions.read_only and "vault" not in permissions.off
    if not could_be_marked or not (due := exercises.due(db, now.timestamp())):
        return
    midnight = datetime.combine(now.date(), time(), now.tzinfo)
    asked = {
        each.key.split(":")[1]: each.sent_at
        for each in check_ins.last(db, REST.total_seconds(), now.timestamp())
        if each.kind == SignalKind.REVIEW and each.sent_at
    }
    unanswered = {
        each.exercise.id: at
        for each in due
        if (at := asked.get(each.exercise.id, 0)) > (each.last_at or 0)
    }
    if any(at >= midnight.timestamp() for at in unanswered.values()):
        return
    if exercise := next((x.exercise for x in due if x.exercise.id not in unanswered), None):
        topic = exercise.topic.rpartition("/")[2]
        blanks = {"topic": topic, "id": exercise.id, "question": exercise.question}
        words = {each: say(each, "learn.review", **blanks) for each in get_args(Language)}
        key = f"review:{exercise.id}:{now:%Y-%m-%d}"
        yield Signal(SignalKind.REVIEW, key, topic, midnight + timedelta(days=1), words=words)


def open_question(history: Sequence[Message]) -> str | None:
    """The exercise that she has just asked, until it is marked or the talk has moved on."""
    since = 0
    for message in reversed(history):
        since += isinstance(message, UserMessage)
        if since >= OPEN_FOR_MESSAGES or _is_mark(message):
            break
        if isinstance(message, AssistantMessage) and (asked := ASKED.match(message.text)):
            return asked[1]
    return None


def _is_mark(message: Message) -> bool:
    return (
        isinstance(message, ToolResult)
        and message.name == "mark_answer"
        and message.outcome is Outcome.SUCCESS
    )

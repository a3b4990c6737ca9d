"""Remembers a task that waits for the owner's answer, and joins that answer to it."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from xiaoman_harness.approval import Consent
from xiaoman_harness.state import Approval, Question, State
from xiaoman_memory import inbox, jobs, lines, sessions, spaces, timeline, values
from xiaoman_memory.database import Connection
from xiaoman_memory.inbox import ApprovalAnswer, InboxMessage, ParkedTask, TurnOptions
from xiaoman_memory.sessions import OWNER

ASKED, APPROVAL, ANSWERED = "question", "approval", "answered approval"
MOST_IN_A_BURST = 20


@dataclass(frozen=True)
class Parked:
    """The terms of a task that has asked something, and when it asked."""

    asker: int
    mode: str
    workspace: str
    asked_after: int = 0
    """The newest inbox row."""
    tools: Sequence[str] | None = None
    last_line: int | None = None
    """The conversation's newest row."""


def park(
    db: Connection, space: str, question: Question, asker: InboxMessage, mode: str, workspace: Path
) -> None:
    newest, last_line = inbox.newest_id(db), lines.last(db, OWNER)
    task = Parked(asker.id, mode, str(workspace), newest, asker.tools, last_line)
    for name in (ASKED, APPROVAL) if question.approval else (ASKED,):
        values.put(db, _scope(space), name, json.dumps(asdict(task)))


def parked(db: Connection, space: str, name: str = ASKED) -> Parked | None:
    stored = values.get(db, _scope(space), name)
    return Parked(**json.loads(stored)) if stored else None


def take_up(db: Connection, message: InboxMessage, consent: Consent | None = None) -> InboxMessage:
    """Make a message part of its space's parked task: in its mode and workspace, with its tools."""
    space = message.space
    task = parked(db, space, APPROVAL if consent else ASKED)
    own = message.options
    first, second = own, TurnOptions(task.mode, task.workspace) if task else inbox.NO_OPTIONS
    if consent and (approval := open_approval(db, space)):
        message = message._replace(consent=ApprovalAnswer(approval.code, consent))
        first, second = second, first  # an approved call runs where it was shown
        values.put(db, _scope(space), ANSWERED, approval.code)
    message = message._replace(
        state="waiting",
        options=own._replace(
            mode=first.mode or second.mode, workspace=first.workspace or second.workspace
        ),
        tools=task.tools if task else None,
        answers=ParkedTask(task.asker, task.asked_after) if task else None,
    )
    inbox.update(db, message)
    return message


def was_seen(db: Connection, space: str, message: InboxMessage) -> bool:
    """A "yes" that was sent before she asked for an approval is no answer to it.

    Nor is one that came late, from a client that was offline and could not show the request.
    """
    task = parked(db, space, APPROVAL)
    return message.id > (task.asked_after if task else 0) and not message.late


def is_latest(db: Connection, space: str, message: InboxMessage) -> bool:
    """Neither she nor the owner has said anything between the question and this message."""
    if not (task := parked(db, space)) or task.last_line not in (None, lines.last(db, OWNER)):
        return False
    since = timeline.received(db, task.asked_after, MOST_IN_A_BURST)
    typed = (each for each in since if not each.spoken)  # she answers a spoken yes with "type it"
    return all(each.id >= message.id for each in typed)


def open_approval(db: Connection, space: str) -> Approval | None:
    """Its answer is noted apart from the state, which a turn under way would write over."""
    pending = sessions.state(db, space).pending
    return pending if pending and pending.code != values.get(db, _scope(space), ANSWERED) else None


def open_approvals(db: Connection) -> dict[str, Approval]:
    """By space."""
    found = {space: open_approval(db, space) for space in sessions.with_approvals(db)}
    return {space: approval for space, approval in found.items() if approval}


def asking_spaces(db: Connection) -> dict[str, State]:
    """The conversation and the jobs, if they have asked something and have no answer yet."""
    states = {key: sessions.state(db, key) for key in (OWNER, *(j.space for j in jobs.asking(db)))}
    return {space: state for space, state in states.items() if state.question}


def just_asked(db: Connection) -> dict[str, Approval]:
    """The open approvals whose task has not gone on to something else, by space."""
    asking = (
        key
        for key, state in asking_spaces(db).items()
        if state.question and state.question.approval
    )
    return {space: approval for space in asking if (approval := open_approval(db, space))}


def drop_question(db: Connection, space: str) -> bool:
    """The owner's next message will begin something new. False if nothing was asked."""
    state = sessions.state(db, space)
    if state.question is None:
        return False
    state.question = None
    sessions.save_state(db, space, state)
    jobs.set_outcome(db, spaces.job_in(space), "stopped")
    return True


def drop_approval(db: Connection, space: str) -> Approval | None:
    if approval := open_approval(db, space):
        values.put(db, _scope(space), ANSWERED, approval.code)
    return approval


def _scope(space: str) -> str:
    return "parked" if space == OWNER else f"parked {space}"

"""Chooses the inbox messages of a space's next turn."""

import itertools
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from xiaoman.messaging.access import group_of
from xiaoman.modes import modes
from xiaoman.session import parking
from xiaoman.session.jobs import sharing
from xiaoman.session.sittings import SittingRules, without_viewed_pictures
from xiaoman.session.typed_consent import consent_in
from xiaoman_harness.state import Conversation, State
from xiaoman_memory import inbox, jobs, sessions, sittings, spaces, stories
from xiaoman_memory.database import Connection
from xiaoman_memory.inbox import InboxMessage, TurnOptions
from xiaoman_memory.jobs import Job
from xiaoman_memory.sessions import Preferences
from xiaoman_memory.stories import Story


class Backlog(NamedTuple):
    """The messages of one turn, with the stored conversation that they continue."""

    preferences: Preferences
    conversation: Conversation
    asker: InboxMessage
    messages: list[InboxMessage]
    overheard: list[InboxMessage]
    resumed: bool = False
    """A crash cut this turn short, and its messages are in the transcript already."""
    more: bool = False
    ended_a_sitting: bool = False
    job: Job | None = None
    story: Story | None = None


def next_turn(
    db: Connection, space: str, rules_for: Callable[[str], SittingRules]
) -> Backlog | InboxMessage | None:
    """A lone message is a voice note, which must become text first."""
    rows, job = inbox.open_in_space(db, space), jobs.get(db, spaces.job_in(space))
    taken = [row for row in rows if row.state == "taken"]
    waiting = [row for row in rows if row.state == "waiting"]
    if not taken and not waiting:
        return None
    if not taken and (voice_note := next(filter(is_untranscribed, waiting), None)):
        return voice_note

    if job and not (taken or job.is_attended):  # it was told more just as its last turn ended
        jobs.set_outcome(db, job.id, "")
        job = replace(job, outcome="")
    preferences = sessions.preferences(db, space)
    if job:
        owners = sessions.preferences(db, spaces.OWNER)
        preferences = owners._replace(mode=job.mode, fresh_after=preferences.fresh_after)
    messages = taken or list(next(itertools.groupby(waiting, lambda m: _kind(m, preferences)))[1])
    last_ended = sittings.latest(db, messages[0].session)
    if _is_fresh(messages[0], preferences):
        sessions.start_over_if_due(db, space)
    state = sessions.state(db, space)
    if not taken and state.question and not _stands_alone(messages[0]):
        messages[0] = _as_answer(db, messages, state)
    first = messages[0]
    if job:
        conversation = _history_of(db, job, first, rules_for(job.mode).window)
    else:
        conversation = conversation_for(db, first, preferences, rules_for("chat"))
    return Backlog(
        preferences,
        conversation,
        asker=inbox.get(db, first.answers.asker) if first.answers else first,
        messages=messages,
        overheard=[]
        if taken
        else [x for x in rows if x.state == "overheard" and x.id < messages[-1].id],
        resumed=bool(taken),
        more=len(taken) + len(waiting) > len(messages),
        ended_a_sitting=sittings.latest(db, first.session) != last_ended,
        job=job,
        story=stories.of_session(db, space),
    )


def conversation_for(
    db: Connection, message: InboxMessage, preferences: Preferences, rules: SittingRules
) -> Conversation:
    """What the prompt holds before this message, which may begin a new sitting."""
    session = message.session
    stored = sessions.conversation(db, session)
    conversation = without_viewed_pictures(stored, is_resumed=message.state == "taken")
    if message.state != "taken":
        sittings.end_if_paused(db, session, message.at)
        if modes()[message.options.mode or preferences.mode].has_sittings and not message.consent:
            conversation = rules.begin_if_due(db, session, conversation)
    return rules.with_last_lines(db, session, conversation)


def steering(db: Connection, first: InboxMessage, mode: str) -> list[InboxMessage]:
    """The waiting messages that can join the run in that mode which `first` began."""
    preferences = sessions.preferences(db, first.space)

    def joins(row: InboxMessage) -> bool:
        return (
            row.options in (inbox.NO_OPTIONS, TurnOptions(mode), first.options)
            and row.unattended == first.unattended
            and _member(row) == _member(first)
            and not (_stands_alone(row) or is_untranscribed(row) or _is_fresh(row, preferences))
        )

    waiting = (row for row in inbox.open_in_space(db, first.space) if row.state == "waiting")
    return list(itertools.takewhile(joins, waiting))


def _history_of(db: Connection, job: Job, message: InboxMessage, window: int) -> Conversation:
    if job.is_attended and message.state != "taken":
        sittings.end_if_paused(db, message.session, message.at)
        sharing.catch_up(db, job, window)
    return sessions.conversation(db, job.space)


def is_untranscribed(row: InboxMessage) -> bool:
    return any(each.kind == "voice" for each in row.attachments)


def _as_answer(db: Connection, messages: list[InboxMessage], state: State) -> InboxMessage:
    """A spoken "yes" approves nothing: it may be misheard, or be said by someone else."""
    first, space, consent = messages[0], messages[0].space, None
    asked = state.question and state.question.approval and parking.open_approval(db, space)
    if asked and parking.was_seen(db, space, first):
        text = "\n".join(message.text for message in messages)
        consent = consent_in(text, asked, is_latest=parking.is_latest(db, space, first))
    if consent == "once" and any(message.spoken for message in messages):
        consent = None
    if first.unattended and not consent:  # the job is steered, and asks again if it still must
        parking.drop_approval(db, space)
    return parking.take_up(db, first, consent)


def _kind(row: InboxMessage, preferences: Preferences) -> object:
    alone = _stands_alone(row) and row.id
    return _is_fresh(row, preferences), row.options, row.unattended, alone, _member(row)


def _member(row: InboxMessage) -> str | None:
    """A group's turn is one member's, so that its reply and its tool calls are theirs."""
    return group_of(row.session) and row.sender


def _stands_alone(row: InboxMessage) -> bool:
    return bool(row.task or row.consent)


def _is_fresh(row: InboxMessage, preferences: Preferences) -> bool:
    return preferences.fresh_after is not None and row.id > preferences.fresh_after

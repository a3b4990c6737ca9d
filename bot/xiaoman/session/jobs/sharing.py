"""What passes between a job's history and the conversation: spoken lines, and never steps."""

from collections.abc import Iterable
from dataclasses import replace

from xiaoman.i18n.markup import one_line
from xiaoman.messaging.terminal import channel_of
from xiaoman.session.sittings import CARRIED_TOKENS
from xiaoman_harness.messages import (
    FOREIGN,
    AssistantMessage,
    Message,
    UserMessage,
    is_foreign,
    new_id,
)
from xiaoman_memory import jobs, lines, sittings, transcript
from xiaoman_memory.database import Connection
from xiaoman_memory.inbox import InboxMessage
from xiaoman_memory.jobs import Job
from xiaoman_memory.sessions import OWNER
from xiaoman_memory.transcript import Source, StoredMessage

TALK_TOKENS, WINDOW_SHARE = 6000, 1 / 4
LONGEST_VERDICT = 400  # characters
OPENING = "[Your latest talk with them:]"
GIVEN = "[This went to job "
MODES_WITH_A_PLACE = ("code", "learn")


def catch_up(db: Connection, job: Job, window: int) -> None:
    """Copy the conversation's latest lines that the job has not seen into its history."""
    new = _unseen(db, job, int(window * WINDOW_SHARE))
    if new and transcript.first_live(db, job.space) == transcript.NO_END:
        transcript.append(db, job.space, UserMessage("", OPENING), Source("", new[0].at))
    for line in new:
        transcript.append(db, job.space, line.message, Source(line.channel, line.at))
    jobs.set_seen(db, job.id, lines.last(db, OWNER))


def tell_conversation(
    db: Connection, job: int, heard: Iterable[tuple[UserMessage, InboxMessage]]
) -> None:
    """Copy the owner's words, without the notes that were written for the job."""
    for message, received in heard:
        if received.consent or received.unattended:
            continue
        notes = (x for x in message.note.splitlines() if x.startswith("[They sent the file"))
        line = UserMessage(message.text, "\n".join(notes), message.images)
        source = Source(channel_of(received), received.at, received.sender, job=job)
        transcript.append_between_turns(db, OWNER, line, source)


def note_given(db: Connection, job: Job, said: InboxMessage) -> None:
    """The owner's words that went straight to an unattended job."""
    line = UserMessage(said.text, f"{GIVEN}{job.id}, which will report.]")
    source = Source(channel_of(said), said.at, said.sender, job=job.id)
    transcript.append_between_turns(db, OWNER, line, source)


def note_verdict(db: Connection, words: str, is_outside: bool, source: Source) -> None:
    """The service's words of a job, so that she does not take its request for unanswered."""
    note = f"[The program answered this: {one_line(words, LONGEST_VERDICT)}]"
    marked = f"{FOREIGN}\n{note}" if is_outside else note
    transcript.append_between_turns(db, OWNER, UserMessage("", marked), source)


def _unseen(db: Connection, job: Job, most: int) -> list[StoredMessage]:
    """Back to the start of the sitting. The last exchange may be long, since it may be a draft."""
    left_out = {job.id} if job.seen else set()
    if job.mode in MODES_WITH_A_PLACE:  # one repository's talk is nothing to another
        others = (each for each in jobs.attended(db) if each.mode in MODES_WITH_A_PLACE)
        left_out |= {each.id for each in others}
    first = max(job.seen, sittings.started_over_at(db, OWNER))
    kept: list[StoredMessage] = []
    used = 0
    for line in transcript.spoken_back_from(db, OWNER, transcript.NO_END, first):
        used += line.message.tokens
        is_earlier = bool(kept) and kept[-1].at - line.at >= sittings.PAUSE_SECONDS
        if used > (most if len(kept) < 3 else min(most, TALK_TOKENS)):
            break
        if is_earlier and used > CARRIED_TOKENS:
            break
        is_given = isinstance(line.message, UserMessage) and line.message.note.startswith(GIVEN)
        if is_given or line.job in left_out:
            used -= line.message.tokens
        else:
            kept.append(line._replace(message=_copy(line.message)))
    return kept[::-1]


def _copy(message: Message) -> Message:
    if isinstance(message, UserMessage):
        return replace(message, id=new_id())
    return AssistantMessage(message.text, foreign=is_foreign(message))

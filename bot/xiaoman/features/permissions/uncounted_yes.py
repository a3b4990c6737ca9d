"""Tells her and the owner when a bare "yes" has left an approval request open."""

from dataclasses import replace

from xiaoman.feature import Turn
from xiaoman.messaging.replies import Answer
from xiaoman.session import parking
from xiaoman.session.jobs.reports import askers, which_approval
from xiaoman.session.typed_consent import sounds_like_yes
from xiaoman_harness.state import Approval
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.jobs import Job
from xiaoman_memory.sessions import OWNER

NOTE = "[This approved nothing, so do not promise what waits for approval. They will be told so.]"


async def note(database: Database, turn: Turn) -> str:
    waiting = await database.read(_waiting, turn) if _is_bare_yes(turn) else []
    return NOTE if waiting else ""


async def with_notice(database: Database, turn: Turn, answer: Answer) -> Answer:
    """The turn still runs, since the yes may answer something else that she has said."""
    if answer.asks or not (_is_bare_yes(turn) and (waiting := await database.read(_waiting, turn))):
        return answer
    notice = which_approval(waiting, turn.language, "jobs.still_waiting")
    return replace(answer, addendum=f"{answer.addendum}\n\n{notice}".strip())


def _is_bare_yes(turn: Turn) -> bool:
    first = turn.messages[0]
    is_talk = turn.session == OWNER and not (first.consent or first.task or first.unattended)
    return is_talk and any(sounds_like_yes(message.text) for message in turn.messages)


def _waiting(db: Connection, turn: Turn) -> list[tuple[Approval, Job | None]]:
    asking = parking.just_asked(db)
    # A turn that has begun has closed its own space's question, but not the request.
    if turn.messages[0].answers and (own := parking.open_approval(db, turn.space)):
        asking[turn.space] = own
    last = turn.messages[-1]
    return askers(db, {key: asking[key] for key in asking if parking.was_seen(db, key, last)})

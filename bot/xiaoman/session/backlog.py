"""Which of a session's open messages make its next turn."""

import itertools
from dataclasses import dataclass

from xiaoman_harness.state import Conversation
from xiaoman_memory import inbox, sessions
from xiaoman_memory.database import Connection
from xiaoman_memory.forgetting import erase
from xiaoman_memory.inbox import Received
from xiaoman_memory.sessions import Preferences


@dataclass(frozen=True)
class Backlog:
    messages: list[Received]
    overheard: list[Received]
    resumed: bool
    """A crash cut this turn short, and its messages are in the transcript already."""
    more: bool
    preferences: Preferences
    conversation: Conversation


def next_turn(db: Connection, session: str) -> Backlog | None:
    erase.finish(db, session)
    rows, preferences = inbox.open_in(db, session), sessions.preferences(db, session)
    taken = [row for row in rows if row.state == "taken"]
    waiting = [row for row in rows if row.state == "waiting"]
    if not taken and not waiting:
        return None

    def is_fresh(row: Received) -> bool:
        return preferences.fresh_after is not None and row.id > preferences.fresh_after

    def kind(row: Received) -> object:
        return is_fresh(row), row.extras.get("mode"), "task" in row.extras and row.id

    messages = taken or list(next(itertools.groupby(waiting, kind))[1])
    if not taken and is_fresh(messages[0]):
        sessions.start_over(db, session)
    overheard = [] if taken else [row for row in rows if row.state == "overheard"]
    more = len(taken) + len(waiting) > len(messages)
    conversation = sessions.conversation(db, session)
    return Backlog(messages, overheard, bool(taken), more, preferences, conversation)

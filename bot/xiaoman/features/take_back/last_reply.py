"""Changes to her last reply that leave the owner's message as it is."""

from dataclasses import replace
from typing import NamedTuple

from xiaoman.errors import UserError
from xiaoman.i18n import Language, say
from xiaoman_memory import alternatives, exchanges, sessions
from xiaoman_memory.database import Connection
from xiaoman_memory.inbox import InboxMessage
from xiaoman_memory.transcript import StoredMessage


class LastReply(NamedTuple):
    """Her last reply in a session, while it is still in the prompt."""

    db: Connection
    session: str
    stored: StoredMessage
    language: Language

    def choose(self, number: int) -> str:
        """Put an alternative in its place. They count from 1."""
        tried, _ = alternatives.of(self.db, self.session, self.stored)
        if not 1 <= number <= len(tried):
            raise UserError(say(self.language, "take_back.no_alternative", count=len(tried)))
        alternatives.keep(self.db, self.session, self.stored)
        alternatives.put_in(self.db, self.session, self.stored, tried[number - 1])
        return tried[number - 1].text

    def choose_next(self) -> str:
        tried, chosen = alternatives.of(self.db, self.session, self.stored)
        return self.choose((chosen + 1) % len(tried) + 1)

    def reword(self, text: str) -> None:
        alternatives.reword(self.db, self.session, self.stored, text)

    def go_on(self, request: InboxMessage) -> None:
        """Make the request a turn that has no message of its own, and is resumed from here."""
        db, session = self.db, self.session
        exchanges.drop_remarks(db, session, self.stored.at)  # such as that the reply was cut
        state = replace(sessions.state(db, session), opening=(), rounds=0, seconds_spent=0)
        sessions.save_state(db, session, state)
        exchanges.reopen(db, request._replace(session=session, text="", state="taken"))

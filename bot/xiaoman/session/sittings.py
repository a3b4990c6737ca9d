"""Begins a new sitting in a conversation's prompt, and carries the last lines over into it."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import tzinfo

from xiaoman.component import component
from xiaoman.dates.moments import stamp
from xiaoman.messaging.access import group_of
from xiaoman.session.media import files_without_names
from xiaoman_harness.messages import AssistantMessage, Message, ToolResult, UserMessage, is_foreign
from xiaoman_harness.state import Conversation
from xiaoman_harness.tokens import text_tokens, tokens_of
from xiaoman_memory import sessions, sittings, transcript
from xiaoman_memory.database import Connection
from xiaoman_memory.spaces import is_story
from xiaoman_memory.transcript import StoredMessage

SITTING_TOKENS, WINDOW_SHARE = 12_000, 3 / 8
IN_A_GROUP = 1.5  # its turns also hold what the members said meanwhile
CARRIED_TOKENS = 400
LAST_TALK_SECONDS = 86_400
TURNS_ON_A_LONG_TEXT = 4
START_OF_A_CUT_TEXT = 120  # characters
NO_LONGER_SHOWN = "[Its pictures are no longer shown. Repeat the call to see them again.]"


@component
class SittingRules:
    """Decides how much of a conversation stays in the prompt of a model with this window."""

    window: int
    zone: tzinfo

    @property
    def most_tokens(self) -> int:
        return min(SITTING_TOKENS, int(self.window * WINDOW_SHARE))

    def begin_if_due(self, db: Connection, session: str, stored: Conversation) -> Conversation:
        """Take each sitting that has ended, or is too long now, out of the prompt."""
        sittings.end_if_dropped(db, session)
        tokens = tokens_of(stored.messages)
        needs_context = stored.state.question or self._is_on_a_long_text(stored.messages)
        if tokens > self.most_tokens * (
            2 if needs_context else IN_A_GROUP if group_of(session) else 1
        ):
            sittings.end(db, session, "size")
        elif stored.state.question:  # the coming message answers it
            return stored
        ended = sittings.latest(db, session).last
        if ended < transcript.first_live(db, session):
            return stored
        sessions.retire_through(db, session, ended)
        return sessions.conversation(db, session)

    def with_last_lines(self, db: Connection, session: str, stored: Conversation) -> Conversation:
        """They are read anew for each turn, so that `/forget` has no second copy to reach."""
        if stored.digest.summary:  # a compacted task: the digest stands for what came before
            return stored
        if is_story(session):
            return replace(stored, messages=[*self._last_of_story(db, session), *stored.messages])
        carried = self._last_lines(db, session)
        if not carried:
            return stored
        opening = f"[The last lines of your earlier talk, from {stamp(carried[0].at, self.zone)}]"
        messages: list[Message] = [UserMessage("", opening, id="carried")]
        for before, line in zip([carried[0], *carried], carried, strict=False):
            message = line.message
            if line.at - before.at >= sittings.PAUSE_SECONDS:
                if isinstance(message, UserMessage):
                    note = f"[{stamp(line.at, self.zone)}]\n{message.note}".strip()
                    message = replace(message, note=note)
                else:
                    messages.append(self._time_of_hers(line))
            messages.append(message)
        if stored.messages and isinstance(stored.messages[0], AssistantMessage):  # she wrote first
            row = transcript.first_live(db, session)
            for line in transcript.spoken_back_from(db, session, row + 1, row - 1):
                messages.append(self._time_of_hers(line))
        return replace(stored, messages=[*messages, *stored.messages])

    def _last_of_story(self, db: Connection, session: str) -> list[Message]:
        """A scene goes on across a pause, so more is carried over, and with no date."""
        kept: list[Message] = []
        room = self.most_tokens // 3
        for line in transcript.spoken_back_from(db, session, transcript.first_live(db, session), 0):
            message = self._bare(line, session)
            if (room := room - message.tokens) < 0 and (kept or message.tokens > self.most_tokens):
                break
            kept.append(message)
        return kept[::-1]

    def _is_on_a_long_text(self, messages: list[Message]) -> bool:
        """Whether one of the last turns brought a text that the last lines could not hold."""
        turns = 0
        for message in reversed(messages):
            if message.tokens > self.most_tokens / 6 and message.text:
                return True
            if (turns := turns + isinstance(message, UserMessage)) == TURNS_ON_A_LONG_TEXT:
                break
        return False

    def _time_of_hers(self, line: StoredMessage) -> UserMessage:
        """Without it, a check-in would read as the end of her reply of days before."""
        note = f"[Later, on {stamp(line.at, self.zone)}, you wrote:]"
        return UserMessage("", note, id=f"carried-{line.row}")

    def _last_lines(self, db: Connection, session: str) -> list[StoredMessage]:
        """The last exchange is whole if it is not very long. An earlier line may be cut."""
        ended, most = sittings.latest(db, session), self.most_tokens // 6
        kept: list[StoredMessage] = []
        used, is_last_exchange = 0, True
        for line in last_talk(db, session, transcript.first_live(db, session)):
            if not kept:
                was_paused = ended.ending == "pause" and line.row <= ended.last
                room = min(CARRIED_TOKENS, most) if was_paused else most
            message = self._bare(line, session)
            used += message.tokens
            if used > (most if is_last_exchange else room):
                if (
                    text_tokens(message.text) > room / 4
                ):  # perhaps a draft, which she should know of
                    more = f"… [cut: {self._how_to_read(line)}]"
                    message = replace(message, text=message.text[:START_OF_A_CUT_TEXT] + more)
                    kept.append(line._replace(message=message))
                    if is_last_exchange and isinstance(message, AssistantMessage):
                        used = message.tokens
                        continue
                break
            kept.append(line._replace(message=message))
            is_last_exchange &= not isinstance(message, UserMessage)
        return kept[::-1]

    def _bare(self, line: StoredMessage, session: str) -> Message:
        """Only what was said: no recalled note, picture, tool call or outside text."""
        message = line.message
        if not isinstance(message, UserMessage):
            left_out = f"[A reply that drew on outside text: {self._how_to_read(line)}]"
            return AssistantMessage(left_out if message.foreign else message.text, id=message.id)
        lines = [] if is_foreign(message) else message.note.splitlines()
        notes = files_without_names(message.note)
        notes += ["[They sent a picture.]"] * bool(message.images)
        notes += lines[-1:] if group_of(session) else []  # the heading names the speaker
        return UserMessage(message.text, "\n".join(notes), id=message.id)

    def _how_to_read(self, line: StoredMessage) -> str:
        return f'recall(at="{stamp(line.at, self.zone)[4:]}") has it'


def without_viewed_pictures(stored: Conversation, is_resumed: bool) -> Conversation:
    """A page that a tool showed costs about 1,000 tokens a request, so it goes with its turn."""
    messages = list(stored.messages)
    open_turn = stored.state.opening if is_resumed or stored.state.question else ()
    for at, message in enumerate(messages):
        if message.id in open_turn:
            break
        if isinstance(message, ToolResult) and message.images:
            messages[at] = replace(message, text=f"{message.text}\n{NO_LONGER_SHOWN}", images=())
    return replace(stored, messages=messages)


def last_talk(db: Connection, session: str, before: int) -> Iterator[StoredMessage]:
    """Newest first, back to `/new` or to a day before they last wrote. The diary has the rest."""
    start, last_wrote = sittings.started_over_at(db, session), None
    for line in transcript.spoken_back_from(db, session, before, start):
        if last_wrote and last_wrote - line.at > LAST_TALK_SECONDS:
            return
        if isinstance(line.message, UserMessage):
            last_wrote = last_wrote or line.at
        yield line

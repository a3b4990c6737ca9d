"""Takes the last exchange back: for good, to replace its message, or to answer it again."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

from xiaoman.feature import Turn
from xiaoman.session import parking
from xiaoman_harness.effects import describe
from xiaoman_harness.messages import INTERRUPTED, AssistantMessage, ToolCall, UserMessage
from xiaoman_harness.models.calls import json_object
from xiaoman_harness.state import State
from xiaoman_memory import (
    alternatives,
    exchanges,
    jobs,
    reminders,
    sessions,
    spaces,
    transcript,
)
from xiaoman_memory.database import Connection
from xiaoman_memory.exchanges import Said
from xiaoman_memory.inbox import InboxMessage, StandingEffect
from xiaoman_memory.transcript import NO_END, StoredMessage

NOT_REPEATED = "Not run: you had done this before the last reply was taken back, and it stands:"
UNDONE = {"remember"}  # its fact goes with the message that it quotes
ONLY_LISTS = re.compile(r'"action"\s*:\s*"list"')


class LastExchange(NamedTuple):
    """The owner's last messages in a session, and her turn that answered them."""

    db: Connection
    said: list[Said]

    @classmethod
    def of(cls, db: Connection, session: str) -> Self | None:
        """None unless the last message is the owner's, and its turn is still in the prompt."""
        said = [
            each
            for each in exchanges.last(db, session)
            if exchanges.is_in_prompt(db, each.message.space, each.row or NO_END)
        ]
        return cls(db, said) if said else None

    @property
    def space(self) -> str:
        return self.said[-1].message.space

    @property
    def typed(self) -> list[Said]:
        """The owner's last message, and the approvals that followed it."""
        words = [n for n, each in enumerate(self.said) if not each.message.consent]
        return self.said[words[-1] if words else 0 :]

    def remove(self) -> list[StandingEffect]:
        """Returns the side effects, which stand."""
        stands = self._remove(self.said)
        if spaces.is_story(self.space):  # it reads as one text, whatever its sittings
            exchanges.restore_last(self.db, self.space)
        return stands

    def replace_message(self, request: InboxMessage, text: str) -> None:
        """Make the request the owner's last message. It keeps the old one's files, if it can."""
        old, stands = self.typed[0].message, self._remove(self.typed)
        if not (request.images or request.attachments or request.notes):
            fetchable = old.attachments if old.channel == request.channel else ()
            request = request._replace(
                images=old.images, files=old.files, notes=old.notes, attachments=fetchable
            )
        request = _with_options_of(old, request)._replace(answers=old.answers, stands=stands)
        exchanges.reopen(self.db, request._replace(text=text, state="waiting"))

    def retry(self, request: InboxMessage) -> None:
        """Resume the turn after its last side effect, as a restart would. The request answers."""
        db, space, last = self.db, self.space, self.said[-1]
        mode = job.mode if (job := jobs.get(db, last.message.job)) else "chat"
        if last.row is None or last.state != "live" or mode == "code":  # its task has been closed
            self.replace_message(request, self.typed[0].message.text)
            return
        if not job and (answer := alternatives.last_reply(db, space)):
            alternatives.keep(db, space, answer)
        state = sessions.state(db, space)
        turn, unasked = exchanges.rows_from(db, space, self.said[0].row or last.row)
        effects = list(_effects_in(turn, state))
        needed = [last.row, *(row for row, _ in effects)]
        end = next((x.row for x in turn if x.row > max(needed) and _is_hers(x)), NO_END)
        kept, taken = [x for x in turn if x.row < end], [x for x in turn if x.row >= end]
        exchanges.erase_words(db, space, kept)
        exchanges.postpone(db, space, unasked)
        self._withhold(taken, state, last.message)
        opening = tuple(x.message.id for x in kept if isinstance(x.message, UserMessage))
        state = replace(sessions.state(db, space), opening=opening, rounds=0, seconds_spent=0)
        sessions.save_state(db, space, state)

        # A model that tries again rarely repeats itself to the letter. But an unfinished turn may
        # still need the same tool for its next step, so there the arguments are compared, if any.
        reply = turn[-1].message
        is_done = _is_hers(turn[-1]) and not reply.text.endswith(INTERRUPTED)
        stands = self._standing(self.said, [call for _, call in effects])
        stands = [x._replace(blocks_tool=is_done or not json_object(x.arguments)) for x in stands]
        request = _with_options_of(last.message, request)
        exchanges.reopen(db, request._replace(text="", images=(), stands=stands, state="taken"))

    def _remove(self, said: Sequence[Said]) -> list[StandingEffect]:
        db, state = self.db, sessions.state(self.db, self.space)
        first = said[0].row or NO_END
        rows = transcript.from_row(db, self.space, first, said[0].state)  # also of a refused turn
        calls = [call for _, call in _effects_in(rows, state)]
        stands = self._standing(said, calls)
        done = tuple(f"{describe(call)}:" for call in calls)
        state.settled = tuple(line for line in state.settled if not line.startswith(done))
        self._withhold(exchanges.rows_from(db, self.space, first)[0], state, said[0].message)
        exchanges.hide(db, [each.message for each in said])
        return stands

    def _withhold(self, rows: list[StoredMessage], state: State, first: InboxMessage) -> None:
        db, space = self.db, self.space
        exchanges.withhold(db, space, rows)
        exchanges.drop_remarks(db, spaces.audience_of(space), first.at)
        calls = [call for _, call in _calls_in(rows)]
        if any(call.name == "update_todos" for call in calls):
            state.todos = ()
        sessions.save_state(db, space, replace(state, question=None))
        if state.pending and state.pending.call.id in {call.id for call in calls}:
            parking.drop_approval(db, space)

    def _standing(self, said: Sequence[Said], calls: Sequence[ToolCall]) -> list[StandingEffect]:
        messages = [each.message for each in said]
        stands = [StandingEffect(call.name, call.arguments) for call in calls]
        if all(call.name != "remind" for call in calls):  # code sets one if the model does not
            keys = tuple(f"{message.id}:" for message in messages)
            pending = (each for each in reminders.pending(self.db) if each.key.startswith(keys))
            stands += [StandingEffect("remind", f"{x.words}, {x.text}") for x in pending]
        earlier = [each._replace(blocks_tool=False) for m in messages for each in m.stands]
        return list(dict.fromkeys([*earlier, *stands]))


def is_continuation(turn: Turn) -> bool:
    """Whether it adds to her last reply in a story, and has no message of its own."""
    is_after_hers = bool(turn.history) and isinstance(turn.history[-1], AssistantMessage)
    return bool(turn.story) and turn.messages[0].state == "taken" and is_after_hers


def _effects_in(rows: Sequence[StoredMessage], state: State) -> Iterator[tuple[int, ToolCall]]:
    """The calls that have changed something, or may have, each with its message's row."""
    results = exchanges.results_in(rows)
    for row, call in _calls_in(rows):
        result = results.get(call.id)
        if not result or result.text.startswith(NOT_REPEATED) or call.name in UNDONE:
            continue
        is_settled = any(line.startswith(f"{describe(call)}:") for line in state.settled)
        if call in state.uncertain or (
            is_settled
            and result.outcome != "not_executed"
            and not ONLY_LISTS.search(call.arguments)
        ):
            yield row, call


def _calls_in(rows: Sequence[StoredMessage]) -> list[tuple[int, ToolCall]]:
    hers = [(x.row, x.message) for x in rows if isinstance(x.message, AssistantMessage)]
    return [(row, call) for row, message in hers for call in message.calls]


def _is_hers(row: StoredMessage) -> bool:
    return isinstance(row.message, AssistantMessage)


def _with_options_of(old: InboxMessage, request: InboxMessage) -> InboxMessage:
    """But not its `--yes`, which was given for one turn."""
    options = old.options._replace(yes=request.options.yes)
    return request._replace(session=old.session, job=old.job, options=options, tools=old.tools)

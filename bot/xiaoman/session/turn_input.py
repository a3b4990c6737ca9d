import asyncio
from collections.abc import Sequence

from xiaoman.component import component
from xiaoman.session import backlog, notes, references, speakers
from xiaoman.session.journal import TurnJournal
from xiaoman.session.wording import said_yes
from xiaoman_harness.effects import settle
from xiaoman_harness.loop import begin
from xiaoman_harness.messages import Message, UserMessage
from xiaoman_harness.run import Run
from xiaoman_memory.database import Database
from xiaoman_memory.inbox import InboxMessage

WHOLE_REPORT = "[They will get only your last message, so that must be the whole report.]"


@component
class TurnInput:
    """Puts inbox messages into a run: at its beginning, or later to steer it."""

    database: Database
    composer: notes.MessageComposer
    journal: TurnJournal
    stop: asyncio.Event

    async def begin(self, run: Run, lines: list[str]) -> None:
        turn, state = self.journal.turn, run.state
        if turn.messages[0].task:  # it answers no question, and inherits no approval
            state.question = None
        code, consent = turn.messages[0].consent or (None, None)
        if not (state.pending and state.pending.code == code):
            consent = None
        lines.append(speakers.recent_talk(self.journal.overheard))
        effect = state.question and state.question.about
        if effect and (happened := said_yes(turn.text)) is not None:
            lines.append(f"[{settle(run, effect, happened)}]")
        first, *rest = turn.messages
        has_files = first.images or first.attachments
        if not (has_files or turn.is_research or turn.story) and references.is_possible(turn.text):
            now = self.composer.clock.now().astimezone(self.composer.settings.timezone)
            found = await self.database.read(
                references.find, turn.session, turn.text, now, turn.history, turn.window // 4
            )
            lines.append(found.note)
            first = first._replace(images=found.images)
        begin(run, await self._compose([first, *rest], lines, turn.history), consent)
        if turn.job:
            state.granted = tuple(dict.fromkeys([*state.granted, *turn.job.grants]))

    async def steer(self) -> list[UserMessage]:
        turn = self.journal.turn
        rows = await self.database.read(backlog.steering, turn.messages[0], turn.mode.name)
        if not rows:
            return []
        lines = ["[This came while you were working.]", *[WHOLE_REPORT] * turn.is_unattended]
        messages = await self._compose(rows, lines, ())
        turn.messages.extend(rows)
        return messages

    async def _compose(
        self, rows: Sequence[InboxMessage], lines: list[str], in_view: Sequence[Message]
    ) -> list[UserMessage]:
        messages: list[UserMessage] = []
        for received in rows:
            messages.append(
                await self.composer.compose(received, lines, [*in_view, *messages], self.stop)
            )
            self.journal.received_as[messages[-1].id], lines = received, []
        return messages

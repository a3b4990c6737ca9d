import asyncio

from xiaoman.feature import Turn
from xiaoman.features.voice.approving import tries_to_approve
from xiaoman.features.voice.call.owner_session import OwnerSession
from xiaoman.features.voice.call.socket import CallSocket
from xiaoman.features.voice.call.spoken_reply import SpokenReply
from xiaoman.i18n import say
from xiaoman.messaging.events import ReplyCut
from xiaoman.messaging.replies import Answer, Notice
from xiaoman.messaging.terminal import TERMINAL, local_message
from xiaoman_harness.events import Event, Status, Text, ToolStarted
from xiaoman_harness.messages import new_id
from xiaoman_memory.errors import StorageError
from xiaoman_memory.interruptions import cut_short
from xiaoman_memory.sessions import OWNER


class CallExchange:
    """One message of a call, its turn, and her spoken answer."""

    def __init__(
        self, session: OwnerSession, socket: CallSocket, reply: SpokenReply, words: str
    ) -> None:
        self._session, self._socket, self._reply = session, socket, reply
        self._key = new_id()
        self._heard: tuple[int, str] | None = None  # once she has been cut off
        self._turn: Turn | None = None
        self._is_answered = self._is_working = False
        self._speaking = asyncio.create_task(reply.speak())
        self._following = asyncio.create_task(self._follow(words))

    @property
    def is_over(self) -> bool:
        return self._following.done()

    @property
    def has_more(self) -> bool:
        """Whether she is in the middle of her answer, and has not just asked something."""
        is_speaking = self._heard is None and not self._speaking.done()
        return is_speaking and not self._reply.has_just_asked()

    async def interrupt(self) -> None:
        """Silence her. A task with tools goes on, and the owner's next words steer it."""
        self._silence()
        if self._is_answered or self._stop_turn():
            await asyncio.wait([self._following])  # the next prompt must have the true history

    async def hang_up(self) -> None:
        """An answer that is still to come goes to the terminal, as after any client has left."""
        try:
            await self.interrupt()
        finally:
            self._following.cancel()

    async def _follow(self, words: str) -> None:
        try:
            self._end(await self._ask(words))
            await asyncio.wait([self._speaking])
            if self._heard is not None and self._is_only_on_call():
                await self._session.database.write(cut_short, TERMINAL, self._key, *self._heard)
                self._session.events.publish(ReplyCut())
        except StorageError as error:
            self._speaking.cancel()
            self._socket.send("notice", text=str(error))
        if self._heard is None:
            self._socket.set_state("listening")

    async def _ask(self, words: str) -> Answer:
        session, words = self._session, words.lstrip("/／ ")  # what is heard is no command
        if await session.database.read(tries_to_approve, words):
            return Answer(Status.SUCCESS, addendum=self._approve_in_writing)
        with session.replies.waiting(self._key, streams=True) as waiter:
            message = local_message(TERMINAL, self._key, words)
            message = message._replace(spoken="call", via=self._socket.via)
            await asyncio.shield(session.accept(message))
            while not isinstance(update := await waiter.updates.get(), Answer):
                self._on_update(update)
        return update

    @property
    def _approve_in_writing(self) -> str:
        return say(self._reply.language, "speech.approve_by_hand")

    def _on_update(self, update: Event | Notice) -> None:
        self._turn = self._turn or self._session.turns.get(OWNER)
        self._is_working |= isinstance(update, ToolStarted)
        match update:
            case Text() if self._heard is not None:
                self._stop_turn()
            case Text(delta):
                self._reply.add(delta)
            case ToolStarted():
                self._reply.end_part()
            case Notice(text):
                self._socket.send("notice", text=text)

    def _end(self, answer: Answer) -> None:
        self._is_answered = True
        if self._heard is None or answer.addendum:
            self._socket.send("answer", reply=answer.whole, status=answer.status)
        if answer.status is Status.CANCELLED and self._heard is None:  # by /stop, from elsewhere
            self._silence()
            self._socket.set_state("listening")
        self._reply.end_part()
        # An approval request is mostly code, which is not read aloud.
        self._reply.add(self._approve_in_writing if answer.asks == "approval" else answer.addendum)
        self._reply.end()

    def _silence(self) -> None:
        if self._heard is None and self._speaking.cancel():
            self._heard = self._reply.heard()
            self._socket.drop()

    def _stop_turn(self) -> bool:
        """Stop the turn, if it is under way and is only her answer to this message."""
        turn = self._session.turns.get(OWNER)
        if not turn or turn.messages[-1].key != self._key or self._is_working:
            return False
        self._turn = turn
        return self._is_only_on_call() and self._session.queue.stop(turn.space)

    def _is_only_on_call(self) -> bool:
        """A message from a chat may have joined the turn, and then the answer is read there."""
        messages = self._turn.messages if self._turn else []
        return all(message.spoken == "call" for message in messages)

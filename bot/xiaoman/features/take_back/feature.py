from collections.abc import Callable
from typing import TypeVar

from xiaoman.component import component
from xiaoman.errors import UserError
from xiaoman.feature import Command, CommandCall, Feature, Parts
from xiaoman.features.take_back import standing
from xiaoman.features.take_back.last_reply import LastReply
from xiaoman.i18n import say
from xiaoman.messaging.events import Events, SittingEnded, TakenBack
from xiaoman.messaging.queue import Queue
from xiaoman.session.take_back import LastExchange
from xiaoman_memory import alternatives, exchanges, inbox, stories
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.inbox import InboxMessage, StandingEffect

T = TypeVar("T")


def build(parts: Parts) -> Feature:
    commands = TakeBackCommands(parts.database, parts.queue, parts.events)
    handlers = {
        "retry": commands.retry,
        "edit": commands.edit,
        "back": commands.back,
        "continue": commands.go_on,
        "reword": commands.reword,
    }
    return Feature(
        note=standing.note,
        adjust=standing.guard,
        conclude=standing.tell,
        commands=[
            Command(name, f"take_back.help_{name}", run, is_slow=True)
            for name, run in handlers.items()
        ],
    )


@component
class TakeBackCommands:
    """The handlers of the commands. Each applies to the story, if the owner is in one."""

    database: Database
    queue: Queue
    events: Events

    async def retry(self, call: CommandCall) -> str:
        if call.argument.isdecimal():
            number = int(call.argument[:9])
            return await self._change_reply(call, lambda reply: reply.choose(number))
        if await self.database.read(_is_at_a_greeting):
            return await self._change_reply(call, LastReply.choose_next)
        await self._change(call, lambda exchange: exchange.retry(call.message))
        return ""

    async def edit(self, call: CommandCall) -> str:
        if not (call.argument or call.message.images):
            raise UserError(say(call.language, "take_back.edit_needs_text"))
        await self._change(call, lambda last: last.replace_message(call.message, call.argument))
        return ""

    async def back(self, call: CommandCall) -> str:
        def remove(exchange: LastExchange) -> list[StandingEffect]:
            inbox.mark(exchange.db, [call.message], "done")  # or a restart would take back two
            return exchange.remove()

        stands = await self._change(call, remove)
        await self._close_again()
        told = standing.worded(stands, call.language)
        return f"{say(call.language, 'take_back.taken_back')}\n\n{told}".rstrip()

    async def go_on(self, call: CommandCall) -> str:
        await self._only_in_a_story(call)
        await self._change_reply(call, lambda reply: reply.go_on(call.message))
        return ""

    async def reword(self, call: CommandCall) -> str:
        await self._only_in_a_story(call)
        if not call.argument:
            raise UserError(say(call.language, "take_back.reword_needs_text"))
        await self._change_reply(call, lambda reply: reply.reword(call.argument))
        await self.database.write(exchanges.hide, [call.message])  # or it would outlast the story
        return call.argument

    async def _only_in_a_story(self, call: CommandCall) -> None:
        if not await self.database.read(stories.current):
            raise UserError(say(call.language, "stories.not_in_one"))

    async def _close_again(self) -> None:
        """The episode that rested on the changed lines is gone."""
        self.events.publish(SittingEnded(await self.database.read(stories.owners_session)))

    async def _change_reply(self, call: CommandCall, change: Callable[[LastReply], T]) -> T:
        def apply(db: Connection) -> tuple[str, T]:
            session = stories.owners_session(db)
            if any(_is_unanswered(each) for each in inbox.open_in(db, session)):
                raise UserError(say(call.language, "take_back.still_answering"))
            if not (reply := alternatives.last_reply(db, session)):
                raise UserError(say(call.language, "take_back.no_reply"))
            return session, change(LastReply(db, session, reply, call.language))

        session, result = await self.database.write(apply)
        self.queue.wake(session)
        self.events.publish(TakenBack())
        await self._close_again()
        return result

    async def _change(self, call: CommandCall, change: Callable[[LastExchange], T]) -> T:
        """Stop the turn if it is under way, and change its exchange before the next begins."""
        session = await self.database.read(stories.owners_session)

        def find(db: Connection) -> LastExchange:
            is_waiting = any(
                x.state == "waiting" and not x.unattended for x in inbox.open_in(db, session)
            )
            exchange = LastExchange.of(db, session)
            if is_waiting or (exchange and exchange.said[-1].message.id > call.message.id):
                raise UserError(say(call.language, "take_back.still_waiting"))
            if exchange is None:
                raise UserError(say(call.language, "take_back.nothing"))
            return exchange

        space = (await self.database.read(find)).space
        self.queue.stop(space)
        async with self.queue.between_turns(space):
            result = await self.database.write(lambda db: change(find(db)))
        self.queue.wake(space)
        self.events.publish(TakenBack())
        return result


def _is_unanswered(message: InboxMessage) -> bool:
    return message.state in ("waiting", "taken") and not (message.unattended and message.job)


def _is_at_a_greeting(db: Connection) -> bool:
    story = stories.current(db)
    return story is not None and LastExchange.of(db, story.key) is None

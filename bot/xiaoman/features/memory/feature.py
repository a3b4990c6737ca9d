"""Memory's hooks: the brief and recall in a prompt, tools, commands and the closing call."""

from functools import partial

from aiohttp import web

from xiaoman.component import component
from xiaoman.feature import Command, Feature, Parts, Turn
from xiaoman.features.memory import forget_cli
from xiaoman.features.memory.brief import Briefs
from xiaoman.features.memory.commands import MemoryCommands
from xiaoman.features.memory.forget_tool import ForgetContext, ForgetQuestions, forget
from xiaoman.features.memory.index import MemoryIndex
from xiaoman.features.memory.prompt import MemoryPrompt
from xiaoman.features.memory.tools import MemoryContext, recall, remember
from xiaoman.features.memory.worker import MemoryWorker
from xiaoman.messaging.outbound import OutgoingReply
from xiaoman.session.forgetting.forgetter import Forgetter
from xiaoman_harness.tools import Tool
from xiaoman_memory.inbox import InboxMessage


@component
class MemoryFeature(Feature):
    """Memory's hooks, and what the page and check-ins read too."""

    index: MemoryIndex
    briefs: Briefs


def build(parts: Parts, forgetter: Forgetter) -> MemoryFeature:
    index, zone = MemoryIndex(parts.database), parts.settings.timezone
    briefs = Briefs(zone, parts.settings.language)
    prompt = MemoryPrompt(index, briefs, parts.clock, zone)
    worker = MemoryWorker(index, briefs, parts.settings, parts.clock, parts.roles, parts.events)
    parts.events.listen(worker.on_event)

    async def reply_later(asked: InboxMessage, text: str) -> None:
        to = asked._replace(key="")  # no client waits for this one
        await parts.announcer.post(await parts.replies.rows([to], OutgoingReply(text)))

    commands = MemoryCommands(
        parts.database, parts.clock, zone, parts.roles, index, briefs, forgetter, reply_later
    )
    questions = ForgetQuestions()

    def tools(turn: Turn) -> list[Tool]:
        now = parts.clock.now().astimezone(zone)
        context = MemoryContext(index, turn.session, now, zone, turn)
        return [
            remember.bind(context),
            recall.bind(context),
            forget.bind(ForgetContext(forgetter, reply_later, turn, questions)),
        ]

    return MemoryFeature(
        standing=prompt.standing,
        note=prompt.note,
        tools=tools,
        conclude=questions.conclude,
        commands=[
            Command("memory", "memory.help_memory", commands.memory),
            Command("forget", "memory.help_forget", commands.forget, is_slow=True),
        ],
        why=commands.why,
        routes=[web.post(forget_cli.ROUTE, partial(forget_cli.handle, forgetter))],
        index=index,
        briefs=briefs,
        jobs=[worker.close_sittings, worker.embed],
    )

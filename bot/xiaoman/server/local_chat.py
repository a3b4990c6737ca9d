"""The WebSocket of the terminal and `xiaoman ask`. The frames are listed in docs/api.md."""

import asyncio
import contextlib
from dataclasses import asdict
from functools import partial

from aiohttp import WSCloseCode, WSMsgType, web
from pydantic import BaseModel, ValidationError, field_validator

from xiaoman import character
from xiaoman.app import Service
from xiaoman.downloads import Progress
from xiaoman.llm.causes import cause_of
from xiaoman.messaging.events import Forgot, ServiceEvent
from xiaoman.messaging.language import session_language
from xiaoman.messaging.replies import Answer, Notice
from xiaoman.messaging.terminal import TERMINAL, as_text, local_message
from xiaoman.modes import modes
from xiaoman.server.local_turn import LONGEST_MESSAGE, run_turn
from xiaoman_adapters.channel import Outgoing
from xiaoman_harness.events import ContextUsage, Event, Text, ToolFinished, ToolStarted
from xiaoman_harness.messages import Json, ToolResult, UserMessage, new_id
from xiaoman_harness.models.model import ModelError
from xiaoman_memory import inbox, sessions, stories
from xiaoman_memory.errors import StorageError
from xiaoman_memory.sessions import OWNER

RECENT_MESSAGES, TYPED_LINES = 4, 200


class ChatRequest(BaseModel):
    """A message from a terminal, with the options of its turn."""

    id: int
    text: str
    mode: str | None = None
    workspace: str | None = None
    yes: bool = False
    diff: bool = False

    @field_validator("mode")
    @classmethod
    def _exists(cls, mode: str | None) -> str | None:
        if mode not in (None, *modes()):
            raise ValueError("no such mode")
        return mode


async def local_chat(service: Service, request: web.Request) -> web.StreamResponse:
    """With `?screen`, a person is reading: text is streamed, and her own messages come too."""
    socket = web.WebSocketResponse(max_msg_size=LONGEST_MESSAGE * 16)
    await socket.prepare(request)
    screen = "screen" in request.query
    frames: asyncio.Queue[Json] = asyncio.Queue()
    tasks: list[asyncio.Task[None]] = []
    with contextlib.ExitStack() as stack:
        stack.callback(lambda: [task.cancel() for task in tasks])
        stack.enter_context(service.events.listening(partial(_on_event, frames, screen)))
        if screen:
            try:
                await socket.send_json(await _hello(service))
            except StorageError as error:  # a bare close would make the terminal retry for ever
                await socket.send_json({"type": "error", "text": str(error)})
                return socket
            stack.enter_context(service.terminal.attached(partial(_show, service, socket)))
            service.background.start(partial(_warm, service, frames))
        tasks.append(asyncio.create_task(_write(service, socket, frames)))  # after `hello`
        async for frame in socket:
            text = frame.data if frame.type is WSMsgType.TEXT else ""
            try:
                sent = ChatRequest.model_validate_json(text)
            except ValidationError:
                await socket.close(code=WSCloseCode.UNSUPPORTED_DATA)
            else:
                tasks[:] = [task for task in tasks if not task.done()]
                tasks.append(asyncio.create_task(_answer(service, sent, screen, frames)))
    return socket


async def _answer(
    service: Service, sent: ChatRequest, streams: bool, frames: asyncio.Queue[Json]
) -> None:
    options = inbox.TurnOptions(sent.mode, sent.workspace, sent.yes, sent.diff)
    message = local_message(TERMINAL, new_id(), sent.text)._replace(options=options)
    turn = run_turn(service.intake, service.replies, message, streams)
    async with contextlib.aclosing(turn):
        async for update in turn:
            if frame := _frame(update):
                frames.put_nowait(frame | {"id": sent.id})


def _frame(update: Event | Notice | Answer) -> Json | None:
    match update:
        case Text(delta):
            return {"type": "text", "delta": delta}
        case ToolStarted(call, target):
            return {"type": "tool", "name": call.name, "target": " ".join(target.split())[:100]}
        case ToolFinished(result):
            return {"type": "tool_result", "name": result.name, "outcome": result.outcome}
        case ContextUsage(tokens, window):
            return {"type": "context", "tokens": tokens, "window": window}
        case Notice(text):
            return {"type": "notice", "text": text}
        case Answer():
            return {"type": "answer", "reply": update.whole, **asdict(update)}
    return None


async def _hello(service: Service) -> Json:
    settings, database = service.settings, service.database
    language = await session_language(database, settings, OWNER)
    session = await database.read(stories.owners_session)
    her = await character.current(database, language, session=session)
    fresh = (await database.read(sessions.preferences, session)).fresh_after is not None
    messages = [] if fresh else (await database.read(sessions.conversation, session)).messages
    said = [m for m in messages if m.text and not isinstance(m, ToolResult)][-RECENT_MESSAGES:]
    return {
        "type": "hello",
        "name": her.name,
        "greeting": her.greeting,
        "language": language,
        "commands": list(service.commands.by_name),
        "typed": [m.text for m in await database.read(inbox.latest, TERMINAL, TYPED_LINES)],
        "recent": [{"mine": isinstance(m, UserMessage), "text": m.text} for m in said],
    }


async def _warm(service: Service, frames: asyncio.Queue[Json]) -> None:
    try:
        await service.prompts.warm()
    except ModelError as error:
        language = await session_language(service.database, service.settings, OWNER)
        frames.put_nowait({"type": "notice", "text": cause_of(error, language)})
    frames.put_nowait({"type": "ready"})


async def _show(service: Service, socket: web.WebSocketResponse, message: Outgoing) -> None:
    language = await session_language(service.database, service.settings, OWNER)
    await socket.send_json({"type": "message", "text": as_text(message, language)})


def _on_event(frames: asyncio.Queue[Json], screen: bool, event: ServiceEvent) -> None:
    if isinstance(event, Progress):
        frames.put_nowait({"type": "progress", **asdict(event)})
    elif isinstance(event, Forgot) and screen:
        frames.put_nowait({"type": "forgot"})


async def _write(
    service: Service, socket: web.WebSocketResponse, frames: asyncio.Queue[Json]
) -> None:
    with contextlib.suppress(ConnectionError):
        while True:
            if (frame := await frames.get())["type"] == "forgot":
                frame = await _hello(service) | frame
            await socket.send_json(frame)

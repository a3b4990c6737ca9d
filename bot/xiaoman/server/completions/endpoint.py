"""The handlers. The service keeps the history, so only the last user message becomes a turn."""

import asyncio
import contextlib
import json
from collections.abc import AsyncGenerator

from aiohttp import web
from pydantic import ValidationError

from xiaoman.app import Service
from xiaoman.i18n import say
from xiaoman.messaging.replies import Answer, Notice
from xiaoman.messaging.terminal import API, local_message
from xiaoman.server.completions import side_tasks
from xiaoman.server.completions.request import CompletionRequest, newest_message
from xiaoman.server.completions.resending import Meaning, Position
from xiaoman.server.guard import error_response, invalid_response
from xiaoman.server.local_turn import run_turn
from xiaoman.session import media
from xiaoman_harness.events import Event, Status, Text, ToolStarted
from xiaoman_harness.messages import Json, new_id
from xiaoman_memory.errors import StorageError
from xiaoman_memory.sessions import OWNER

MODEL = "xiaoman"
TASK_HEADER, NEW_HEADER = "X-Xiaoman-Task", "X-Xiaoman-New"
NO_TASK = ("", "None", "{{TASK}}")  # what a front end's template gives for an ordinary message
REFUSALS = {
    Meaning.TOO_LATE: "take_back.not_the_last",
    Meaning.COMMAND_AGAIN: "take_back.command_again",
}
Updates = AsyncGenerator[Event | Notice | Answer]


class Refused(Exception):
    """A request that was sent again, and cannot be run again."""

    def __init__(self, phrase: str) -> None:
        self.phrase = phrase


async def list_models(_: web.Request) -> web.Response:
    model = {"id": MODEL, "object": "model", "created": 0, "owned_by": MODEL}
    return web.json_response({"object": "list", "data": [model]})


async def complete(service: Service, request: web.Request) -> web.StreamResponse:
    try:
        body = await asyncio.to_thread(CompletionRequest.model_validate_json, await request.read())
        updates = await _begin(service, request, body)
    except Refused as refused:
        response = error_response(400, say(service.settings.language, refused.phrase))
        # SillyTavern shows only the status line, which must be ASCII.
        response.set_status(400, say("en", refused.phrase))
        return response
    except ValidationError as error:
        return invalid_response(error)
    except ValueError as error:
        return error_response(400, str(error))
    now = int(service.clock.now().timestamp())
    head = {"id": f"chatcmpl-{new_id()}", "created": now, "model": MODEL}
    async with contextlib.aclosing(updates):
        return await (_streamed(request, head, updates) if body.stream else _whole(head, updates))


async def _begin(service: Service, request: web.Request, body: CompletionRequest) -> Updates:
    """Raises `Refused`, or ValueError for a malformed request."""
    language = service.settings.language
    is_marked = request.headers.get(TASK_HEADER, "").strip() not in NO_TASK
    if is_marked or await asyncio.to_thread(side_tasks.has_known_prompt, body):
        return side_tasks.answer(body, service.roles.model("background", OWNER), language)
    said = await asyncio.to_thread(newest_message, body)
    position, meaning = await asyncio.to_thread(Position.of, body), Meaning.NEW
    if NEW_HEADER not in request.headers:
        now, is_command = service.clock.now().timestamp(), service.commands.is_command(said.text)
        with contextlib.suppress(StorageError):  # the turn will name it
            meaning = await service.database.read(position.meaning, now, is_command)
    if meaning is Meaning.SIDE_TASK:
        return side_tasks.answer(body, service.roles.model("background", OWNER), language)
    if meaning in REFUSALS:
        raise Refused(REFUSALS[meaning])

    text = {Meaning.RETRY: "/retry", Meaning.EDIT: f"/edit {said.text}"}.get(meaning, said.text)
    message = local_message(API, position.new_key(), text)
    if meaning is not Meaning.RETRY:
        folder = service.settings.home.media
        images = [await asyncio.to_thread(media.store, folder, "image", x) for x in said.pictures]
        message = message._replace(images=images, notes=said.notes)
    return run_turn(service.intake, service.replies, message, bool(body.stream))


async def _whole(head: Json, updates: Updates) -> web.Response:
    [answer] = [update async for update in updates if isinstance(update, Answer)]
    if answer.status is Status.ERROR:
        response = error_response(502, answer.whole)
        response.headers["x-should-retry"] = "false"  # a client's retry would be a second message
        return response
    message = {"role": "assistant", "content": answer.whole}
    choice = {"index": 0, "message": message, "finish_reason": _finish_reason(answer)}
    return web.json_response(head | {"object": "chat.completion", "choices": [choice]})


async def _streamed(request: web.Request, head: Json, updates: Updates) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})

    async def write(data: Json) -> None:
        await response.write(f"data: {json.dumps(data, ensure_ascii=False)}\n\n".encode())

    async def chunk(delta: Json, finish: str | None = None) -> None:
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        await write(head | {"object": "chat.completion.chunk", "choices": [choice]})

    with contextlib.suppress(ConnectionError):
        await response.prepare(request)
        await chunk({"role": "assistant", "content": ""})
        streamed = gap = ""
        async for update in updates:
            if isinstance(update, Text):
                await chunk({"content": gap + update.delta})
                streamed, gap = streamed + gap + update.delta, ""
            elif isinstance(update, ToolStarted) and streamed:
                gap = "\n\n"
            elif isinstance(update, Answer) and update.status is Status.ERROR:
                await write({"error": {"message": update.addendum, "type": "xiaoman_error"}})
            elif isinstance(update, Answer):
                rest = update.addendum if streamed else update.whole
                await chunk({"content": f"\n\n{rest}" if streamed and rest else rest})
                await chunk({}, _finish_reason(update))
        await response.write(b"data: [DONE]\n\n")
    return response


def _finish_reason(answer: Answer) -> str:
    return "length" if answer.cut else "stop"

"""The calls of the Chat and Jobs screens. Messages themselves go through the window's socket."""

import base64
from functools import partial

from xiaoman import character
from xiaoman.app import Service
from xiaoman.character.active import card_in
from xiaoman.character.library import is_built_in
from xiaoman.character.portrait import MEDIA_TYPE
from xiaoman.features.controls.status import context_used
from xiaoman.i18n import Language
from xiaoman.llm.roles import ModelRoles
from xiaoman.server.page.chat.command import run
from xiaoman.server.page.chat.history import ChatHistory
from xiaoman.server.page.chat.jobs import JobCalls
from xiaoman.server.page.chat.markdown import markdown
from xiaoman.server.page.chat.marks import row_marks
from xiaoman.server.page.chat.media import file
from xiaoman.server.page.chat.stories import StoryCalls
from xiaoman.server.rpc import Calls, methods_of
from xiaoman.session.commands import Commands
from xiaoman.session.jobs.service import Jobs
from xiaoman.session.journal import FIXED_TOKENS
from xiaoman_harness.messages import Json
from xiaoman_memory import characters, sessions, stories, values
from xiaoman_memory.database import Database
from xiaoman_memory.sessions import OWNER


def calls(service: Service) -> Calls:
    settings, database = service.settings, service.database
    return {
        **methods_of(ChatHistory(database, service.commands.is_command)),
        **methods_of(JobCalls(service.jobs, service.intake, service.replies)),
        **methods_of(StoryCalls(service.stories.service, settings.timezone)),
        "her": partial(her, database, str(settings.timezone)),
        "context": partial(context, service.jobs, service.roles),
        "commands": partial(command_helps, service.commands),
        "run": partial(run, settings, database, service.clock),
        "file": partial(file, settings.home.media),
        "markdown": markdown,
        "marks": partial(row_marks, database, service.clock),
    }


async def her(database: Database, zone: str, language: Language) -> Json:
    session = await database.read(stories.owners_session)
    current = await character.current(database, language, session=session)
    card = await database.read(card_in, session)
    picture = (await database.read(characters.portraits)).get(card.name) if card else None
    portrait = picture and f"data:{MEDIA_TYPE};base64,{base64.b64encode(picture).decode()}"
    return {
        "name": current.name,
        "greeting": current.greeting,
        "zone": zone,
        "portrait": portrait,
        "built_in": card is None or is_built_in(card),
    }


async def context(jobs: Jobs, roles: ModelRoles) -> Json:
    """`fixed` are the tokens of her instructions and tools, as of the last turn."""
    preferences = await jobs.database.read(sessions.preferences, OWNER)
    conversation, window = await context_used(jobs, roles, preferences)
    fixed = int(await jobs.database.read(values.get, *FIXED_TOKENS) or 0)
    return {"tokens": fixed + conversation, "fixed": fixed, "window": window}


async def command_helps(commands: Commands, language: Language) -> dict[str, str]:
    return commands.helps(language)

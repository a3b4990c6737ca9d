"""The calls of the Chat screen. Messages themselves take the window's socket."""

from functools import partial

from xiaoman import character
from xiaoman.app import Service
from xiaoman.phrases import Language
from xiaoman.session.controls import context_used
from xiaoman.web.page.calls import Calls
from xiaoman.web.page.chat.command import run
from xiaoman.web.page.chat.history import around, earlier, search, step
from xiaoman.web.page.chat.markdown import markdown
from xiaoman_harness.messages import Json


def calls(service: Service) -> Calls:
    served = (her, context, commands, earlier, around, search, step, run)
    return {"markdown": markdown} | {each.__name__: partial(each, service) for each in served}


async def her(service: Service, language: Language) -> Json:
    current = await character.current(service.parts.database, language)
    zone = str(service.parts.settings.timezone)
    return {"name": current.name, "greeting": current.greeting, "zone": zone}


async def context(service: Service) -> Json:
    tokens, window = await context_used(service.parts)
    return {"tokens": tokens, "window": window}


async def commands(service: Service, language: Language) -> dict[str, str]:
    return service.commands.helps(language)

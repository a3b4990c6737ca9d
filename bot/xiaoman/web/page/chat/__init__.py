"""The calls of the Chat screen."""

from functools import partial

from xiaoman import character
from xiaoman.app import Service
from xiaoman.phrases import Language
from xiaoman.web.page.calls import Calls
from xiaoman_harness.messages import Json


def calls(service: Service) -> Calls:
    return {"her": partial(her, service)}


async def her(service: Service, language: Language) -> Json:
    current = await character.current(service.parts.database, language)
    zone = str(service.parts.settings.timezone)
    return {"name": current.name, "greeting": current.greeting, "zone": zone}

import asyncio
import importlib
import inspect
import json
from collections.abc import Awaitable, Callable, Mapping

from aiohttp import web
from pydantic import ValidationError, validate_call
from pydantic_core import to_json

from xiaoman.app import Service
from xiaoman.errors import UserError
from xiaoman.i18n.translation import translated
from xiaoman.server.guard import error_response, invalid_response
from xiaoman_memory.errors import StorageError

Calls = Mapping[str, Callable[..., Awaitable[object]]]
"""What `calls(service)` of a screen's module returns. `language` and `request` are filled in."""

SCREENS = ("chat", "memory", "agenda", "groups", "health", "settings")
checked = validate_call(config={"arbitrary_types_allowed": True})


class RpcRouter:
    """Runs the page's calls: typed functions, whose arguments come as one JSON object."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._screens: dict[str, Calls] = {}

    async def answer(self, request: web.Request) -> web.StreamResponse:
        calls = await self._calls_of(request.match_info["screen"])
        if not (call := calls.get(request.match_info["call"])):
            return error_response(404, "There is no such call.")
        language = request.query.get("language", "en")
        try:
            is_upload = request.content_type == "application/zip"  # the call reads it as a stream
            arguments = {} if is_upload else await asyncio.to_thread(_parse, await request.read())
            provided = {"language": language, "request": request}
            wanted = inspect.signature(call).parameters.keys() & provided
            result = await call(**arguments | {name: provided[name] for name in wanted})
        except ValidationError as error:
            return invalid_response(error, language)
        except UserError as error:
            return error_response(400, translated(language, str(error)))
        except StorageError as error:
            return error_response(507, translated(language, str(error)))
        if isinstance(result, web.StreamResponse):
            return result
        return web.json_response(body=to_json(result, inf_nan_mode="null"))

    async def _calls_of(self, screen: str) -> Calls:
        if screen in SCREENS and screen not in self._screens:
            module = await asyncio.to_thread(
                importlib.import_module, f"{__package__}.page.{screen}"
            )
            if screen not in self._screens:  # another request may have been quicker
                calls: Calls = module.calls(self._service)
                self._screens[screen] = {name: checked(f) for name, f in calls.items()}
        return self._screens.get(screen, {})


def methods_of(screen: object) -> Calls:
    """Each of its public coroutine methods is a call."""
    methods = inspect.getmembers(screen, inspect.iscoroutinefunction)
    return {name: method for name, method in methods if not name.startswith("_")}


def _parse(body: bytes) -> dict[str, object]:
    try:
        return {**json.loads(body or b"{}")}
    except (ValueError, TypeError, RecursionError):
        raise UserError("The body must be a JSON object.") from None

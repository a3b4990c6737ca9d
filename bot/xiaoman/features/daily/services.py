"""Fetches JSON from a service whose address is a setting."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError
from yarl import URL

from xiaoman.workspace.network.address_guard import AddressGuard
from xiaoman.workspace.network.fetch import fetch
from xiaoman_harness.tools import ToolFailure

Answer = TypeVar("Answer", bound=BaseModel)


async def fetch_json(guard: AddressGuard, url: URL, shape: type[Answer]) -> Answer:
    fetched = await fetch(guard.trusting(url), url, megabytes=1)
    try:
        return shape.model_validate_json(fetched.body)
    except ValidationError:
        raise ToolFailure(f"{url.host} answered, but not with the expected data") from None

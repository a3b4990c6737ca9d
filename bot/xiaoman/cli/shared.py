"""What the commands have in common. Heavy imports wait until a command runs."""

import contextlib
import json
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Annotated

import typer

from xiaoman.home import Home

if TYPE_CHECKING:
    from xiaoman.settings import Settings
    from xiaoman_memory.database import Database

AsJson = Annotated[bool, typer.Option("--json", help="Print only JSON.")]


def load() -> "Settings":
    from xiaoman.settings import load_settings

    return load_settings()


@contextlib.asynccontextmanager
async def database_of(home: Home) -> AsyncIterator["Database"]:
    """Safe beside a running service."""
    from xiaoman_memory.database import Database

    home.create()
    database = await Database.open(home.database)
    try:
        yield database
    finally:
        await database.close()


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False))

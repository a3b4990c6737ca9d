"""`xiaoman story`: lists stories, and imports and exports them as SillyTavern chat logs."""

import asyncio
import time
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from xiaoman.cli.shared import AsJson, load, print_result
from xiaoman.errors import UserError
from xiaoman.home.database import database_of, transact

story = typer.Typer(help="List, import and export stories.")


@story.command("list")
def list_all(as_json: AsJson = False) -> None:
    """List the stories, the latest first."""
    from xiaoman.features.stories.service import summaries

    settings = load()
    rows = transact(settings.home, lambda db: summaries(db, settings.language))
    lines = (f"{row['id']}  {row['name']}, messages: {row['messages']}" for row in rows)
    print_result(as_json, rows, "\n".join(lines) or "No stories. In a chat, send `/story NAME`.")


@story.command("import")
def import_file(
    file: Path,
    character: Annotated[
        str | None, typer.Option(help="Its card, if that has another name than in the log.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Import a SillyTavern chat (JSONL) as a new story."""
    from xiaoman.features.memory.files.times import read_time
    from xiaoman.features.stories import chat_log, importing

    settings = load()
    with file.open("rb") as opened:
        data = opened.read(chat_log.MOST_MEGABYTES * 2**20 + 1)
    log = chat_log.read(data, time.time(), partial(read_time, zone=settings.timezone), "en")

    async def store() -> tuple[int, str]:
        async with database_of(settings.home) as database:
            added, told = await importing.store(database, log, character, "en")
        return added.id, told

    number, told = asyncio.run(store())
    counts = {"id": number, "messages": len(log.lines), "hidden": log.hidden}
    print_result(as_json, counts, f"{told} In a chat, `/story {number}` enters it.")


@story.command()
def export(number: int, file: Path, as_json: AsJson = False) -> None:
    """Write a story to a new file, as a SillyTavern chat."""
    from xiaoman.features.stories import chat_log
    from xiaoman.features.stories.service import numbered

    settings = load()
    language = settings.language
    data = transact(
        settings.home, lambda db: chat_log.write(db, numbered(db, number, "en"), language)
    )
    try:
        with file.open("xb") as opened:
            opened.write(data)
    except OSError as error:
        raise UserError(f"Cannot write {file}: {error.strerror}. Choose another path.") from None
    print_result(as_json, {"file": str(file)}, f"Wrote {file}.")

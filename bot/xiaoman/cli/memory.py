"""`xiaoman memory`: search, inspect, forget, import and export, also while she runs."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from xiaoman.cli.shared import AsJson, load, print_result
from xiaoman.errors import UserError
from xiaoman.home.database import database_of

if TYPE_CHECKING:
    from xiaoman.features.memory.cli import Answers, MemoryCli

Id = Annotated[str, typer.Argument(help="An id from `list`, `diary` or `search`.")]
Audience = Annotated[
    str, typer.Option(help="Whose memory: owner, CHANNEL:group:ID or CHANNEL:user:ID.")
]

memory = typer.Typer(
    help="Search, inspect, forget, import and export what she remembers.", no_args_is_help=True
)


@memory.command("import")
def import_file(file: Path, audience: Audience = "owner", as_json: AsJson = False) -> None:
    """Read in messages or facts. It takes JSON lines (id, time, speaker, text), an export, a
    SillyTavern log, a .md file, or ChatGPT's or Telegram's export as a file, zip or folder."""
    _run(lambda cli: cli.import_file(file, audience), as_json)


@memory.command("export")
def export_file(file: Path, as_json: AsJson = False) -> None:
    """Write every memory of every audience to a file. It is JSON lines, which `import` reads."""
    _run(lambda cli: cli.export_file(file), as_json)


@memory.command()
def search(
    query: Annotated[str | None, typer.Argument(help="What to look for.")] = None,
    queries: Annotated[Path | None, typer.Option(help="JSON lines of id, query, time.")] = None,
    k: Annotated[int, typer.Option("-k", min=1, help="How many hits.")] = 10,
    audience: Audience = "owner",
    as_json: AsJson = False,
) -> None:
    """Search as a turn does. A turn is shown only the first few hits that fit."""
    if (query is None) == (queries is None):
        raise UserError("Give either a QUERY or --queries FILE.")
    _run(lambda cli: cli.search(queries or query or "", k, audience), as_json)


@memory.command("list")
def list_facts(audience: Audience = "owner", as_json: AsJson = False) -> None:
    """Show the brief as she sees it, and then the other facts."""
    _run(lambda cli: cli.list_facts(audience), as_json)


@memory.command()
def diary(audience: Audience = "owner", as_json: AsJson = False) -> None:
    """Show her diary by day, the newest first."""
    _run(lambda cli: cli.diary(audience), as_json)


@memory.command()
def edit(id: Id, text: str, as_json: AsJson = False) -> None:
    """Correct a fact or a diary entry."""
    _run(lambda cli: cli.edit(id, text), as_json)


@memory.command()
def why(id: Id, as_json: AsJson = False) -> None:
    """Show where a memory came from."""
    _run(lambda cli: cli.why(id), as_json)


@memory.command()
def forget(
    id: Annotated[str, typer.Argument(help="An id, or words that the memories hold.")],
    yes: Annotated[bool, typer.Option("--yes", help="Go ahead even if much would go.")] = False,
    audience: Audience = "owner",
    as_json: AsJson = False,
) -> None:
    """Forget something for good. Every message, record and file that repeats it goes too."""
    _run(lambda cli: cli.forget(id, audience, yes), as_json)


@memory.command()
def approve(id: Id, as_json: AsJson = False) -> None:
    """Accept one of her guesses."""
    _run(lambda cli: cli.change("approve", id), as_json)


@memory.command()
def reject(id: Id, as_json: AsJson = False) -> None:
    """Drop one of her guesses."""
    _run(lambda cli: cli.change("reject", id), as_json)


@memory.command()
def share(id: Id, as_json: AsJson = False) -> None:
    """Let her use a fact in every group and with every stranger."""
    _run(lambda cli: cli.change("share", id), as_json)


@memory.command()
def unshare(id: Id, as_json: AsJson = False) -> None:
    """Make a shared fact private again."""
    _run(lambda cli: cli.change("unshare", id), as_json)


def _run(work: "Callable[[MemoryCli], Awaitable[Answers]]", as_json: bool) -> None:
    from xiaoman.features.memory.cli import MemoryCli

    async def answers() -> "Answers":
        settings = load()
        async with database_of(settings.home) as database:
            return await work(MemoryCli(settings, database))

    for data, text in asyncio.run(answers()):
        print_result(as_json, data, text)

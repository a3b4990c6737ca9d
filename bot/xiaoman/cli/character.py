"""`xiaoman character`: cards and lorebooks. A running service follows from its next turn."""

import json
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

if TYPE_CHECKING:
    from xiaoman.settings import Settings
    from xiaoman_memory.database import Connection

T = TypeVar("T")
AsJson = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
Name = Annotated[str, typer.Argument(help="A name from `xiaoman character list`.")]

PREVIEW_CHARACTERS = 60
STATUS = {
    ("card", "everyone"): "character, in use",
    ("card", "nobody"): "character",
    ("lorebook", "everyone"): "lorebook, for everyone",
    ("lorebook", "owner"): "lorebook, for your private chats only",
    ("lorebook", "nobody"): "lorebook, off",
}

character = typer.Typer(help="Import, choose and inspect character cards and lorebooks.")


class Audience(StrEnum):
    OWNER = "owner"
    EVERYONE = "everyone"
    NOBODY = "nobody"


@character.command("import")
def import_file(file: Path, as_json: AsJson = False) -> None:
    """Import a card (JSON, PNG or CHARX) or a world-info file."""
    from xiaoman.character import library, summary

    settings = _settings()
    upload = library.read_file(file, settings.language)
    item, is_new = _transact(settings, lambda db: library.add(db, upload))
    about = summary.details(item, upload.content, settings.language)
    if as_json:
        _print_json(about)
        return
    typer.echo(f"{'Imported' if is_new else 'Already imported:'} {_line(about)}")
    if is_new and item.name != upload.content.name:
        typer.echo(f'The name "{upload.content.name}" was taken; both are kept.')
    typer.echo(_size(about))
    if item.kind == "card":
        typer.echo("To switch, give this name to `xiaoman character use`.")


@character.command("list")
def list_all(as_json: AsJson = False) -> None:
    """List the characters and lorebooks."""
    from xiaoman.character import library, summary

    settings = _settings()
    items = _transact(settings, lambda db: library.listing(db, settings.language))
    rows = [summary.headline(item) for item in items]
    if as_json:
        _print_json(rows)
    else:
        typer.echo("\n".join(map(_line, rows)))


@character.command()
def use(
    name: Name,
    greeting: Annotated[int, typer.Option(help="Which of a card's greetings she opens with.")] = 1,
    audience: Annotated[
        Audience | None, typer.Option("--for", help="Whose chats a lorebook reaches.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Switch character, keeping the conversation and memory; or say whom a lorebook reaches."""
    from xiaoman.character import library, summary
    from xiaoman_memory.characters import Reach

    settings = _settings()
    reach = Reach(audience.value) if audience else None
    item = _transact(settings, lambda db: library.use(db, name, settings.language, greeting, reach))
    if as_json:
        _print_json(summary.headline(item))
    else:
        typer.echo(_line(summary.headline(item)))


@character.command()
def show(
    name: Annotated[str | None, typer.Argument(help="By default, the character in use.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show a character or a lorebook."""
    from xiaoman.character import library, summary

    settings = _settings()
    item, content = _transact(settings, lambda db: library.find(db, name, settings.language))
    about = summary.details(item, content, settings.language)
    if as_json:
        _print_json(about)
        return
    greetings = (f"Greeting {n}: {text}" for n, text in enumerate(about["greetings"], start=1))
    lore = "\n".join(map(_entry_line, about["lore"]))
    parts = (_line(about), about["description"], *greetings, lore, _size(about))
    typer.echo("\n\n".join(filter(None, parts)))


@character.command()
def remove(
    name: Name, yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False
) -> None:
    """Delete an imported card or lorebook. Conversations and memories stay."""
    from xiaoman.character import library

    settings = _settings()
    item, _ = _transact(settings, lambda db: library.find(db, name, settings.language))
    if not yes:
        typer.confirm(f"Delete {item.name}?", abort=True)
    _transact(settings, lambda db: library.remove(db, item.name, settings.language))
    typer.echo(f"Deleted {item.name}.")


def _settings() -> "Settings":
    from xiaoman.settings import load_settings

    return load_settings()


def _transact(settings: "Settings", job: "Callable[[Connection], T]") -> T:
    import asyncio

    from xiaoman_memory.database import Database

    async def run() -> T:
        database = await Database.open(settings.home.database)
        try:
            return await database.write(job)
        finally:
            await database.close()

    settings.home.create()
    return asyncio.run(run())


def _print_json(value: object) -> None:
    typer.echo(json.dumps(value, ensure_ascii=False, indent=2).encode())  # UTF-8 on any console


def _line(about: dict[str, Any]) -> str:
    return f"{about['name']} ({STATUS[about['kind'], about['for']]})"


def _size(about: dict[str, Any]) -> str:
    lore = about["lore"]
    size = f"Up to {about['prompt_tokens']:,} tokens in every prompt."
    usable = sum(entry["usable"] for entry in lore)
    return f"{size} Lore entries: {len(lore)}, of which {usable} can apply." if lore else size


def _entry_line(entry: dict[str, Any]) -> str:
    when = "always" if entry["constant"] else ", ".join(entry["keys"])
    preview = " ".join(entry["content"].split())[:PREVIEW_CHARACTERS]
    return f"- [{when if entry['usable'] else 'never'}] {preview}"

"""`xiaoman character`: cards and lorebooks. A running service follows from its next turn."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from xiaoman.cli.shared import AsJson, load, print_json, print_result
from xiaoman.errors import UserError
from xiaoman.home.database import transact

Name = Annotated[str, typer.Argument(help="A name from `xiaoman character list`.")]

Audience = Literal["owner", "everyone", "nobody"]
PREVIEW_CHARACTERS = 60
STATUS = {
    ("card", "everyone"): "character, in use",
    ("card", "nobody"): "character",
    ("lorebook", "everyone"): "lorebook, for everyone",
    ("lorebook", "owner"): "lorebook, for your private chats only",
    ("lorebook", "nobody"): "lorebook, off",
}

character = typer.Typer(help="Import, choose, inspect and export character cards and lorebooks.")


@character.command("import")
def import_file(file: Path, as_json: AsJson = False) -> None:
    """Import a card (JSON, PNG or CHARX) or a world-info file."""
    from xiaoman.character import library, summary

    settings = load()
    upload = library.read_file(file, settings.language)
    item, is_new = transact(settings.home, lambda db: library.add(db, upload))
    about = summary.details(item, upload.content, settings.language) | {"ignored": upload.ignored}
    if as_json:
        print_json(about)
        return
    typer.echo(f"{'Imported' if is_new else 'Already imported:'} {_line(about)}")
    if is_new and item.name != upload.content.name:
        typer.echo(f'The name "{upload.content.name}" was taken; both are kept.')
    typer.echo(_size(about))
    if upload.ignored:
        typer.echo(f"Ignored, and kept for export: {', '.join(upload.ignored)}")
    if item.kind == "card":
        typer.echo("To switch, give this name to `xiaoman character use`.")


@character.command("list")
def list_all(as_json: AsJson = False) -> None:
    """List the characters and lorebooks."""
    from xiaoman.character import library, summary

    settings = load()
    items = transact(settings.home, lambda db: library.listing(db, settings.language))
    rows = [summary.headline(item) for item in items]
    print_result(as_json, rows, "\n".join(map(_line, rows)))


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

    settings = load()
    reach = Reach(audience) if audience else None
    item = transact(
        settings.home, lambda db: library.use(db, name, settings.language, greeting, reach)
    )
    print_result(as_json, summary.headline(item), _line(summary.headline(item)))


@character.command()
def show(
    name: Annotated[str | None, typer.Argument(help="By default, the character in use.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show a character or a lorebook."""
    from xiaoman.character import library, summary

    settings = load()
    item, content = transact(settings.home, lambda db: library.find(db, name, settings.language))
    about = summary.details(item, content, settings.language)
    if as_json:
        print_json(about)
        return
    greetings = (f"Greeting {n}: {text}" for n, text in enumerate(about["greetings"], start=1))
    lore = "\n".join(map(_entry_line, about["lore"]))
    parts = (_line(about), about["description"], *greetings, lore, _size(about))
    typer.echo("\n\n".join(filter(None, parts)))


@character.command()
def export(
    name: Name,
    file: Annotated[Path, typer.Argument(help="Its ending, .png, .json or .charx, is the format.")],
    force: Annotated[bool, typer.Option("--force", help="Write over any file.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write a V3 card with all that it came with, or a lorebook as JSON."""
    from xiaoman.character import library
    from xiaoman.character.export import packed

    settings = load()
    stored = transact(settings.home, lambda db: library.stored(db, name, settings.language))
    data = packed(stored, file.suffix.lower().removeprefix("."))
    if not force and file.is_file() and file.read_bytes() not in (b"", data):
        raise UserError(f"{file} exists. Choose another name, or add --force.")
    file.write_bytes(data)
    about = {"name": stored.item.name, "file": str(file)}
    print_result(as_json, about, f"Wrote {stored.item.name} to {file}.")


@character.command()
def remove(
    name: Name, yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False
) -> None:
    """Delete an imported card or lorebook. Conversations and memories stay."""
    from xiaoman.character import library

    settings = load()
    item, _ = transact(settings.home, lambda db: library.find(db, name, settings.language))
    if not yes:
        typer.confirm(f"Delete {item.name}?", abort=True)
    transact(settings.home, lambda db: library.remove(db, item.name, settings.language))
    typer.echo(f"Deleted {item.name}.")


def _line(about: dict[str, Any]) -> str:
    return f"{about['name']} ({STATUS[about['kind'], about['for']]})"


def _size(about: dict[str, Any]) -> str:
    lore = about["lore"]
    tokens, limit = about["prompt_tokens"], about["prompt_limit"]
    size = f"About {min(tokens, limit):,} tokens in every prompt"
    size += f", cut from {tokens:,}." if tokens > limit else "."
    usable = sum(entry["usable"] for entry in lore)
    return f"{size} Lore entries: {len(lore)}, of which {usable} can apply." if lore else size


def _entry_line(entry: dict[str, Any]) -> str:
    when = "always" if entry["constant"] else ", ".join(entry["keys"])
    preview = " ".join(entry["content"].split())[:PREVIEW_CHARACTERS]
    return f"- [{when if entry['usable'] else 'never'}] {preview}"

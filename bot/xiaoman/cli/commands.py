"""The commands. Each imports what it needs when it runs, so that all of them start quickly."""

import asyncio
import sys
from pathlib import Path
from typing import Annotated

import typer

from xiaoman.cli.character import character
from xiaoman.cli.code import code, gate
from xiaoman.cli.login import login
from xiaoman.cli.mcp import mcp
from xiaoman.cli.memory import memory
from xiaoman.cli.open import open_page
from xiaoman.cli.pet import pet
from xiaoman.cli.remind import remind, reminders
from xiaoman.cli.service import service
from xiaoman.cli.shared import AsJson, load
from xiaoman.cli.speech import call, say, transcribe
from xiaoman.cli.story import story
from xiaoman.errors import UserError

# Plain tracebacks: the pretty ones show local variables, which may hold keys.
app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.add_typer(character, name="character")
app.add_typer(story, name="story")
app.add_typer(memory, name="memory")
for command in (code, gate, remind, transcribe, say, call, pet):
    app.command()(command)
app.command("open")(open_page)
app.add_typer(reminders, name="reminders")
app.add_typer(mcp, name="mcp")
app.add_typer(login, name="login")
app.add_typer(service, name="service")


@app.callback(invoke_without_command=True)
def chat(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Xiaoman, a self-hosted AI companion. With no command, chat with her in this terminal."""
    if version:
        from importlib import metadata

        typer.echo(f"xiaoman {metadata.version('xiaoman')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        from xiaoman.cli.chat import chat_in_terminal

        asyncio.run(chat_in_terminal(load()))


@app.command()
def serve() -> None:
    """Run the service, with no chat in this terminal."""
    from xiaoman.cli.serve import run_service

    run_service()


@app.command()
def stop() -> None:
    """Stop the running service. A turn under way goes on at the next start."""
    from xiaoman.cli.stop import stop_service
    from xiaoman.settings import find_home

    typer.echo("Stopped." if stop_service(find_home()) else "She is not running.")


@app.command()
def ask(
    text: Annotated[str, typer.Argument(help="What to say; - reads it from standard input.")],
    mode: Annotated[str | None, typer.Option(help="chat, work, code or learn.")] = None,
    workspace: Annotated[
        Path | None,
        typer.Option(
            help="The folder to work in.", exists=True, file_okay=False, resolve_path=True
        ),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Approve all that is not denied.")] = False,
    as_json: AsJson = False,
) -> None:
    """One turn in your conversation, whether or not the service runs."""
    from xiaoman.cli.ask import ask_once

    text = sys.stdin.read() if text == "-" else text
    asyncio.run(ask_once(load(), text, mode, workspace, yes, as_json))


@app.command()
def setup(
    channel: Annotated[
        str | None, typer.Argument(help="discord, qqbot or satori: connect this channel instead.")
    ] = None,
) -> None:
    """Connect a vendor's model or Ollama, go back to the embedded one, or connect a channel."""
    if channel:
        from xiaoman.cli.channel_setup import set_up_channel

        set_up_channel(channel.lower())
        return
    from xiaoman.cli.setup import run_wizard

    run_wizard()


@app.command()
def doctor(as_json: AsJson = False) -> None:
    """Say what is wrong, and how to fix it."""
    from xiaoman.cli.doctor import report

    asyncio.run(report(as_json))


@app.command()
def pair(
    new: Annotated[
        bool, typer.Option("--new", help="Cancel the open code, which the page may be showing.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Print a code that links the chat account which sends it to you."""
    from xiaoman.cli.pair import print_code

    asyncio.run(print_code(load().home, new, as_json))


@app.command()
def unpair(
    channel: Annotated[str, typer.Argument()] = "",
    id: Annotated[str, typer.Argument()] = "",
    as_json: AsJson = False,
) -> None:
    """End a chat account's link to you, as in `unpair qq 12345`. Alone, it lists your accounts."""
    from xiaoman.cli.pair import unpair_or_list

    asyncio.run(unpair_or_list(load().home, channel.lower(), id, as_json))


@app.command()
def backup(file: Path) -> None:
    """Write all of her data, without keys, to one checked zip file. She may be running."""
    from xiaoman.cli.backups import write_backup

    write_backup(file)


@app.command()
def restore(
    file: Annotated[
        Path | None, typer.Argument(help="A backup, or the folder that a restore set aside.")
    ] = None,
    daily: Annotated[
        bool, typer.Option("--daily", help="Stop her, and go back to the database's daily copy.")
    ] = False,
) -> None:
    """Bring back a backup with its settings. What is there now is set aside, not deleted."""
    from xiaoman.cli.backups import restore_from

    restore_from(file, daily)


@app.command()
def reset() -> None:
    """Erase all conversations, memories, characters and reminders. Settings stay."""
    from xiaoman.home.contents import erase

    home = load().home
    with home.claimed():
        typer.echo(
            f"This erases all conversations, memories, characters and reminders in {home.path},\n"
            "with her automatic copies and what a restore has set aside. It also unpairs your\n"
            "accounts, and logs browsers out."
        )
        if typer.prompt('Type "reset" to go on', default="", show_default=False).strip() != "reset":
            raise UserError('Nothing was erased, since you did not type "reset".')
        erase(home)
    typer.echo("Erased. Your settings, keys, skills, stickers, backup zips and rescued files stay.")
    typer.echo("To use a chat app again, run `xiaoman pair`.")

"""`xiaoman remind` and `xiaoman reminders`. A running service sees a change within seconds."""

from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from xiaoman.cli.shared import AsJson, database_of, load, print_json
from xiaoman.errors import UserError

if TYPE_CHECKING:
    from xiaoman.proactive.reminders.book import Book
    from xiaoman.proactive.reminders.requests import Request
    from xiaoman.proactive.reminders.wording import Wording
    from xiaoman.settings import Settings
    from xiaoman_memory.reminders import Reminder

T = TypeVar("T")
Number = Annotated[int, typer.Argument(help="A number from `xiaoman reminders list`.")]

YEARS = range(2005, 2200)  # for which the calendars have data

reminders = typer.Typer(help="List, change, snooze and cancel reminders and scheduled tasks.")


def remind(
    text: Annotated[list[str], typer.Argument(help="When and what, in Chinese or English.")],
    now: Annotated[str | None, typer.Option(help="Read the text as if at this ISO time.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show it and set nothing.")] = False,
    task: Annotated[
        bool, typer.Option("--task", help="She does it herself, in Work mode.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Set a reminder, such as "tomorrow at 9am call the bank". It needs no model."""
    from xiaoman.modes import modes
    from xiaoman.proactive.reminders.book import as_task
    from xiaoman.proactive.reminders.requests import NeedsAnswer
    from xiaoman_harness.messages import well_formed

    sentence = well_formed(" ".join(text))
    settings, request, wording = _context(sentence, now)
    try:
        reminder = request.from_sentence(sentence)
    except NeedsAnswer as question:
        if not as_json:
            raise
        print_json({"times": [], "text": question.errand, "question": str(question)})
        return
    reminder = as_task(reminder, modes()["work"]) if task else reminder
    if not dry_run:
        reminder = _with_book(lambda book: book.add(reminder), sentence, now)
    if as_json:
        print_json(_described(reminder, wording) | {"question": None})
    elif dry_run:
        typer.echo("\n".join([wording.line(reminder), *wording.details(reminder)]))
    else:
        typer.echo(wording.confirmation(reminder))
    if not dry_run and not settings.home.door.exists():
        typer.echo("She is not running. Start her with `xiaoman serve` before then.", err=True)


@reminders.callback(invoke_without_command=True)
def list_by_default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_all()


@reminders.command("list")
def list_all(as_json: AsJson = False) -> None:
    """List what is still to come, soonest first."""
    pending, (_, _, wording) = _with_book(lambda book: book.pending()), _context()
    if as_json:
        print_json([_described(reminder, wording) for reminder in pending])
    else:
        typer.echo(wording.listing(pending))


@reminders.command()
def change(
    number: Number,
    when: Annotated[str, typer.Option(help="The new time.")] = "",
    text: Annotated[str, typer.Option(help="The new text.")] = "",
) -> None:
    """Give a reminder another time or text."""
    changed = _with_book(lambda book: book.change(number, when, text), when + text)
    typer.echo(_context(when + text)[2].confirmation(changed))


@reminders.command()
def snooze(
    number: Annotated[int | None, typer.Argument(help="By default, the last that came.")] = None,
    when: Annotated[str, typer.Option(help="By default, in ten minutes.")] = "",
) -> None:
    """Have a reminder come once more."""
    again = _with_book(lambda book: book.snooze(number, when), when)
    typer.echo(_context(when)[2].confirmation(again))


@reminders.command()
def cancel(number: Number) -> None:
    """Cancel a reminder, with all of its repeats."""
    typer.echo(_with_book(lambda book: book.cancel(number)))


def _context(said: str = "", now: str | None = None) -> "tuple[Settings, Request, Wording]":
    from xiaoman.phrases import language_of
    from xiaoman.proactive.reminders.requests import Request
    from xiaoman.proactive.reminders.wording import Wording
    from xiaoman_harness.messages import new_id

    settings = load()
    zone, language = settings.timezone, language_of(said) or settings.language
    moment = datetime.now(UTC) if now is None else _moment(now)
    request = Request(new_id(), moment.replace(tzinfo=moment.tzinfo or zone), zone, language)
    return settings, request, Wording(zone, language, markdown=False)


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise UserError("--now needs an ISO time, such as 2026-03-10T22:15:00+08:00.") from None
    if moment.year not in YEARS:
        raise UserError(f"--now needs a year from {YEARS[0]} to {YEARS[-1]}.")
    return moment


def _with_book(job: "Callable[[Book], Awaitable[T]]", said: str = "", now: str | None = None) -> T:
    import asyncio

    from xiaoman.proactive.reminders.book import Book

    settings, request, wording = _context(said, now)

    async def run() -> T:
        async with database_of(settings.home) as database:
            return await job(Book(database, request, wording))

    return asyncio.run(run())


def _described(reminder: "Reminder", wording: "Wording") -> dict[str, object]:
    return {
        "id": reminder.id or None,
        "times": [moment.isoformat(timespec="seconds") for moment in wording.times(reminder)],
        "text": reminder.text,
        "task": reminder.mode is not None,
        "note": wording.caveat(reminder) or None,
    }

"""Her folder in the vault. Its notes hold the exercises, and the database their due dates."""

import asyncio
import logging
from collections.abc import Callable, Sequence

from xiaoman.features.learn import exercise_markdown, progress
from xiaoman.features.learn.context import LearnContext
from xiaoman.features.learn.vault import Vault, is_note
from xiaoman.features.learn.writing import (
    UNLINKABLE,
    Revision,
    appended,
    open_note,
    with_front_matter,
)
from xiaoman.i18n import say
from xiaoman_harness.clock import Clock
from xiaoman_harness.tools import ToolFailure
from xiaoman_memory import exercises
from xiaoman_memory.database import Database
from xiaoman_memory.exercises import Exercise, ExerciseProgress

log = logging.getLogger(__name__)

FIRST_REVIEW_SECONDS = 86_400
LONGEST_TOPIC = 60


async def sync_exercises(vault: Vault, folder: str, database: Database, clock: Clock) -> None:
    """Updates the database with what the owner has corrected, moved or deleted in the notes."""
    found = await asyncio.to_thread(_written_in, vault, folder)
    known = await database.read(exercises.all_progress)
    if set(found) != {each.exercise for each in known}:
        first_due = clock.now().timestamp() + FIRST_REVIEW_SECONDS
        await database.write(exercises.keep_only, found, first_due)


def _written_in(vault: Vault, folder: str) -> list[Exercise]:
    found: dict[str, Exercise] = {}
    for name in filter(is_note, vault.under(folder)):
        try:
            text = vault.read(name).text
        except ToolFailure as error:
            log.warning("Its exercises are left out: %s", error)
            continue
        for exercise in exercise_markdown.found_in(text, topic=name[: -len(".md")]):
            found.setdefault(exercise.id, exercise)
    return list(found.values())


async def synced_progress(context: LearnContext) -> list[ExerciseProgress]:
    await asyncio.to_thread(context.vault.require)
    folder = context.settings.learn.folder
    await sync_exercises(context.vault, folder, context.database, context.clock)
    return await context.database.read(exercises.all_progress)


def progress_note(context: LearnContext) -> str:
    return f"{context.settings.learn.folder}/Progress.md"


def topic_note(context: LearnContext, topic: str) -> str:
    title = " ".join(UNLINKABLE.sub(" ", topic).replace("/", " ").split()).strip(". ")
    return f"{context.settings.learn.folder}/Exercises/{title[:LONGEST_TOPIC] or '-'}.md"


async def append_exercises(context: LearnContext, note: str, new: Sequence[Exercise]) -> None:
    title = say(context.turn.language, "learn.answer")
    text = "\n".join(exercise_markdown.written(exercise, title) for exercise in new)
    await _change(context, note, lambda before: appended(before, text))
    await sync_exercises(
        context.vault, context.settings.learn.folder, context.database, context.clock
    )


async def write_progress(context: LearnContext) -> str:
    """Returns what to tell the model if it failed. The next write makes up for a failed one."""
    all_progress = await context.database.read(exercises.all_progress)
    summary = progress.summary(all_progress, context.settings.timezone, context.turn.language)
    try:
        await _change(context, progress_note(context), lambda x: progress.with_summary(x, summary))
    except ToolFailure as error:
        return f" The progress note was not updated: {error}."
    return ""


async def _change(context: LearnContext, name: str, change: Callable[[str], str]) -> None:
    file, before = await open_note(context.editor, name)
    if file.name.casefold() != name.casefold():  # nobody was asked, so it stays in her folder
        raise ToolFailure(f"{name} is a link to another place")
    after = change(with_front_matter("", context.today) if before is None else before)
    await Revision(file, before, after).save(context.editor)

"""The tools for exercises. They write only in her own folder, so they need no approval."""

import asyncio
import re
from dataclasses import replace
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from xiaoman.features.learn import exercise_markdown, exercise_notes, schedule
from xiaoman.features.learn.context import LearnContext
from xiaoman.features.learn.exercise_notes import synced_progress, write_progress
from xiaoman.features.learn.note import WikiLink
from xiaoman_harness.policy import Intent, Risk
from xiaoman_harness.tools import Effect, ToolFailure, tool
from xiaoman_memory import exercises
from xiaoman_memory.exercises import Exercise
from xiaoman_memory.words import folded

LISTED = 10
# Obsidian loads a picture or a frame as it shows the note, and Templater and Dataview run code.
ACTIVE_CONTENT = re.compile(
    r"!\[(?!\[)|!\[.*\][(\[]|<[a-z][\w-]*[\s/][^=]*=|<style|<%|dataview|`\s*\$?=",
    re.IGNORECASE | re.DOTALL,
)
Words = Annotated[str, Field(min_length=1, max_length=2000)]


# No docstring, since it would go into the tool's schema.
class Item(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)

    question: Words
    answer: Words
    source: Annotated[str, Field(max_length=300, description="[[Note#Heading]]")] = ""

    @property
    def link(self) -> WikiLink | None:
        return WikiLink.parse(" ".join(self.source.split())) if self.source else None


async def _adding(context: LearnContext, topic: str, items: list[Item]) -> Intent:
    texts = [f"{item.link or ''}\n{item.question}\n= {item.answer}".strip() for item in items]
    is_inert = not any(map(ACTIVE_CONTENT.search, [topic, *texts]))
    note = exercise_notes.topic_note(context, topic)
    return Intent(Risk.WRITE, note, "\n".join(texts), routine=is_inert)


@tool(effect=Effect.IDEMPOTENT, family="vault", intent=_adding)
async def add_exercises(
    context: LearnContext,
    topic: str,
    items: Annotated[list[Item], Field(min_length=1, max_length=30)],
) -> str:
    """Save exercises for spaced review. Each question must make sense alone, weeks from now."""
    known = {each.exercise.id for each in await synced_progress(context)}
    note = exercise_notes.topic_note(context, topic)
    links = [item.link for item in items if item.link]
    if dead := await asyncio.to_thread(context.vault.dead_links, links, note):
        raise ToolFailure(f"these sources lead nowhere: {', '.join(map(str, dead))}")
    ids = [exercise_markdown.id_of(item.question) for item in items]
    new = {
        id: Exercise(id, topic, item.question, item.answer, str(item.link or ""))
        for id, item in zip(ids, items, strict=True)
        if id not in known
    }
    if new:
        await exercise_notes.append_exercises(context, note, list(new.values()))
    said = ", ".join(id if id in new else f"{id} (saved before; left as it was)" for id in ids)
    return f"Saved in {note}, in order: {said}.{await write_progress(context)}"


async def _listing(context: LearnContext, topic: str) -> Intent:
    return Intent(Risk.READ, topic)


@tool(effect=Effect.READ, family="vault", intent=_listing, foreign=True)
async def list_exercises(context: LearnContext, topic: str = "") -> str:
    """The exercises to ask next, with their answers."""
    now, all_progress = context.clock.now().timestamp(), await synced_progress(context)
    own = [each for each in all_progress if folded(topic) in folded(each.exercise.topic)]
    if not own:
        topics = dict.fromkeys(each.exercise.topic.rpartition("/")[2] for each in all_progress)
        return f"There are none. Topics: {', '.join(topics) or 'none yet'}."
    own.sort(key=lambda each: each.due > now and each.last_mark is not None)
    lines = [f"{len(own)} exercises, {sum(each.due <= now for each in own)} due."]
    for each in own[:LISTED]:
        state = (
            f"last: {each.last_mark}, due {context.day_of(each.due)}" if each.last_mark else "new"
        )
        exercise = each.exercise
        lines.append(f"\n{exercise.id} ({state}) {exercise.source}".rstrip())
        lines += [f"Q: {exercise.question}", f"A: {exercise.answer}"]
    return "\n".join(lines)


async def _marking(context: LearnContext, id: str, mark: schedule.Mark) -> Intent:
    return Intent(Risk.WRITE, exercise_notes.progress_note(context), f"{id}: {mark}", routine=True)


@tool(effect=Effect.IDEMPOTENT, family="vault", intent=_marking)
async def mark_answer(context: LearnContext, id: str, mark: schedule.Mark) -> str:
    """Record how the user answered an exercise. again: wrong or forgotten; hard: right with a hint
    or in part; good: right; easy: right and effortless."""
    database, id = context.database, id.strip(" ^").lower()
    if id not in {each.exercise.id for each in await synced_progress(context)}:
        raise ToolFailure(f"there is no exercise {id[:50]}")
    due = await database.write(schedule.record, id, context.turn.messages[-1].at, mark)
    others = len(await database.read(exercises.due, context.clock.now().timestamp()))
    more = f" {others} more are due, which Learn mode can go through." if others else ""
    # A mark cannot be undone, so `/undo` must not seem to do that by restoring the note.
    problem = await write_progress(replace(context, can_undo=False))
    return f"Recorded. Its next review is on {context.day_of(due)}.{more}{problem}"

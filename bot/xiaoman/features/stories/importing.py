"""Stores an imported story in small batches, so that chats go on meanwhile.

The story's own row is written last. Until then nothing shows its lines.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from xiaoman.errors import UserError
from xiaoman.features.stories.chat_log import ChatLog
from xiaoman.features.stories.service import card_named
from xiaoman.i18n import Language, say
from xiaoman_harness.tokens import text_tokens
from xiaoman_memory import stories, story_lines
from xiaoman_memory.database import Database
from xiaoman_memory.stories import Story
from xiaoman_memory.story_lines import Line

LINES_AT_ONCE, CHARACTERS_AT_ONCE = 200, 200_000
SUMMARISED_TOKENS = 64_000
"""Of a long import. Earlier lines are found by recall, and cost no closing call."""


async def store(
    database: Database, log: ChatLog, card: str | None, language: Language
) -> tuple[Story, str]:
    """The story, and what to tell the owner. By default its card is the one of the log's name."""
    name, told = log.story.card, []
    try:
        name = await database.read(card_named, card or name, language) if card or name else ""
    except UserError:
        if card:
            raise
        told.append(say(language, "stories.log_without_card", name=name))
    story = replace(log.story, card=name)
    await database.write(stories.begin_import, story)
    try:
        added = await _add(database, story, log.lines)
    except BaseException:
        await database.write(story_lines.drop_imports, story.key)
        raise
    if not added:
        raise UserError(say(language, "stories.log_interrupted"))
    if log.hidden:
        told.append(say(language, "stories.log_hidden", count=log.hidden))
    imported = say(language, "stories.log_imported", number=added.id, count=len(log.lines))
    return added, " ".join([imported, *told])


async def _add(database: Database, story: Story, lines: Sequence[Line]) -> Story | None:
    """None if a service that started meanwhile took the import for one that was killed."""
    recent = _first_recent(lines)
    for part, are_past in ((lines[:recent], True), (lines[recent:], False)):
        for batch in _batches(part):
            await database.write(story_lines.add_imported, story, batch, are_past)
    return await database.write(story_lines.finish_import, story)


def _first_recent(lines: Sequence[Line]) -> int:
    first, tokens = len(lines), 0
    while first and tokens <= SUMMARISED_TOKENS:
        first -= 1
        tokens += text_tokens(lines[first].text)
    return first


def _batches(lines: Sequence[Line]) -> Iterator[Sequence[Line]]:
    start, size = 0, 0
    for end, line in enumerate(lines, 1):
        size += len(line.text) + sum(map(len, line.tried))
        if size >= CHARACTERS_AT_ONCE or end in (start + LINES_AT_ONCE, len(lines)):
            yield lines[start:end]
            start, size = end, 0

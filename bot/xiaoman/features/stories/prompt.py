"""What a story adds to a run: who the owner plays, the author's note, and a draft in windows."""

from dataclasses import replace

from xiaoman.character.active import active_in
from xiaoman.feature import Turn
from xiaoman.features.stories.draft import DraftModel, Feed
from xiaoman.i18n import Language, say
from xiaoman.messaging.terminal import channel_of
from xiaoman.session.take_back import is_continuation
from xiaoman_harness.run import Insert, Setup
from xiaoman_memory.database import Database


async def adjust(
    database: Database, language: Language, feed: Feed, turn: Turn, setup: Setup
) -> Setup:
    if not (story := turn.story):
        return setup
    macros = (await database.read(active_in, story.key, language, turn.window)).macros
    expand = macros._replace(chat=story.key).expand
    system, inserts = [setup.system, say(language, "stories.in_prompt")], list(setup.inserts)
    if persona := ": ".join(filter(None, [story.persona_name, expand(story.persona)])):
        system.append(say(language, "stories.persona_in_prompt", persona=persona))
    if story.note:
        note = say(language, "stories.note_in_prompt", note=expand(story.note))
        inserts.append(Insert(note, story.note_depth))
    if is_continuation(turn):
        inserts.append(Insert(say(language, "stories.go_on")))
    model = DraftModel(setup.model, feed, channel_of(turn.messages[-1]))
    return replace(setup, model=model, system="\n\n".join(system), inserts=inserts)

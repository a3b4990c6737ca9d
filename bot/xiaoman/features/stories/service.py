"""Begins, enters, leaves and changes stories, for the commands and the page."""

from collections.abc import Callable
from dataclasses import replace

from xiaoman.character import library
from xiaoman.character.active import card_in, card_of
from xiaoman.character.card import Card, built_in
from xiaoman.character.prompt import greetings_of
from xiaoman.component import component
from xiaoman.errors import UserError
from xiaoman.i18n import Language, say
from xiaoman.i18n.markup import one_line
from xiaoman.messaging.events import Events, SittingEnded, StoryChanged
from xiaoman.messaging.queue import Queue
from xiaoman.session.forgetting.forgetter import Forgetter
from xiaoman_harness.clock import Clock
from xiaoman_harness.messages import Json
from xiaoman_memory import alternatives, chat_characters, inbox, memories, stories, story_lines
from xiaoman_memory.alternatives import Alternative
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.stories import Story
from xiaoman_memory.story_lines import Line
from xiaoman_memory.transcript import NO_END

LONGEST_NAME, LONGEST_TEXT = 40, 4000
PREVIEW = 80  # characters


@component
class Stories:
    """The one way to change a story in the running service. Open windows are told."""

    database: Database
    clock: Clock
    events: Events
    queue: Queue
    forgetter: Forgetter
    language: Language
    """That of prompts, and so of a card's greeting."""

    async def enter(self, story: Story) -> Story:
        await self.database.write(stories.enter, story, self._now())
        self.events.publish(StoryChanged())
        self.events.publish(SittingEnded(story.key))  # an import waits for its closing calls
        return story

    async def leave(self) -> None:
        await self.database.write(stories.leave)
        self.events.publish(StoryChanged())

    async def begin(self, card: str, key: str = "") -> Story:
        def add(db: Connection, key: str) -> Story:
            story = stories.add(db, Story(card, self._now(), key=key))
            if greetings := greetings_of(card_of(db, story, self.language), self.language):
                chosen = item.greeting if (item := card_in(db, story.key)) else 0
                first = greetings[chosen % len(greetings)]
                story_lines.append(db, story, [Line(True, first, story.at, greetings)])
            return story

        return await self._enter_new(add, key)

    async def branch(self, story: Story, last: int = NO_END, key: str = "") -> Story:
        return await self._enter_new(lambda db, key: story_lines.branch(db, story, key, last), key)

    async def change(self, story: Story, language: Language) -> None:
        """Store its persona and author's note."""
        longest = max(len(story.persona), len(story.note))
        if longest > LONGEST_TEXT or len(story.persona_name) > LONGEST_NAME:
            raise UserError(say(language, "stories.too_long", name=LONGEST_NAME, text=LONGEST_TEXT))
        await self.database.write(self._change, story)
        self.events.publish(StoryChanged())

    async def delete(self, story: Story) -> None:
        def drop_waiting(db: Connection) -> None:
            inbox.mark(
                db, [x for x in inbox.open_in(db, story.key) if x.state == "waiting"], "done"
            )

        await self.database.write(drop_waiting)
        self.queue.stop(story.key)
        async with self.queue.between_turns(story.key):
            await self.database.write(story_lines.delete, story)
        self.events.publish(StoryChanged())
        await self._erase_memories()

    async def clean_up(self) -> None:
        """Drop each import, and finish each deletion, that a kill cut short."""
        await self.database.write(story_lines.drop_imports)
        await self._erase_memories()

    async def choose_character(self, session: str, card: str | None) -> None:
        await self.database.write(chat_characters.choose, session, card)
        self.events.publish(StoryChanged())

    async def _erase_memories(self) -> None:
        """Those of deleted stories, in small steps, so that chats go on meanwhile."""
        for key in await self.database.read(stories.erasing):
            while await self.database.write(memories.remove_some, key):
                pass
            await self.forgetter.erase_copies_of_story(key, self.language)
            await self.database.write(stories.finish_erasing, key)

    async def _enter_new(self, add: Callable[[Connection, str], Story], key: str) -> Story:
        """A command that a restart runs again gives the same `key`, and so adds no second story."""
        key = key or stories.new_key()
        story = await self.database.write(lambda db: stories.of_session(db, key) or add(db, key))
        return await self.enter(story)

    def _change(self, db: Connection, story: Story) -> None:
        """A greeting that has not been answered yet gets the persona's name."""
        old = stories.get(db, story.id) or story
        before = greetings_of(card_of(db, old, self.language), self.language)
        stories.update(db, replace(story, card=old.card, at=old.at))
        reply = alternatives.last_reply(db, story.key)
        if reply and story_lines.count(db, story) == 1 and reply.message.text in before:
            after = greetings_of(card_of(db, story, self.language), self.language)
            alternatives.clear(db, story.key, reply)
            alternatives.add(db, story.key, reply.row, list(map(Alternative, after)))
            alternatives.reword(db, story.key, reply, after[before.index(reply.message.text)])

    def _now(self) -> float:
        return self.clock.now().timestamp()


def card_named(db: Connection, name: str, language: Language) -> str:
    """What a story or a chat stores for that character."""
    item, content = library.find(db, name, language)
    if not isinstance(content, Card):
        raise UserError(say(language, "stories.not_a_character", name=item.name))
    return "" if item.digest == library.BUILT_IN else item.name


def numbered(db: Connection, number: int, language: Language) -> Story:
    if not (story := stories.get(db, number)):
        raise UserError(say(language, "stories.no_such", number=number))
    return story


def name_of(story: Story, language: Language) -> str:
    return story.card or built_in(language).name


def summaries(db: Connection, language: Language) -> list[Json]:
    """The story that was entered last comes first."""
    current = stories.current(db)
    return [
        {
            "id": story.id,
            "name": name_of(story, language),
            "messages": story_lines.count(db, story),
            "last": one_line(story_lines.last_words(db, story), PREVIEW),
            "current": story == current,
        }
        for story in stories.listing(db)
    ]

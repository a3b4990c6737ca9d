"""`/story`, `/persona`, `/branch` and `/character`."""

import hashlib
import re
from dataclasses import replace

from xiaoman import character
from xiaoman.component import component
from xiaoman.errors import UserError
from xiaoman.feature import CommandCall
from xiaoman.features.stories.service import LONGEST_NAME, Stories, card_named, name_of, numbered
from xiaoman.i18n import Language, say
from xiaoman.i18n.markup import code_block, name_list
from xiaoman_memory import exchanges, stories, story_lines
from xiaoman_memory.database import Connection
from xiaoman_memory.spaces import OWNER, STORY
from xiaoman_memory.stories import Story

OFF = ("off", "退出", "结束")
DEFAULT = ("default", "默认")
NUMBER = re.compile(r"#?(\d{1,9})")
INTRODUCTION = re.compile(
    r"(i am |i['’]m |my name is |call me |name ?[:：] ?|我是|我叫)", re.IGNORECASE
)
END_OF_NAME = re.compile(
    r"[:：,，。;；\n]|\s[-–—]\s|\sis\s|(?<!\b[DM]r)(?<!\bMs)(?<!\bMrs)\.(?=\s|$)"
)
MOST_WORDS_IN_A_NAME = 4


@component
class StoryCommands:
    """The handlers of the commands."""

    service: Stories

    async def story(self, call: CommandCall) -> str:
        language, read = call.language, self.service.database.read
        word, rest = [*call.argument.split(maxsplit=1), "", ""][:2]
        match word.lower():
            case "":
                return await read(_listed, language)
            case word if word in OFF and not rest:
                await self._current(language)
                await self.service.leave()
                return say(language, "stories.left")
            case "note":
                return await self._note(call, rest)
            case "delete" if number := NUMBER.fullmatch(rest):
                await self.service.delete(story := await read(numbered, int(number[1]), language))
                return say(language, "stories.deleted", story=_label(story, language))
        story = await self._open(call.argument, _key_for(call), language)
        entered = say(language, "stories.entered", story=_label(story, language))
        return f"{await read(story_lines.last_words, story)}\n\n{entered}".lstrip()

    async def persona(self, call: CommandCall) -> str:
        language, story = call.language, await self._current(call.language)
        if call.argument:
            name, about = ("", "") if call.argument.lower() in OFF else persona_in(call.argument)
            story = replace(story, persona_name=name, persona=about)
            await self._change(story, call)
        if story.persona_name:
            told = say(language, "stories.persona", name=name_list([story.persona_name]))
        else:
            told = say(language, "stories.no_persona")
        return f"{told}\n{code_block(story.persona)}" if story.persona else told

    async def branch(self, call: CommandCall) -> str:
        old, key = await self._current(call.language), _key_for(call)
        if old.key == key:  # a restart runs the command again, and the branch was entered already
            old = next(iter((await self.service.database.read(stories.listing))[1:]), old)
        new = await self.service.branch(old, key=key)
        return say(call.language, "stories.branched", new=new.id, old=old.id)

    async def character(self, call: CommandCall) -> str:
        database, language, session = self.service.database, call.language, call.message.session
        if session == OWNER and await database.read(stories.owners_session) != OWNER:
            raise UserError(say(language, "stories.leave_first"))
        if name := call.argument:
            is_default = name.lower() in DEFAULT
            card = None if is_default else await self._card_in_chat(call)
            await self.service.choose_character(session, card)
        her = await character.current(database, self.service.language, session=session)
        return say(language, "stories.character", name=name_list([her.name]))

    async def _card_in_chat(self, call: CommandCall) -> str:
        try:
            return await self.service.database.read(card_named, call.argument, call.language)
        except UserError:
            if call.message.session == OWNER:
                raise
            # The usual error suggests a name from the library, which a group should not see.
            raise UserError(say(call.language, "stories.no_such_character")) from None

    async def _open(self, words: str, key: str, language: Language) -> Story:
        read = self.service.database.read
        if number := NUMBER.fullmatch(words):
            return await self.service.enter(await read(numbered, int(number[1]), language))
        if words.lower() == "new":
            return await self.service.begin((await self._current(language)).card, key)
        known = await read(stories.listing)
        # First by its own name, since its card may have been removed.
        story = next((x for x in known if x.card.casefold() == words.casefold()), None)
        if story is None:
            try:
                card = await read(card_named, words, language)
            except UserError:
                if not words.lower().startswith("new "):
                    raise
                return await self.service.begin(await read(card_named, words[4:], language), key)
            if not (story := next((x for x in known if x.card == card), None)):
                return await self.service.begin(card, key)
        return await self.service.enter(story)

    async def _note(self, call: CommandCall, text: str) -> str:
        language, story = call.language, await self._current(call.language)
        if text:
            story = replace(story, note="" if text.lower() in OFF else text)
            await self._change(story, call)
        if not story.note:
            return say(language, "stories.no_note")
        return f"{say(language, 'stories.note')}\n{code_block(story.note)}"

    async def _change(self, story: Story, call: CommandCall) -> None:
        """The command's own copy of the text goes, since it would outlast the story."""
        await self.service.change(story, call.language)
        await self.service.database.write(exchanges.hide, [call.message])

    async def _current(self, language: Language) -> Story:
        if not (story := await self.service.database.read(stories.current)):
            raise UserError(say(language, "stories.not_in_one"))
        return story


def persona_in(text: str) -> tuple[str, str]:
    """The name that the text begins with, if any, and the description."""
    text = text.strip()
    named = text[found.end() :] if (found := INTRODUCTION.match(text)) else text
    name, rest = [*END_OF_NAME.split(named, maxsplit=1), ""][:2]
    words = name.split()
    is_a_role = (
        not words or words[0].lower() in ("a", "an") or name.startswith(("一个", "一名", "一位"))
    )
    if is_a_role or len(words) > MOST_WORDS_IN_A_NAME or len(name) > LONGEST_NAME:
        return "", text
    return " ".join(words), rest.strip()


def _key_for(call: CommandCall) -> str:
    """That of the story which this command begins."""
    message = call.message
    return STORY + hashlib.sha256(f"{message.id} {message.at:f}".encode()).hexdigest()[:16]


def _label(story: Story, language: Language) -> str:
    name = name_list([name_of(story, language)])
    return say(language, "stories.label", number=story.id, name=name)


def _listed(db: Connection, language: Language) -> str:
    rows, current = [], stories.current(db)
    for story in stories.listing(db):
        phrase = "stories.line_current" if story == current else "stories.line"
        count = story_lines.count(db, story)
        rows.append(say(language, phrase, story=_label(story, language), count=count))
    return "\n".join([*rows, "", say(language, "stories.usage")]).strip()

import asyncio
from dataclasses import replace
from datetime import tzinfo
from functools import partial
from typing import Annotated

from aiohttp import web
from pydantic import Base64Bytes, Field

from xiaoman.character import library
from xiaoman.character.card import built_in
from xiaoman.component import component
from xiaoman.errors import UserError
from xiaoman.features.memory.files.times import read_time
from xiaoman.features.stories import chat_log, importing
from xiaoman.features.stories.service import Stories, card_named, numbered, summaries
from xiaoman.i18n import Language, say
from xiaoman.server.page.paging import Number
from xiaoman_harness.messages import Json, well_formed
from xiaoman_memory import chat_characters, stories
from xiaoman_memory.database import Connection
from xiaoman_memory.spaces import OWNER
from xiaoman_memory.stories import Story


@component
class StoryCalls:
    """What the page can do with stories. The socket then shows the result."""

    service: Stories
    zone: tzinfo

    async def stories(self, language: Language) -> Json:
        """`chosen` is the owner's own character outside stories, or empty for the default."""

        def read(db: Connection) -> Json:
            cards = [item.name for item in library.listing(db, language) if item.kind == "card"]
            own = chat_characters.card_in(db, OWNER)
            chosen = "" if own is None else own or built_in(language).name
            return {"items": summaries(db, language), "cards": cards, "chosen": chosen}

        return await self.service.database.read(read)

    async def begin_story(self, card: str, language: Language) -> None:
        await self.service.begin(await self._card(card, language))

    async def enter_story(self, number: Number, language: Language) -> None:
        await self.service.enter(await self._story(number, language))

    async def leave_story(self) -> None:
        await self.service.leave()

    async def branch_story(self, row: Number, language: Language) -> Json:
        if not (story := await self.service.database.read(stories.current)):
            raise UserError(say(language, "stories.not_in_one"))
        return {"id": (await self.service.branch(story, row)).id}

    async def change_story(
        self,
        number: Number,
        persona_name: str,
        persona: str,
        note: str,
        note_depth: Annotated[int, Field(ge=0, le=1000)],
        language: Language,
    ) -> None:
        name, persona, note = (well_formed(text).strip() for text in (persona_name, persona, note))
        story = replace(await self._story(number, language), note=note, note_depth=note_depth)
        await self.service.change(replace(story, persona_name=name, persona=persona), language)

    async def delete_story(self, number: Number, language: Language) -> None:
        await self.service.delete(await self._story(number, language))

    async def import_story(self, data: Base64Bytes, language: Language) -> str:
        now, moment = self.service.clock.now().timestamp(), partial(read_time, zone=self.zone)
        log = await asyncio.to_thread(
            chat_log.read, data, now, moment, language, chat_log.with_pauses
        )
        return (await importing.store(self.service.database, log, None, language))[1]

    async def export_story(self, number: Number, language: Language) -> web.Response:
        story = await self._story(number, language)
        return web.Response(body=await self.service.database.read(chat_log.write, story, language))

    async def choose_character(self, card: str, language: Language) -> None:
        chosen = await self._card(card, language) if card else None
        await self.service.choose_character(OWNER, chosen)

    async def _card(self, name: str, language: Language) -> str:
        return await self.service.database.read(card_named, well_formed(name), language)

    async def _story(self, number: int, language: Language) -> Story:
        return await self.service.database.read(numbered, number, language)

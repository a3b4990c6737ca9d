"""Adds lore and a card's directions: to a conversation's notes, or at their places in a story."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from xiaoman.character.active import active_in
from xiaoman.character.lore import LoreState
from xiaoman.character.notes import directions_note, lore_note
from xiaoman.character.story import book_entries, story_prompt
from xiaoman.component import component
from xiaoman.feature import Feature, Parts, Turn
from xiaoman.i18n import Language
from xiaoman_harness.messages import UserMessage
from xiaoman_harness.run import Setup
from xiaoman_memory import characters, spaces
from xiaoman_memory.database import Database


def build(parts: Parts) -> Feature:
    settings, clock = parts.settings, parts.clock
    hooks = LoreHooks(
        parts.database, settings.language, lambda: clock.now().astimezone(settings.timezone)
    )
    return Feature(standing=hooks.standing, note=hooks.note, adjust=hooks.in_story)


@component
class LoreHooks:
    """Selects each turn's lore, and stores its state for the next."""

    database: Database
    language: Language
    now: Callable[[], datetime]

    async def standing(self, session: str, window: int) -> str:
        if spaces.is_story(session):
            return ""
        return (await self.database.read(active_in, session, self.language, window)).background

    async def note(self, turn: Turn) -> str:
        if turn.story:
            return ""
        database, now = self.database, self.now()
        active = await database.read(active_in, turn.session, self.language, turn.window)
        directions = directions_note(active, turn.history, turn.session, now)
        if not active.entries:
            return directions
        # A conversation with no history starts with a new state.
        state = await self._state_of(turn.session) if turn.history else LoreState()
        lore = await asyncio.to_thread(
            lore_note, active, state, turn.text, turn.history, turn.session, now
        )
        await database.write(characters.save_lore_state, turn.session, state.dumps())
        return f"{lore}\n{directions}".strip()

    async def in_story(self, turn: Turn, setup: Setup) -> Setup:
        if not (story := turn.story):
            return setup
        database = self.database
        active = await database.read(active_in, story.key, self.language, turn.window)
        books = await database.read(book_entries, story, self.language)
        state = await self._state_of(story.key)
        had_timers = bool(state.fired)
        state.rewind_to(await database.read(characters.replies_in, story.key))
        messages = [*turn.history, *(UserMessage(each.text) for each in turn.messages)]
        prompt = await asyncio.to_thread(
            story_prompt, active, books, story, state, messages, self.now()
        )
        if state.fired or had_timers:
            await database.write(characters.save_lore_state, story.key, state.dumps())
        return replace(
            setup,
            system=setup.system.replace(active.character.prompt, prompt.system, 1),
            inserts=[*prompt.before_note, *setup.inserts, *prompt.after_note],
        )

    async def _state_of(self, session: str) -> LoreState:
        stored = await self.database.read(characters.lore_state, session)
        return LoreState.loads(stored) if stored else LoreState()

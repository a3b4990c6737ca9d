"""The calls of the Memory screen."""

from dataclasses import asdict
from datetime import datetime, time
from typing import Annotated, Literal

from pydantic import Field

from xiaoman.app import Service
from xiaoman.component import component
from xiaoman.errors import UserError
from xiaoman.features.memory import editing, forgetting
from xiaoman.features.memory.brief import Briefs
from xiaoman.features.memory.index import MemoryIndex
from xiaoman.features.stories.service import name_of
from xiaoman.i18n import Language, say
from xiaoman.llm.roles import ModelRoles
from xiaoman.server.page.memory import lore
from xiaoman.server.page.paging import FETCHED, NEWEST, SIZE, Number, page_at, page_of
from xiaoman.server.rpc import Calls, methods_of
from xiaoman.session.forgetting.forgetter import Forgetter
from xiaoman.session.forgetting.plan import MESSAGES
from xiaoman.settings import Settings
from xiaoman_harness.clock import Clock
from xiaoman_harness.messages import Json
from xiaoman_memory import browsing, facts, lines, memories, stories
from xiaoman_memory.database import Database
from xiaoman_memory.forgetting.edits import Edit
from xiaoman_memory.records import LINES, Memory
from xiaoman_memory.sessions import OWNER
from xiaoman_memory.words import GONE

Text = Annotated[str, Field(max_length=2000)]
Section = Literal["profile", "current", "fact", "episode", "messages", "proposed", "past"]


def calls(service: Service) -> Calls:
    screen = MemoryScreen(
        service.settings,
        service.database,
        service.clock,
        service.roles,
        service.memory.index,
        service.memory.briefs,
        service.forgetter,
    )
    return methods_of(screen)


@component
class MemoryScreen:
    """Lists, searches, edits and forgets memories for the page."""

    settings: Settings
    database: Database
    clock: Clock
    roles: ModelRoles
    index: MemoryIndex
    briefs: Briefs
    forgetter: Forgetter

    async def counts(self, language: Language, audience: Text = OWNER) -> Json:
        read = self.database.read
        known = [OWNER, *await read(browsing.audiences), *await read(lines.sessions)]
        counts = await read(browsing.counts, audience, self._now())
        told = await read(stories.listing)
        titles = {each.key: {"id": each.id, "name": name_of(each, language)} for each in told}
        return {"audiences": list(dict.fromkeys(known)), "counts": counts, "story_titles": titles}

    async def brief(self, language: Language, audience: Text = OWNER) -> list[Json]:
        """Its parts, each line in the words of her prompt."""
        window = self.roles.model("chat", OWNER).context_tokens
        brief = await self.database.read(self.briefs.assemble, audience, window, self._now())
        names = ", ".join(brief.more_names)
        notes = {"people": names and say(language, "memory.also_named", names=names)}
        return [
            {
                "title": say(language, f"memory.part_{part}"),
                "lines": [self._shown([x.memory])[0] | {"as_seen": x.text} for x in within],
                "note": notes.get(part),
            }
            for part, within in [*brief.parts.items(), ("diary", brief.diary)]
            if within or notes.get(part)
        ]

    async def diary(
        self, audience: Text = OWNER, cursor: tuple[float, Number] = (NEWEST, NEWEST)
    ) -> Json:
        """Newest first. The first entry of each day says so, also across pages."""
        page, later = await self.browse("episode", audience, cursor), cursor[0]
        for entry in page["items"]:
            at = datetime.fromtimestamp(entry["at"], self.settings.timezone)
            entry["opens_day"] = later > datetime.combine(at, time.max, at.tzinfo).timestamp()
            later = entry["at"]
        return page

    async def browse(
        self,
        section: Section,
        audience: Text = OWNER,
        cursor: tuple[float, Number] = (NEWEST, NEWEST),
    ) -> Json:
        if section == browsing.MESSAGES:
            await self.index.index_session(audience)
        found = await self.database.read(
            browsing.page, audience, section, self._now(), cursor, FETCHED
        )
        return page_of(self._shown(found), list(map(browsing.place, found)))

    async def search(self, words: Text, audience: Text = OWNER) -> Json:
        await self.index.index_session(audience)
        hits = await self.index.search(audience, words, self._now(), SIZE)
        return page_at(self._shown([hit.memory for hit in hits]), 0)

    async def history(self, id: Text, language: Language) -> list[Json]:
        read = self.database.read
        return self._shown(
            await read(lambda db: facts.versions(db, editing.find(db, id, language)))
        )

    async def lore(
        self, language: Language, audience: Text = OWNER, words: Text = "", cursor: Number = 0
    ) -> Json:
        entries = await lore.entries(self.database, audience, words, language)
        return page_at(entries[cursor : cursor + FETCHED], cursor)

    async def change(
        self, verb: Literal["approve", "reject", "share", "unshare"], id: Text, language: Language
    ) -> str:
        return await self.database.write(editing.CHANGES[verb], id, language)

    async def edit(self, id: Text, text: Text, language: Language) -> Json:
        fact = await self.database.write(editing.edit, id, text, self._now(), language)
        return self._shown([fact])[0]

    async def preview_forget(self, what: Text, language: Language, audience: Text = OWNER) -> Json:
        """What `forget` would remove."""
        shown = await forgetting.preview(self.settings.home, what, audience, language)
        plan, chosen = shown.plan, shown.selection
        said = [each for each in plan.rows if each.kind in MESSAGES]
        entries = [each for each in plan.rows if each.kind == "episodes"]
        return {
            "mark": plan.mark,
            "facts": self._shown(chosen.facts[:SIZE]),
            "lines": _with_what_is_left(said),
            "episodes": _with_what_is_left(entries),
            "counts": {"facts": plan.counts["facts"], "lines": len(said), "episodes": len(entries)},
            "others": shown.others("episodes"),
            "only_copies": plan.only_copies,
            "kept": self._shown(chosen.kept[:SIZE]),
        }

    async def forget(
        self, what: Text, mark: str, language: Language, audience: Text = OWNER
    ) -> str:
        """`mark` is that of the plan that the owner was shown, so that nothing else can go."""
        shown = await forgetting.preview(self.settings.home, what, audience, language)
        if shown.plan.mark != mark:
            raise UserError(say(language, "memory.plan_changed"))
        return await self.forgetter.erase(shown.erasure(), language)

    def _shown(self, found: list[Memory]) -> list[Json]:
        now = self._now()
        return [
            asdict(memory)
            | {name: (at := getattr(memory, name)) and at.timestamp() for name in memories.TIMES}
            | {"section": "messages" if memory.kind in LINES else editing.section_of(memory, now)}
            for memory in found
        ]

    def _now(self) -> datetime:
        return self.clock.now().astimezone(self.settings.timezone)


def _with_what_is_left(edits: list[Edit]) -> list[Json]:
    newest = sorted(edits, key=lambda each: each.row["at"], reverse=True)[:SIZE]
    texts = ((each.row["text"], (each.changed or {}).get("text")) for each in newest)
    return [{"text": text, "left": "" if left in (None, GONE) else left} for text, left in texts]

from dataclasses import replace
from datetime import datetime, tzinfo
from functools import partial

from xiaoman.component import component
from xiaoman.errors import UserError
from xiaoman.feature import CommandCall
from xiaoman.features.memory import editing, wording
from xiaoman.features.memory.brief import Briefs
from xiaoman.features.memory.forget_tool import ReplyLater
from xiaoman.features.memory.index import MemoryIndex
from xiaoman.features.memory.overview import Overview
from xiaoman.i18n import Language, say
from xiaoman.llm.roles import ModelRoles
from xiaoman.messaging.terminal import channel_of
from xiaoman.session.forgetting.forgetter import Forgetter
from xiaoman_harness.clock import Clock
from xiaoman_memory import episodes, facts, inbox, memories, recalls, unread
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.records import Memory
from xiaoman_memory.sessions import OWNER
from xiaoman_memory.words import GONE, distinctive

MOST_LISTED = 10


@component
class MemoryCommands:
    """`/memory`, `/forget` and memory's part of `/why`."""

    database: Database
    clock: Clock
    zone: tzinfo
    roles: ModelRoles
    index: MemoryIndex
    briefs: Briefs
    forgetter: Forgetter
    reply_later: ReplyLater

    async def memory(self, call: CommandCall) -> str:
        database, zone, language = self.database, self.zone, call.language
        overview = Overview(zone, language, wording.bullet, MOST_LISTED)
        if not call.argument:
            window = self.roles.model("chat", OWNER).context_tokens
            return await database.read(overview.of_facts, self.briefs, OWNER, window, self._now())
        if call.argument.lower() in ("diary", "日记"):
            return overview.of_diary(await database.read(episodes.of, OWNER, MOST_LISTED + 1))
        verb, *rest = call.argument.split()
        if verb.lower() in editing.CHANGES and len(rest) == 1:
            return await database.write(editing.CHANGES[verb.lower()], rest[0], language)
        if verb.lower() == "edit" and len(rest) > 1:
            text = " ".join(rest[1:])
            fact = await database.write(editing.edit, rest[0], text, self._now(), language)
            return f"{say(language, 'memory.edited')}\n{self._sources([fact], language)}"
        await self.index.index_session(OWNER)
        if named := await database.read(memories.named, call.argument):
            return self._sources(named, language)
        hits = await self.index.search(OWNER, call.argument, self._now(), MOST_LISTED)
        rows = [wording.bullet(wording.listed(hit.memory, zone, language)) for hit in hits]
        return "\n".join(rows) or say(language, "memory.none_found")

    async def forget(self, call: CommandCall) -> str:
        from xiaoman.features.memory import forgetting

        message, language = call.message, call.language
        if receipt := message.receipt:  # a crash came between the yes and the answer
            return receipt if await self.forgetter.resume() else say(language, "memory.resumed")
        sure = call.argument.lower().startswith("all ")
        what = call.argument[4:].strip() if sure else call.argument
        blank = message.bare()._replace(text=f"/forget {GONE}", via=channel_of(message))
        try:
            shown = await forgetting.preview(self.forgetter.home, what, OWNER, language)
            await forgetting.check_consent(self.database, shown, sure)
        except UserError as error:
            await self.database.write(inbox.update, blank)
            await forgetting.drop_old_pages(self.database)
            if isinstance(error, forgetting.NeedsConfirmation):
                raise UserError(f"{error} {say(language, 'memory.forget_anyway')}") from None
            raise
        erasure = replace(shown.erasure(), tell_later=partial(self.reply_later, message))
        erasure.command = blank._replace(receipt=erasure.receipt)
        return await self.forgetter.erase(erasure, language)

    async def why(self, call: CommandCall) -> str:
        used = await self.database.read(_behind_the_last_reply, self._now())
        heading = say(call.language, "memory.why")
        return f"{heading}\n{self._sources(used, call.language)}" if used else ""

    def _sources(self, found: list[Memory], language: Language) -> str:
        return "\n".join(wording.bullet(wording.source(x, self.zone, language)) for x in found)

    def _now(self) -> datetime:
        return self.clock.now().astimezone(self.zone)


def _behind_the_last_reply(db: Connection, now: datetime) -> list[Memory]:
    """What was recalled for it, and the parts of the brief that it touches."""
    talk = distinctive(" ".join(line.text for line in unread.last_lines(db, OWNER, 2)))
    touched = [fact for fact in facts.for_brief(db, OWNER, now) if talk & distinctive(fact.text)]
    return list(dict.fromkeys([*recalls.of_last_turn(db, OWNER), *touched[:MOST_LISTED]]))

import asyncio
import json
from collections.abc import Callable
from typing import Annotated

from pydantic import Field

from xiaoman.component import component
from xiaoman.server.page.paging import Number
from xiaoman.server.window.entries import HISTORY, TimelineReader
from xiaoman.workspace.files import diff
from xiaoman_harness.messages import Json, well_formed
from xiaoman_harness.models.calls import json_object
from xiaoman_memory import stories, timeline
from xiaoman_memory.database import Connection, Database

NEIGHBOURS, MOST_WORDS = 6, 20


@component
class ChatHistory:
    """The timeline beyond what the socket sends: earlier parts, search, and a step in full."""

    database: Database
    is_command: Callable[[str], bool]

    async def earlier(self, before: float) -> Json:
        """`next` is the `before` of the stretch ahead of this one. Stretches share that moment."""

        def read(db: Connection) -> Json:
            said = timeline.until(db, before, HISTORY, stories.owners_session(db))
            has_more = len(said) == HISTORY and said[0].at < before
            return {
                "items": self._reader(db).past(db, said),
                "next": said[0].at if has_more else None,
            }

        return await self.database.read(read)

    async def around(self, at: float) -> list[Json]:
        def read(db: Connection) -> list[Json]:
            session = stories.owners_session(db)
            said = timeline.until(db, at, NEIGHBOURS + 1, session)
            said += timeline.since(db, at, NEIGHBOURS, session)
            return self._reader(db).past(db, said)

        return await self.database.read(read)

    async def search(self, query: Annotated[str, Field(max_length=1000)]) -> Json:
        """Newest first."""

        def read(db: Connection) -> Json:
            session = stories.owners_session(db)
            found = timeline.containing(db, words, HISTORY, session) if words else []
            frames = (frame for each in found[::-1] for frame in self._reader(db).past(db, [each]))
            return {
                "items": [f for f in frames if f["type"] == "entry"],
                "cut": len(found) == HISTORY,
            }

        words = well_formed(query).split()[:MOST_WORDS]
        return await self.database.read(read)

    async def step(self, message: Number, number: Number) -> Json:
        steps = await self.database.read(timeline.steps, message)
        if number >= len(steps):  # it was forgotten, or reset
            return {"arguments": {}, "diff": "", "result": ""}
        call, change = steps[number].call, ""
        arguments = {
            name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for name, value in (json_object(call.arguments) or {}).items()
        }
        if call.name == "edit_file" and arguments.keys() >= {"old", "new"}:
            old, new = (arguments.pop(side).removesuffix("\n") + "\n" for side in ("old", "new"))
            # Without the header lines, whose numbers would count from the excerpt and not the file.
            lines = (await asyncio.to_thread(diff.unified, "", old, new)).split("\n")[3:]
            change = "\n".join("…" if line.startswith("@@") else line for line in lines)
        return {"arguments": arguments, "diff": change, "result": steps[number].result}

    def _reader(self, db: Connection) -> TimelineReader:
        return TimelineReader(self.is_command, for_page=True, session=stories.owners_session(db))

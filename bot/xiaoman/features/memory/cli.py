import os
import re
import sys
from datetime import datetime
from pathlib import Path

from xiaoman.downloads import DownloadError, Progress
from xiaoman.errors import UserError
from xiaoman.features.memory import editing, wording
from xiaoman.features.memory.files import json_lines
from xiaoman.features.memory.files.times import read_time
from xiaoman.features.memory.index import MemoryIndex
from xiaoman.i18n import say
from xiaoman.settings import Settings
from xiaoman_harness.clock import Clock
from xiaoman_harness.messages import well_formed
from xiaoman_memory import episodes, facts
from xiaoman_memory.database import Database
from xiaoman_memory.recall.search import Hit

Answers = list[tuple[object, str]]

AUDIENCE = re.compile(r"owner|story:\w+|[^:]+:(group|user):.+")
EMBEDDED_BEFORE_A_SEARCH = 500
REPORTED_EVERY = 2000
MOST_THREADS = 8


class MemoryCli:
    """The work of `xiaoman memory`. Each answer is given twice: as data for JSON, and as text."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings, self._database = settings, database
        self.index = MemoryIndex(database, min(os.cpu_count() or 1, MOST_THREADS))
        self._zone, self._language = settings.timezone, settings.language
        self._now = datetime.now(self._zone)
        self._stage = ""

    async def import_file(self, path: Path, audience: str) -> Answers:
        from xiaoman.features.memory.files import transfer

        await self.index.index_all_sessions()  # an export has these lines too
        owner = self._settings.telegram.owner or ""
        total, new = await transfer.import_file(
            self._database, path, self._zone, _known(audience), owner
        )
        await self._load_embedder()
        done = 0
        async for count in self.index.embed():
            if (done := done + count) % REPORTED_EVERY < count:
                _note(f"{done:,} embedded. All is imported; if you stop now, she does the rest.")
        text = f"Imported {new:,} of {total:,} from {path.name}."
        rest = " The rest were here already, or were forgotten." if new < total else ""
        return [({"read": total, "imported": new}, text + rest)]

    async def export_file(self, path: Path) -> Answers:
        from xiaoman.features.memory.files import transfer

        await self.index.index_all_sessions()
        total = await transfer.export_file(self._database, path)
        return [({"exported": total}, f"Wrote {total:,} memories to {path}.")]

    async def search(self, asked: str | Path, limit: int, audience: str) -> Answers:
        await self.index.index_session(_known(audience))
        queries = self._queries(asked) if isinstance(asked, Path) else [(None, asked, self._now)]
        await self._load_embedder()
        done = 0
        async for count in self.index.embed():
            if (done := done + count) >= EMBEDDED_BEFORE_A_SEARCH:
                break
        answers: Answers = []
        for id, query, now in queries:
            hits = await self.index.search(audience, well_formed(query), now, limit)
            rows = [wording.listed(hit.memory, self._zone, self._language) for hit in hits]
            text = "\n".join(rows) or say(self._language, "memory.none_found")
            data = {"id": id, "hits": list(map(_hit, hits))}
            answers.append((data, text if id is None else f"# {id}: {query}\n{text}"))
        return answers

    async def list_facts(self, audience: str) -> Answers:
        from xiaoman.features.memory.brief import Briefs
        from xiaoman.features.memory.overview import Overview
        from xiaoman.llm.roles import open_model

        known = await self._database.read(facts.of, _known(audience))
        window = open_model(self._settings.model, Clock(), self._report).context_tokens
        overview, briefs = Overview(self._zone, self._language), Briefs(self._zone, self._language)
        text = await self._database.read(overview.of_facts, briefs, audience, window, self._now)
        return [(list(map(json_lines.row_of, known)), text)]

    async def diary(self, audience: str) -> Answers:
        from xiaoman.features.memory.overview import Overview

        entries = await self._database.read(episodes.of, _known(audience))
        text = Overview(self._zone, self._language).of_diary(entries)
        return [(list(map(json_lines.row_of, entries)), text)]

    async def edit(self, id: str, text: str) -> Answers:
        id, text, language = well_formed(id), well_formed(text), self._language
        edited = await self._database.write(editing.edit, id, text, self._now, language)
        return [(json_lines.row_of(edited), wording.listed(edited, self._zone, language))]

    async def why(self, id: str) -> Answers:
        found = await self._database.read(editing.find, well_formed(id), self._language)
        return [(json_lines.row_of(found), wording.source(found, self._zone, self._language))]

    async def forget(self, what: str, audience: str, sure: bool) -> Answers:
        from xiaoman.features.memory.forget_cli import ForgetRequest, forget

        what, language = well_formed(what), self._language
        wanted = ForgetRequest(what=what, audience=_known(audience), language=language, yes=sure)
        text = await forget(self._settings.home, self._database, wanted)
        return [({"result": text}, text)]

    async def change(self, verb: str, id: str) -> Answers:
        text = await self._database.write(editing.CHANGES[verb], well_formed(id), self._language)
        return [({"result": text}, text)]

    def _queries(self, path: Path) -> list[tuple[object, str, datetime]]:
        queries: list[tuple[object, str, datetime]] = []
        for number, row in json_lines.objects(path):
            if not isinstance(row.get("query"), str):
                raise json_lines.bad_line(path, number, 'it has no "query"')
            try:
                now = read_time(row["time"], self._zone) if "time" in row else self._now
            except ValueError as error:
                raise json_lines.bad_line(path, number, error) from None
            queries.append((row.get("id", number), row["query"], now.astimezone(self._zone)))
        return queries

    async def _load_embedder(self) -> None:
        try:
            await self.index.load(self._settings.memory.embedder, self._report)
        except DownloadError as error:
            _note(f"{error} Meanwhile, memories are found by their words alone.")

    def _report(self, progress: Progress) -> None:
        if progress.stage != self._stage and progress.stage in ("download", "convert"):
            _note(f"{progress.stage.capitalize()}ing {progress.model}, once…")
        self._stage = progress.stage


def _hit(hit: Hit) -> object:
    return json_lines.row_of(hit.memory) | {"score": round(hit.score, 3), "fits": hit.fits}


def _known(audience: str) -> str:
    if not AUDIENCE.fullmatch(audience):
        raise UserError("--audience is `owner`, or a chat such as qq:group:1234 or qq:user:5678.")
    return audience


def _note(text: str) -> None:
    print(text, file=sys.stderr)

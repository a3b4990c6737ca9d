"""What `/memory` and `xiaoman memory` list: the brief, the other facts, and the diary."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, tzinfo
from itertools import groupby
from typing import NamedTuple

from xiaoman.features.memory import wording
from xiaoman.features.memory.brief import Briefs
from xiaoman.features.memory.editing import LONGEST_EPISODE, section_of
from xiaoman.i18n import Language, say
from xiaoman.i18n.markup import one_line
from xiaoman_memory import facts
from xiaoman_memory.database import Connection
from xiaoman_memory.records import FACTS, Memory, MemoryState


class Overview(NamedTuple):
    """Writes an audience's memories as lists, for a chat or the command line."""

    zone: tzinfo
    language: Language
    item: Callable[[str], str] = "- {}".format
    most: int | None = None
    """Of each list outside the brief."""

    def of_facts(
        self, db: Connection, briefs: Briefs, audience: str, window: int, now: datetime
    ) -> str:
        """The brief as a model with this window is shown it, and then all that is not in it."""
        brief, sections = briefs.assemble(db, audience, window, now), []
        for part, lines in brief.parts.items():
            rows = [self._listed(replace(line.memory, text=line.text)) for line in lines]
            if part == "people" and brief.more_names:
                rows.append(self._say("also_named", names=", ".join(brief.more_names)))
            if rows:
                sections.append(self._list(self._say(f"part_{part}"), rows))
        if sections:
            sections.insert(0, self._say("section_brief"))
        in_brief = {fact.row for fact in brief.facts}
        others = [fact for fact in facts.of(db, audience) if fact.row not in in_brief]
        lists = {"recalled": FACTS, "proposed": {MemoryState.PROPOSED}, "past": {MemoryState.PAST}}
        for name, within in lists.items():
            if found := [fact for fact in others if section_of(fact, now) in within]:
                rows = list(map(self._listed, found[: self.most]))
                if len(rows) < len(found):
                    rows.append(self._say("more", count=len(found) - len(rows)))
                sections.append(self._list(self._say(f"section_{name}"), rows))
        if brief.diary:
            sections.append(self._say("see_diary"))
        return "\n\n".join(sections) or self._say("empty")

    def of_diary(self, newest_first: list[Memory]) -> str:
        days = groupby(newest_first[: self.most], lambda each: wording.day(each.at, self.zone))
        sections = [self._list(day, list(map(self._entry, entries))) for day, entries in days]
        if len(newest_first) > (self.most or len(newest_first)):
            sections.append(self._say("older_diary"))
        return "\n\n".join(sections) or self._say("empty_diary")

    def _entry(self, episode: Memory) -> str:
        time = f"{episode.at.astimezone(self.zone):%H:%M}"
        marks = ", ".join(filter(None, [time, wording.channel(episode, self.language)]))
        return f"{episode.id}  {one_line(episode.text, LONGEST_EPISODE)} ({marks})"

    def _listed(self, fact: Memory) -> str:
        return wording.listed(fact, self.zone, self.language)

    def _list(self, heading: str, rows: list[str]) -> str:
        return "\n".join([heading, *map(self.item, rows)])

    def _say(self, phrase: str, **blanks: object) -> str:
        return say(self.language, f"memory.{phrase}", **blanks)

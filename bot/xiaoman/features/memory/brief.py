"""The brief and the diary: what she knows without recalling it. Code assembles both."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import field
from datetime import datetime, tzinfo
from itertools import zip_longest
from typing import NamedTuple

from xiaoman.component import component
from xiaoman.dates.moments import stamp
from xiaoman.features.memory.wording import AS_TEXT, day
from xiaoman.i18n import Language, say
from xiaoman.i18n.markup import one_line
from xiaoman_harness.tokens import text_tokens
from xiaoman_memory import episodes, facts, sittings, transcript
from xiaoman_memory.database import Connection
from xiaoman_memory.recall.intent import FIRST_PERSON
from xiaoman_memory.records import LINES, Kind, Memory, Origin, Section
from xiaoman_memory.sessions import OWNER
from xiaoman_memory.words import SENTENCE, bare

BRIEF_TOKENS, BRIEF_SHARE = 800, 1 / 10
DIARY_TOKENS, DIARY_SHARE = 400, 1 / 20
LONGEST_FACT, LONGEST_EPISODE, LONGEST_GIST = 160, 600, 120  # characters
WHOLE_EPISODES, MOST_EPISODES, MOST_NAMES = 2, 20, 40

PARTS = (
    *("style", "profile", "people", "turning_point", "important", "current", "promise", "herself"),
)
NEVER_CROWDED_OUT = ("style", "turning_point")
MOST_IN_PART = {"current": 8, "promise": 5, "herself": 4}
NEEDS_A_DATE = re.compile(
    r"(?i)\b(?:(?:last|this|next) (?:week(?:end)?|\w+day)|ago|recently)\b"
    r"|[上这本下]个?(?:周|星期|礼拜)|[天周月年]前|最近|前几天"
)


class BriefLine(NamedTuple):
    """One line of the brief or the diary, and the memory that it shows."""

    memory: Memory
    text: str


class Brief(NamedTuple):
    """The lines of the brief by part, and those of the diary, each in the prompt's order."""

    parts: dict[str, list[BriefLine]]
    more_names: list[str]
    """The people and pets whose own lines did not fit."""
    diary: list[BriefLine]

    @property
    def facts(self) -> list[Memory]:
        return [line.memory for lines in self.parts.values() for line in lines]

    def holds(self, memory: Memory) -> bool:
        """Whether it shows this fact, this whole episode, or a fact that quotes this whole line."""
        text = bare(memory.text)
        if memory.kind is Kind.EPISODE:
            return any(x.memory.row == memory.row and text in bare(x.text) for x in self.diary)
        if memory.kind in LINES:
            return any((x.speaker, bare(x.quote)) == (memory.speaker, text) for x in self.facts)
        return any(memory.row == each.row for each in self.facts)

    def render(self, language: Language) -> str:
        rows = []
        for part, lines in [*self.parts.items(), ("diary", self.diary)]:
            if lines:
                rows += [say(language, f"memory.brief_{part}"), *(f"- {x.text}" for x in lines)]
            if part == "people" and self.more_names:
                rows.append(say(language, "memory.brief_also", names=", ".join(self.more_names)))
        return "\n".join([say(language, "memory.brief"), *rows]) if rows else ""


@component
class Briefs:
    """Assembles each session's brief, and keeps it until a fact, sitting or hour changes."""

    zone: tzinfo
    language: Language
    _kept: dict[str, tuple[object, Brief]] = field(default_factory=dict)

    def of_prompt(self, db: Connection, session: str, window: int, now: datetime) -> Brief:
        """Without what was learnt in this sitting: that is in view, and would end the cache."""
        start = max(sittings.latest(db, session).last + 1, transcript.first_live(db, session))
        hour = now.replace(minute=0, second=0, microsecond=0)
        key = (facts.version(db, session), start, window, hour)
        if self._kept.get(session, (None,))[0] != key:
            self._kept[session] = key, self.assemble(db, session, window, hour, before=start)
        return self._kept[session][1]

    def written(self, db: Connection, session: str, window: int, now: datetime) -> str:
        """For a prompt that does not hold the present sitting, such as a check-in's."""
        return self.assemble(db, session, window, now).render(self.language)

    def assemble(
        self,
        db: Connection,
        session: str,
        window: int,
        now: datetime,
        before: int = transcript.NO_END,
    ) -> Brief:
        candidates = defaultdict(list)
        for fact in facts.for_brief(db, session, now):
            if (fact.message or 0) < before and (part := _part_of(fact)):
                candidates[part].append(BriefLine(fact, self._worded(fact, part, now)))
        kept = _fitting(candidates, min(BRIEF_TOKENS, window * BRIEF_SHARE))
        parts = {
            part: sorted(kept.get(part, ()), key=lambda line: (line.memory.at, line.memory.row))
            for part in PARTS
        }
        shown = " ".join(line.text for lines in parts.values() for line in lines)
        names = (name for line in candidates["people"] for name in line.memory.about[:1])
        more = [one_line(name, 20) for name in dict.fromkeys(names) if name not in shown]
        room = min(DIARY_TOKENS, window * DIARY_SHARE)
        diary = self._diary(episodes.latest(db, session, MOST_EPISODES), room)
        return Brief(parts, more[:MOST_NAMES], diary)

    def _worded(self, fact: Memory, part: str, now: datetime) -> str:
        text = one_line(fact.text, LONGEST_FACT)
        if fact.speaker:
            text = f"{one_line(fact.speaker, 32)}: {text}"
        elif fact.origin is Origin.OWNER and FIRST_PERSON.search(text):  # in her diary, "I" is she
            text = f'"{text}"'
        if part in ("turning_point", "current", "promise") or NEEDS_A_DATE.search(text):
            text = f"{day(fact.at, self.zone)}: {text}"
        if fact.follow_up_at and fact.follow_up_at < now and part != "herself":
            passed = "memory.brief_due" if part == "promise" else "memory.brief_passed"
            text += say(self.language, passed)
        return text.translate(AS_TEXT)

    def _diary(self, newest_first: list[Memory], room: float) -> list[BriefLine]:
        """The newest episodes are whole. Of older ones, the first sentence gives the gist."""
        kept = []
        for number, episode in enumerate(newest_first):
            gist = one_line(next(iter(SENTENCE.findall(episode.text)), ""), LONGEST_GIST)
            whole = one_line(episode.text, LONGEST_EPISODE)
            is_whole = number < WHOLE_EPISODES and text_tokens(whole) < room * 0.6
            text = f"{stamp(episode.at.timestamp(), self.zone)}: {whole if is_whole else gist}"
            if (room := room - text_tokens(text)) < 0:
                break
            kept.append(BriefLine(episode, text.translate(AS_TEXT)))
        return kept[::-1]


def _part_of(fact: Memory) -> str | None:
    if fact.section is not Section.NONE:
        return fact.section.value
    if fact.kind is not Kind.FACT:
        return fact.kind.value
    return "important" if fact.audience == OWNER else None


def _fitting(candidates: dict[str, list[BriefLine]], room: float) -> dict[str, list[BriefLine]]:
    """The parts take turns, so that none crowds out another.

    Turning points and wishes of style come first. If they are many, the brief grows for them.
    """
    kept: dict[str, list[BriefLine]] = defaultdict(list)

    def take(parts: Iterable[str], room: float) -> float:
        columns = {part: candidates[part][: MOST_IN_PART.get(part)] for part in parts}
        used = 0
        for row in zip_longest(*columns.values()):
            for part, line in zip(columns, row, strict=True):
                if line and used + (tokens := text_tokens(line.text) + 1) <= room:
                    kept[part].append(line)
                    used += tokens
        return used

    used = take(NEVER_CROWDED_OUT, room * 1.5)
    take((part for part in PARTS if part not in NEVER_CROWDED_OUT), max(room - used, room / 2))
    return kept

"""A request to forget: what it means, whether to ask first, and what the owner is told."""

import asyncio
import contextlib
import hashlib
from dataclasses import dataclass

from xiaoman.errors import UserError
from xiaoman.features.memory.editing import find
from xiaoman.home import Home
from xiaoman.i18n import Language, say
from xiaoman.i18n.markup import name_list
from xiaoman.session.forgetting import plan as plans
from xiaoman.session.forgetting.erasure import ASKED, Erasure
from xiaoman.session.forgetting.folders import TraceSearch
from xiaoman.session.forgetting.plan import MESSAGES, Plan
from xiaoman_harness.messages import new_id
from xiaoman_memory import facts, memories, values
from xiaoman_memory.database import Database
from xiaoman_memory.errors import StorageError
from xiaoman_memory.forgetting import edits, leftovers, selection
from xiaoman_memory.forgetting.selection import Selection
from xiaoman_memory.words import distinctive

# Forgetting cannot be undone, so more than this needs a confirmation.
MOST_UNASKED = {
    "facts": 3,
    "episodes": 10,
    "said": 10,
    "replies": 20,
    "files": 10,
    "undo": 10,
    "tasks": 0,
}
LONGEST_REQUEST = 2000


class NeedsConfirmation(UserError):
    """Nothing was forgotten. The text says what would be."""


@dataclass(frozen=True)
class ForgetPreview:
    """What one request to forget would do, in the owner's language."""

    selection: Selection
    plan: Plan
    search: TraceSearch
    staying: list[str]
    """The owner's settings, skills, cards and folders that hold it, and backups that may."""
    language: Language

    @property
    def is_small(self) -> bool:
        counts = self.plan.counts
        is_much = any(counts[kind] > most for kind, most in MOST_UNASKED.items())
        return not (is_much or self.selection.doubtful or self.plan.only_copies)

    def others(self, *listed: str) -> list[str]:
        """The counts of all that is not a fact, a message, or of a kind that is `listed`."""
        kinds = [kind for kind in self.plan.counts if kind not in ("facts", *MESSAGES, *listed)]
        return [self._say(f"count_{kind}", count=self.plan.counts[kind]) for kind in kinds]

    @property
    def question(self) -> str:
        sentences = [self._say("too_much", counts=self._counts)]
        if self.selection.doubtful:
            sentences.append(self._say("doubtful", count=self.selection.doubtful))
        if names := self.plan.only_copies:
            sentences.append(self._say("only_copies", names=name_list(names)))
        return " ".join(sentences)

    @property
    def notes(self) -> list[str]:
        """What stays. They are stored with her answer, so they must not have the words."""
        chosen, rows = self.selection, self.plan.rows
        listed = {
            "maybe_translations": [fact.id for fact in chosen.maybe_translations],
            "akin": [fact.id for fact in chosen.akin],
            "still_due": [str(each.rowid) for each in rows if each.kind == "reminders"],
            "elsewhere": chosen.elsewhere,
        }
        notes = [self._say(key, ids=", ".join(ids[:10])) for key, ids in listed.items() if ids]
        if chosen.leaves_words:
            notes.append(self._say("leaves_words"))
        if others := sorted({word for each in chosen.traces.patterns for word in each.unless}):
            notes.append(self._say("other_words", words=name_list(others)))
        if self.staying:
            names = [chosen.traces.masked(name) for name in self.staying]
            notes.append(self._say("staying", names=name_list(names)))
        if self.plan.counts["exercises"]:
            notes.append(self._say("in_the_vault"))
        return notes

    def erasure(self) -> Erasure:
        receipt = " ".join([self._say("forgotten", counts=self._counts), *self.notes])
        return Erasure(new_id(), self.search, set(self.plan.only_copies), self.plan, receipt)

    @property
    def _counts(self) -> str:
        counts = self.plan.counts
        lines = sum(counts[kind] for kind in MESSAGES)
        first = self._say("count_memories", facts=counts["facts"], lines=lines)
        return self._say("comma").join([first, *self.others()])

    def _say(self, phrase: str, **blanks: object) -> str:
        return say(self.language, f"memory.{phrase}", **blanks)


async def preview(home: Home, what: str, audience: str, language: Language) -> ForgetPreview:
    """`what` is an id, or words."""
    return await asyncio.to_thread(_preview, home, what, audience, language)


async def check_consent(database: Database, shown: ForgetPreview, sure: bool) -> None:
    """Raises `NeedsConfirmation`. Deleting an only copy needs a yes after it was named."""
    if shown.is_small or (sure and not shown.plan.only_copies):
        return
    if not (sure and await was_asked(database, shown)):
        await note_asked(database, shown)
        raise NeedsConfirmation(shown.question)


async def was_asked(database: Database, shown: ForgetPreview) -> bool:
    return await database.read(values.get, *ASKED) == _fingerprint(shown)


async def note_asked(database: Database, shown: ForgetPreview) -> None:
    await database.write(values.put, *ASKED, _fingerprint(shown))


async def drop_old_pages(database: Database) -> None:
    """Empty the write-ahead log, which holds the words even of a request that erased nothing."""
    with contextlib.suppress(StorageError):
        await asyncio.to_thread(leftovers.empty_the_log, database.path, seconds=0.5)


def _fingerprint(shown: ForgetPreview) -> str:
    traces = shown.plan.traces
    needles = sorted(part.needle for each in traces.patterns for part in each.parts)
    return hashlib.sha256(
        ascii((traces.audience, needles, shown.plan.only_copies)).encode()
    ).hexdigest()


def _preview(home: Home, what: str, audience: str, language: Language) -> ForgetPreview:
    with edits.opened(home.database) as db:
        if memories.named(db, what) or memories.named(db, what.lower()):
            memory = find(db, what, language)
            # An edit keeps the date, and leaves the same thing in other words.
            wordings = [each for each in facts.versions(db, memory) if each.at == memory.at]
            chosen = selection.by_id(db, wordings)
        elif len(what) <= LONGEST_REQUEST and distinctive(what):
            chosen = selection.by_words(db, audience, what)
        else:
            raise UserError(say(language, "memory.forget_what"))
    search = TraceSearch(chosen.traces)
    plan = plans.make(home, search)
    plan.files += plans.database_copies(home, plan)
    shown = ForgetPreview(chosen, plan, search, plans.set_up_by_the_owner(home, search), language)
    if not plan:
        raise UserError(" ".join([say(language, "memory.nothing_to_forget"), *shown.notes]))
    return shown

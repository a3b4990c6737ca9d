"""The one model call of a check-in. What comes back is a message to the owner, or nothing."""

import re
from collections.abc import Callable
from datetime import datetime
from itertools import islice

from pydantic import BaseModel

from xiaoman import character
from xiaoman.component import component
from xiaoman.dates.moments import instant, moment_in_words
from xiaoman.i18n import Language, say
from xiaoman.llm.roles import ModelRoles
from xiaoman.messaging.signals import Signal
from xiaoman.session.sittings import last_talk
from xiaoman.settings import Settings
from xiaoman_harness.messages import AssistantMessage, Message, UserMessage
from xiaoman_harness.models.model import Request
from xiaoman_harness.models.structured import ask_structured
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.sessions import OWNER
from xiaoman_memory.sittings import PAUSE_SECONDS
from xiaoman_memory.transcript import NO_END

BriefWriter = Callable[[Connection, str, int, datetime], str]
"""Gives a session's brief and diary, for a model's window and a moment."""

LINES_SHOWN, LONGEST_LINE, LONGEST_MESSAGE = 8, 200, 500

# A model that chooses silence often says so in the message, whatever it puts in `send`.
DECLINING = re.compile(
    r"[不别免][要去再想用便该]?打[扰搅]|保持(?:安静|沉默)|[先就暂][不别](?:发|说|问|联系)"
    r"|[不无][需用必]要?(?:发|回复|联系)"
    r"|(?:not|n['’]t|never|avoid) (?:to |want to )?(?:disturb|bother|interrupt|send|reach out)"
    r"|\b(?:stay|keep|remain)\w* (?:quiet|silent)|\bleave (?:him|her|them) (?:alone|be)\b"
    r"|\bno[ _](?:reply|message|response|check-in)"
    r"|^\W*(?:skip|silent|none|null|pass|no|false)?\W*$|^[(（\[【*<{].*[)）\]】*>}]$",
    re.IGNORECASE | re.DOTALL,
)
ABOUT_THEM = re.compile(r"[他她]|用户|对方|主人|\b(?:s?he|him|they|the (?:user|owner))\b", re.I)
TO_THEM = re.compile(r"[你您?？!！]|记得|\byour?\b", re.IGNORECASE)


class Draft(BaseModel):  # the answer's schema, so a docstring would be sent to the model
    send: bool
    message: str = ""


@component
class CheckInDrafter:
    """Has the model write a check-in, with her character, the brief and the last lines in view."""

    database: Database
    roles: ModelRoles
    settings: Settings
    brief: BriefWriter

    async def draft(self, signal: Signal, now: datetime, language: Language) -> str | None:
        read, settings, model = self.database.read, self.settings, self.roles.model("chat", OWNER)
        her = await character.current(self.database, settings.language, model.context_tokens)
        brief = await read(self.brief, OWNER, model.context_tokens, now)
        prompt = say(
            language,
            "checkins.prompt",
            now=moment_in_words(now, settings.timezone, language),
            # A small model would copy the talk instead of writing anything new.
            talk="" if settings.model.is_embedded else await read(self._last_talk, language),
            occasion=say(language, f"checkins.occasion_{signal.kind}", about=signal.about),
        )
        request = Request(f"{her.prompt}\n\n{brief}".strip(), [UserMessage(prompt)])
        answer = await ask_structured(model, request, Draft)
        message = answer.message.strip()
        return message if answer.send and is_for_the_owner(message) else None

    def _last_talk(self, db: Connection, language: Language) -> str:
        """Since the last `/new`, and without what she wrote with outside text in view."""
        spoken = islice(last_talk(db, OWNER, NO_END), LINES_SHOWN)
        shown = [line for line in spoken if line.message.text and not _is_outside(line.message)]
        rows, last_at = [], 0.0
        for line in reversed(shown):
            if abs(line.at - last_at) >= PAUSE_SECONDS:
                when = moment_in_words(instant(line.at), self.settings.timezone, language)
                rows.append(f"[{when}]")
            who = "they" if isinstance(line.message, UserMessage) else "you"
            text = " ".join(line.message.text[:LONGEST_LINE].split())
            rows.append(say(language, f"checkins.{who}_said", text=text))
            last_at = line.at
        return say(language, "checkins.last_talk", lines="\n".join(rows)) if rows else ""


def _is_outside(message: Message) -> bool:
    return isinstance(message, AssistantMessage) and message.foreign


def is_for_the_owner(message: str) -> bool:
    if len(message) > LONGEST_MESSAGE or DECLINING.search(message):
        return False
    return bool(TO_THEM.search(message)) or not ABOUT_THEM.search(message)

from collections.abc import Callable
from zlib import crc32
from zoneinfo import ZoneInfo

from xiaoman.component import component
from xiaoman.dates.moments import instant
from xiaoman.features.reminders.parser import ReminderParser
from xiaoman.features.reminders.reminder_list import ReminderList
from xiaoman.features.reminders.wording import ReminderWording
from xiaoman.i18n import Language
from xiaoman_harness.clock import Clock
from xiaoman_harness.messages import new_id
from xiaoman_memory.database import Database
from xiaoman_memory.inbox import InboxMessage
from xiaoman_memory.reminders import Reminder
from xiaoman_memory.sessions import OWNER

BY_CODE = "heard"
"""The `request` of a message that code has acted on in the model's place. Keys hold its hash."""


@component
class ReminderService:
    """Gives each message, and the page, a `ReminderList` to work through."""

    database: Database
    clock: Clock
    zone: ZoneInfo
    on_change: Callable[[], None]

    def for_message(
        self, message: InboxMessage, language: Language, request: str = ""
    ) -> ReminderList:
        key = request_key(message, request)
        parser = ReminderParser(key, instant(message.at), self.zone, language)
        wording = ReminderWording(self.zone, language, reader=message.session)
        return ReminderList(self.database, parser, wording, message.session, self.on_change)

    def for_page(self, language: Language) -> ReminderList:
        """The owner's reminders, in plain text."""
        parser = ReminderParser(new_id(), self.clock.now(), self.zone, language)
        wording = ReminderWording(self.zone, language, markdown=False)
        return ReminderList(self.database, parser, wording, OWNER, self.on_change)


def request_key(message: InboxMessage, request: str) -> str:
    """The same request of one message sets one reminder, however often a crash repeats it."""
    return f"{message.id}:{crc32(ascii(request).encode())}"  # no text: it outlives a rename


def is_from(reminder: Reminder, message: InboxMessage) -> bool:
    return reminder.key.startswith(f"{message.id}:")

import logging
import re
from collections.abc import Sequence
from functools import partial

from xiaoman.errors import UserError
from xiaoman.feature import Command, CommandCall, Feature
from xiaoman.i18n import Language, language_of, say
from xiaoman.i18n.translation import translated
from xiaoman.i18n.typos import nearest
from xiaoman.messaging.events import Answered, Events
from xiaoman.messaging.language import session_language
from xiaoman.messaging.outbound import OutgoingReply
from xiaoman.messaging.replies import Answer, Replies
from xiaoman.messaging.storage_alerts import words_for_damage
from xiaoman.process.background import Background
from xiaoman.settings import Settings
from xiaoman_harness.events import Status
from xiaoman_memory import inbox
from xiaoman_memory.database import Database
from xiaoman_memory.errors import DamagedError, StorageError
from xiaoman_memory.inbox import InboxMessage
from xiaoman_memory.sessions import OWNER

log = logging.getLogger(__name__)

# A path such as /etc/hosts is no command. The second slash is what Chinese keyboards give.
COMMAND = re.compile(r"\s*[/／]([a-z]+)(?![a-z0-9/._-])\s*(.*)", re.IGNORECASE | re.DOTALL)
EVERYDAY = (
    *("stop", "new", "retry", "remind", "reminders", "memory", "forget"),
    *("quiet", "job", "jobs", "story", "mode", "status"),
)


class Commands:
    """Finds and runs the owner's slash commands. They skip the queue and need no model."""

    def __init__(
        self,
        features: Sequence[Feature],
        settings: Settings,
        database: Database,
        events: Events,
        replies: Replies,
        background: Background,
    ) -> None:
        self._features, self._settings, self._database = features, settings, database
        self._events, self._replies, self._background = events, replies, background
        commands = [command for feature in features for command in feature.commands]
        if any(feature.why for feature in features):
            commands.append(Command("why", "commands.help_why", self._why))
        commands.append(Command("help", "commands.help_help", self._help))
        self.by_name: dict[str, Command] = {}
        for command in commands:
            self.by_name.setdefault(command.name, command)

    def find(self, text: str) -> Command | None:
        match = COMMAND.fullmatch(text)
        return self.by_name.get(match[1].lower()) if match else None

    def is_command(self, text: str) -> bool:
        """A known one, or a typo: a lone `/word`, or a near miss such as `/forgte my PIN`."""
        if not (match := COMMAND.fullmatch(text)):
            return False
        return not match[2] or nearest(match[1], self.by_name, likeness=0.8) is not None

    async def spelled_out(self, message: InboxMessage) -> InboxMessage:
        """The owner's private message, as a command if it asks for one in plain words."""
        has_more = message.attachments or message.images or message.files or message.outside
        if message.session != OWNER or has_more or message.options.mode not in (None, "chat"):
            return message
        for name, command in self.by_name.items():
            if command.argument_in and (argument := await command.argument_in(message.text)):
                return message._replace(text=f"/{name} {argument}")
        return message

    def helps(self, language: Language) -> dict[str, str]:
        return {
            name: say(language, each.help) if isinstance(each.help, str) else each.help[language]
            for name, each in self.by_name.items()
        }

    async def run(self, message: InboxMessage) -> None:
        if (command := self.find(message.text)) and command.is_slow:
            self._background.start(partial(self._reply_to, message))
        else:
            await self._reply_to(message)

    async def _reply_to(self, message: InboxMessage) -> None:
        answer = await self._answer(message)
        if not answer.whole:
            return
        rows = await self._replies.rows([message], OutgoingReply(answer.whole))
        await self._replies.commit(
            [message], answer, rows, lambda db: inbox.mark(db, [message], "done")
        )
        self._events.publish(Answered([message], answer))

    async def _answer(self, message: InboxMessage) -> Answer:
        match = COMMAND.fullmatch(message.text)
        name, argument = (match[1].lower(), match[2].strip()) if match else ("", "")
        chinese = argument if language_of(argument) == "zh" else ""
        language = await session_language(self._database, self._settings, message.session, chinese)
        command = self.by_name.get("help" if name == "start" else name)  # Telegram's first word
        try:
            if command is None:
                raise UserError(say(language, "commands.unknown", name=name))
            if message.session != OWNER and not command.in_groups:
                raise UserError(say(language, "commands.private_only"))
            text = await command.run(CommandCall(message, argument, language))
        except UserError as error:
            return Answer(Status.ERROR, addendum=translated(language, str(error)))
        except StorageError as error:
            cause = words_for_damage(language, error) if isinstance(error, DamagedError) else error
            failed = say(language, "commands.not_done", name=name, cause=cause)
            shown = failed if message.session == OWNER else say(language, "turn.bug")
            return Answer(Status.ERROR, addendum=shown)
        except Exception:  # or each start would run it again
            log.exception("/%s failed", name)
            return Answer(Status.ERROR, addendum=say(language, "turn.bug"))
        return Answer(Status.SUCCESS, addendum=text)

    async def _help(self, call: CommandCall) -> str:
        helps, asked = self.helps(call.language), call.argument.lower().lstrip("/／")
        if asked in helps:
            return helps[asked]
        if asked in ("all", "全部"):
            return "\n".join(f"- {line}" for line in helps.values())
        of_plugins = (name for name, each in self.by_name.items() if not isinstance(each.help, str))
        explained = [name for name in (*EVERYDAY, *of_plugins) if name in helps]
        everyday = "\n".join(f"- {helps[name]}" for name in explained)
        others = " ".join(f"`/{name}`" for name in helps if name not in explained)
        return f"{everyday}\n\n{say(call.language, 'commands.others', names=others)}"

    async def _why(self, call: CommandCall) -> str:
        sections = [await feature.why(call) for feature in self._features if feature.why]
        return "\n\n".join(filter(None, sections)) or say(
            call.language, "commands.nothing_to_explain"
        )

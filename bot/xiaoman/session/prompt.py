import asyncio
import contextlib
import hashlib
import inspect
from collections.abc import Sequence
from pathlib import Path

from xiaoman import character
from xiaoman.component import component
from xiaoman.feature import Feature, Turn
from xiaoman.i18n import say
from xiaoman.i18n.markup import name_list
from xiaoman.llm.roles import ModelRoles
from xiaoman.messaging.access import group_of
from xiaoman.messaging.language import choose_language
from xiaoman.messaging.replies import Replies
from xiaoman.messaging.terminal import TERMINAL, local_message
from xiaoman.modes import modes
from xiaoman.session.backlog import Backlog, conversation_for
from xiaoman.session.policy import AuditedPolicy
from xiaoman.session.sittings import SittingRules
from xiaoman.session.tool_fitting import fitted
from xiaoman.settings import Settings
from xiaoman_harness.clock import Clock
from xiaoman_harness.models.model import Model
from xiaoman_harness.run import Limits, Setup
from xiaoman_harness.tools import Tool
from xiaoman_memory import sessions, spaces, values
from xiaoman_memory.database import Database
from xiaoman_memory.errors import DamagedError
from xiaoman_memory.sessions import OWNER

TOLD = "tools left out"
ROUNDS_FOR_OTHERS = 6


@component
class PromptBuilder:
    """Prepares a turn: its mode and model, the start of its prompt, its tools and its notes."""

    features: Sequence[Feature]
    story_features: Sequence[Feature]
    """Those of them that take part in a story."""
    settings: Settings
    clock: Clock
    database: Database
    roles: ModelRoles
    replies: Replies

    def sitting_rules(self, session: str, mode: str = "chat") -> SittingRules:
        window = self.roles.model(modes()[mode].role, spaces.chat_of(session)).context_tokens
        return SittingRules(window, self.settings.timezone)

    def describe(self, backlog: Backlog) -> tuple[Turn, Model]:
        settings, preferences, first = self.settings, backlog.preferences, backlog.messages[0]
        mode = modes()[first.options.mode or preferences.mode]
        if backlog.story:
            mode = mode._replace(tools=[], bubbles=False)
        allowed = mode.tools if first.tools is None else first.tools
        tools = [
            name for name in mode.tools if name in allowed and name not in settings.permissions.off
        ]
        workspace = first.options.workspace or preferences.workspace or settings.workspace
        model = self.roles.model(mode.role, spaces.chat_of(first.session))
        said = " ".join(m.text[:500] for m in backlog.messages if not m.consent)
        said = said.strip() or (backlog.job.title if backlog.job else "")
        turn = Turn(
            first.session,
            backlog.messages,
            history=tuple(backlog.conversation.messages),
            mode=mode._replace(tools=tools),
            language=choose_language(settings, preferences, said),
            window=model.context_tokens,
            asker=backlog.asker,
            workspace=Path(workspace).expanduser().absolute(),
            job=backlog.job,
            story=backlog.story,
        )
        return turn, model

    async def setup(self, turn: Turn, model: Model) -> Setup:
        settings, mode = self.settings, turn.mode
        tools = await self._tools(turn) if turn.session == OWNER else self._group_tools(turn)
        system, *standing = await asyncio.gather(
            self._system(turn),
            *(
                feature.standing(turn.session, turn.window)
                for feature in self._features_in(turn)
                if feature.standing and not turn.is_research
            ),
        )
        # The vendor sees the cache key, so it names neither the session nor its people.
        key = hashlib.sha256(f"{settings.home_path} {turn.space}".encode()).hexdigest()[:16]
        setup = Setup(
            model,
            system,
            folder=settings.home.tool_output / key,
            standing="\n\n".join(filter(None, standing)),
            tools=tools,
            policy=AuditedPolicy(
                settings,
                self.clock,
                self.database,
                turn.messages[0].options.yes,
                saw_nothing_private=turn.is_research,
                in_group=group_of(turn.session) is not None,
            ),
            approved_request=turn.asker.task.approved if turn.asker.task else "",
            limits=Limits(
                seconds=mode.minutes * 60,
                rounds=mode.rounds if turn.session == OWNER else ROUNDS_FOR_OTHERS,
                history_tokens=mode.history_tokens,
                page_bytes=mode.page_bytes,
                summarises=bool(turn.job) or not mode.has_sittings,
                outage_seconds=settings.outage_minutes * 60,
            ),
            media=settings.home.media,
            cache_key=key,
            needs_tools=mode.needs_tools,
        )
        for adjust in (feature.adjust for feature in self._features_in(turn) if feature.adjust):
            setup = await adjust(turn, setup)
        return setup

    async def notes(self, turn: Turn, resumed: bool) -> list[str]:
        if resumed or turn.messages[0].consent or turn.is_research:
            return []
        features = self._features_in(turn)
        return await asyncio.gather(*(each.note(turn) for each in features if each.note))

    async def warm(self) -> None:
        """Prepare the model for the owner's next message: an embedded one reads the prompt."""
        with contextlib.suppress(DamagedError):  # the terminal is told, and must not wait for this
            preferences = await self.database.read(sessions.preferences, OWNER)
            coming = local_message(TERMINAL, "", "")._replace(at=self.clock.now().timestamp())
            rules = self.sitting_rules(OWNER)
            conversation = await self.database.write(conversation_for, coming, preferences, rules)
            turn, model = self.describe(Backlog(preferences, conversation, coming, [coming], []))
            setup = await self.setup(turn, model)
            request = setup.request(conversation.messages, conversation.digest)
            await self.roles.warm(turn.mode.role, request)

    def _features_in(self, turn: Turn) -> Sequence[Feature]:
        return self.story_features if turn.story else self.features

    async def _tools(self, turn: Turn) -> list[Tool]:
        tools: dict[str, Tool] = {}
        for offer in (feature.tools(turn) for feature in self.features if feature.tools):
            for tool in await offer if inspect.isawaitable(offer) else offer:
                is_named = tool.spec.name in turn.mode.tools or tool.family in turn.mode.tools
                if is_named and tool.family not in self.settings.permissions.off:
                    tools.setdefault(tool.spec.name, tool)
        offered, left_out = fitted(list(tools.values()), turn.mode.tools, turn.window)
        if left_out and not turn.is_warm_up:
            await self._tell_left_out(turn, left_out)
        return offered

    def _group_tools(self, turn: Turn) -> list[Tool]:
        if not group_of(turn.session):
            return []
        offered = (tool for x in self.features if x.group_tools for tool in x.group_tools(turn))
        tools = [tool for tool in offered if tool.family not in self.settings.permissions.off]
        return fitted(tools, [tool.spec.name for tool in tools], turn.window)[0]

    async def _tell_left_out(self, turn: Turn, names: Sequence[str]) -> None:
        """The owner is told of each such choice once, also across restarts."""
        choice = " ".join([turn.mode.name, str(turn.window), *names])
        if await self.database.read(values.get, TOLD, choice):
            return
        text = say(
            turn.language,
            "permissions.tools_left_out",
            mode=turn.mode.title[turn.language],
            window=turn.window,
            names=name_list(names),
        )
        self.replies.notice(turn.messages, text)
        await self.database.write(values.put, TOLD, choice, "yes")

    async def _system(self, turn: Turn) -> str:
        """In the configured language: a change of language would end the vendor's cache."""
        language = self.settings.language
        her = await character.current(self.database, language, turn.window, turn.session)
        sections = [her.prompt, turn.mode.prompt[language]]
        if turn.is_research:  # a card may say much about the owner
            sections = sections[1:]
        if not spaces.is_with_owner(turn.session):
            sections.append(
                say(language, "turn.in_group" if group_of(turn.session) else "turn.guest")
            )
        return "\n\n".join(filter(None, sections))

"""The service: the one place where the parts are wired together."""

import asyncio
import contextlib
from collections.abc import Sequence
from functools import partial
from typing import Any

from xiaoman.feature import Builder, Feature, Parts
from xiaoman.features.access import feature as access_commands
from xiaoman.features.backups import feature as backups
from xiaoman.features.browser import feature as browser
from xiaoman.features.calendar import feature as calendar
from xiaoman.features.checkins import feature as checkins
from xiaoman.features.checkins.sensor_signals import SensorSignals
from xiaoman.features.code import feature as code
from xiaoman.features.controls import feature as controls
from xiaoman.features.daily import feature as daily
from xiaoman.features.documents import feature as documents
from xiaoman.features.files import feature as files
from xiaoman.features.groups import feature as groups
from xiaoman.features.jobs import feature as jobs
from xiaoman.features.learn import feature as learn
from xiaoman.features.learn.reviews import due_question
from xiaoman.features.lore import feature as lore
from xiaoman.features.mail import feature as mail
from xiaoman.features.mcp import feature as mcp
from xiaoman.features.memory import feature as memory
from xiaoman.features.mood import feature as mood
from xiaoman.features.mood.markers import MarkerFilter
from xiaoman.features.permissions import feature as permissions
from xiaoman.features.plugins import feature as plugins
from xiaoman.features.pruning.pruner import Pruner
from xiaoman.features.reminders import feature as reminders
from xiaoman.features.senses import feature as senses
from xiaoman.features.shell import feature as shell
from xiaoman.features.skills import feature as skills
from xiaoman.features.stories import feature as stories
from xiaoman.features.subagents import feature as subagents
from xiaoman.features.take_back import feature as take_back
from xiaoman.features.take_back import stopping
from xiaoman.features.voice import feature as voice
from xiaoman.features.web import feature as web
from xiaoman.llm.budget import Budget
from xiaoman.llm.roles import ModelRoles
from xiaoman.messaging.access import Access
from xiaoman.messaging.alerts import Alerts
from xiaoman.messaging.announcer import Announcer
from xiaoman.messaging.catalogue import switched_on
from xiaoman.messaging.connection import ChannelConnection
from xiaoman.messaging.delivery import Delivery
from xiaoman.messaging.events import Events
from xiaoman.messaging.queue import Queue
from xiaoman.messaging.replies import Replies
from xiaoman.messaging.reply_gate import ReplyGate
from xiaoman.messaging.requests import Requests
from xiaoman.messaging.storage_alerts import StorageAlerts
from xiaoman.messaging.terminal import TERMINAL, Terminal
from xiaoman.process.background import Background
from xiaoman.session.commands import Commands
from xiaoman.session.forgetting.forgetter import Forgetter
from xiaoman.session.intake import Intake
from xiaoman.session.jobs.routing import Router
from xiaoman.session.jobs.service import Jobs
from xiaoman.session.prompt import PromptBuilder
from xiaoman.session.turns import Turns
from xiaoman.settings import Settings
from xiaoman_harness.clock import Clock
from xiaoman_memory import inbox
from xiaoman_memory.database import Database
from xiaoman_memory.spaces import is_with_owner

SECONDS_TO_FINISH = 5  # Docker kills ten seconds after it has asked


class Service:
    """Everything that runs for one home: channels, sessions and features."""

    def __init__(
        self,
        settings: Settings,
        clock: Clock,
        database: Database,
        extra_features: Sequence[Builder] = (),
    ) -> None:
        self.settings, self.clock, self.database = settings, clock, database
        home = settings.home
        self.events = events = Events()
        self.background = background = Background(clock)

        # Channels, and the way out to them.
        self.terminal = Terminal()
        self.connections = connections = {
            entry.name: ChannelConnection(entry, database, clock)
            for entry in [*switched_on(settings), self.terminal.entry()]
        }
        self.access = access = Access(database, settings)
        self._delivery = delivery = Delivery(database, connections, home.media, clock, background)
        announcer = Announcer(database, connections, access, delivery, clock, background)
        replies = Replies(database, connections, access, announcer, home.media, clock, background)
        self.announcer, self.replies = announcer, replies
        self._storage_alerts = storage_alerts = StorageAlerts(
            database, connections, access, replies, background, settings.language
        )
        alerts = Alerts(settings, database, announcer, clock, background)
        alerts.watch(connections.values(), delivery)
        self.requests = Requests(settings, clock, database, connections, access, announcer)

        # Models and features.
        budget = Budget(database, settings, clock, background)
        roles = ModelRoles(settings, budget, clock, events.publish, alerts.model_failed)
        queue = Queue(clock, background, lambda *turn: self._turns.take(*turn))
        self.roles, self.queue = roles, queue
        router = Router(settings.workspace, lambda: self._learn.vault())
        self.jobs = Jobs(settings, clock, database, events, queue, router, roles)
        events.listen(self.jobs.on_event)
        self.forgetter = Forgetter(home, database, events, background, queue.between_turns)
        parts = Parts(
            settings, clock, database, background, roles, events, queue, announcer, replies
        )
        self.features = features = self._build_features(parts, budget, alerts, extra_features)
        self.pruner = Pruner(home, database, clock, background)
        events.listen(self.pruner.on_event)

        # The way in: the intake, and then a command or a turn.
        self.commands = Commands(features, settings, database, events, replies, background)
        self.prompts = PromptBuilder(
            features, self._story_features, settings, clock, database, roles, replies
        )
        self._turns: Turns = Turns(
            settings,
            clock,
            database,
            events,
            replies,
            features,
            self.prompts,
            connections,
            alerts,
            storage_alerts,
            self.forgetter,
            self.jobs,
            self._voice.transcribe,
        )
        gate = ReplyGate(settings.guests.messages_per_minute, clock)
        events.listen(gate.on_event)
        self.intake: Intake = Intake(
            settings,
            clock,
            database,
            events,
            queue,
            announcer,
            replies,
            access,
            self.requests,
            gate,
            self.groups.listener,
            self.commands,
            delivery,
            storage_alerts,
        )

    def _build_features(
        self, parts: Parts, budget: Budget, alerts: Alerts, extra: Sequence[Builder]
    ) -> list[Feature]:
        """In the order of the prompt, the tool list and `/help`, which is that of their hooks."""
        self.memory = memory.build(parts, self.forgetter)
        sensors = SensorSignals()
        parts.events.listen(sensors.on_event)
        reviews = partial(due_question, parts.settings.permissions)
        calendars = calendar.build(parts)

        def brief(*when: Any) -> str:
            return f"{self.memory.briefs.written(*when)}\n{calendars.today()}".strip()

        self.checkins = checkins.build(parts, [reviews], sensors, brief, self.jobs)
        self.groups = groups.build(parts, self.access, self.forgetter, self.connections)
        self.reminders = reminders.build(
            parts,
            self.checkins.quiet.at_least,
            self.jobs,
            partial(web.text_of_page, parts.settings),
            self.groups.editor.states.silent,
        )
        self._voice = voice.build(
            parts,
            self.connections,
            lambda message: self.intake.accept_local(message),
            lambda: self.prompts.warm(),
        )
        self.mood = mood.build(parts)
        self.accounts = access_commands.build(parts, self.access, self.requests)
        self._learn = learn.build(parts)
        coding = code.build(parts, self.jobs)
        self._lore = lore.build(parts)
        self.stories = stories.build(parts, self.mood.feed, self.forgetter)
        stop = stopping.build(lambda text: MarkerFilter(lambda _: None).feed(text))
        # Nothing real enters a story, so only these take part. Each must check `Turn.story`.
        self._story_features = [self.memory, self._voice, stop, self.stories, self._lore]
        return [
            controls.build(parts, self.connections, budget, coding.task_dropped, self.jobs),
            jobs.build(self.jobs),
            self._lore,
            self.memory,
            self.reminders,
            self.checkins,
            permissions.build(parts, coding.task_dropped),
            files.build(parts),
            shell.build(parts),
            web.build(parts),
            documents.build(parts),
            daily.build(parts),
            calendars,
            mail.build(parts),
            browser.build(parts, self.forgetter),
            self._learn,
            mcp.build(parts),
            skills.build(parts),
            subagents.build(parts, self.jobs),
            self._voice,
            senses.build(parts),
            plugins.build(parts),
            coding,
            *(build(parts) for build in extra),
            Feature(adjust=self.reminders.follow_through),  # it wraps Code's own moves too
            stop,  # before her mood, which starts the preview that it reads
            self.mood,
            take_back.build(parts),
            self.stories,
            self.groups,
            self.accounts,
            backups.build(parts, alerts.daily_copy_failed),
        ]

    async def start(self, one_shot: bool) -> None:
        """Resume what the last run left. A `one_shot` service serves local clients only."""
        await self.forgetter.resume()  # before a turn can put it into a prompt
        self.jobs.can_run = not one_shot
        for message in await self.database.read(inbox.unfinished):
            if message.state == "command":
                self.background.start(partial(self.commands.run, message))
            elif is_with_owner(message.session) or not one_shot:
                self.queue.wake(message.space)
        self.background.start(self._storage_alerts.watch)
        for connection in [self.connections[TERMINAL]] if one_shot else self.connections.values():
            accept = partial(self.intake.accept, connection)
            self.background.start(partial(connection.keep_connected, accept))
        if not one_shot:
            for task in (task for feature in self.features for task in feature.jobs):
                self.background.start(task)

    async def close(self) -> None:
        """A turn under way is left at its checkpoint, and goes on at the next start."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(SECONDS_TO_FINISH):
                await self._delivery.finish()
                await self.pruner.finish()
        await self.background.close()
        for close in (feature.close for feature in self.features if feature.close):
            await close()
        for connection in self.connections.values():
            await connection.close()
        await self.roles.close()

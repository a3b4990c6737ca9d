"""The calls of the Health screen."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Literal

from xiaoman.app import Service
from xiaoman.component import component
from xiaoman.i18n import Language, say
from xiaoman.i18n.translation import translated
from xiaoman.llm.roles import ModelRoles
from xiaoman.messaging.connection import ChannelConnection
from xiaoman.messaging.terminal import TERMINAL
from xiaoman.server.page.health import models, spending, tasks
from xiaoman.server.page.paging import FETCHED, NEWEST, Number, page_of
from xiaoman.server.rpc import Calls, methods_of
from xiaoman.settings import Settings
from xiaoman_harness.clock import Clock
from xiaoman_harness.messages import Json
from xiaoman_memory import audit, code_tasks, marks, outbox
from xiaoman_memory.database import Database


def calls(service: Service) -> Calls:
    return methods_of(
        HealthScreen(
            service.settings, service.database, service.clock, service.connections, service.roles
        )
    )


@component
class HealthScreen:
    """Gives the page the models, channels, spending, outbox, coding tasks and audit log."""

    settings: Settings
    database: Database
    clock: Clock
    connections: Mapping[str, ChannelConnection]
    roles: ModelRoles

    async def status(self, language: Language) -> Json:
        refusals = await self.database.read(marks.refusals)
        channels = [
            {
                "name": each.name,
                "health": each.health,
                "in_words": say(language, f"channels.{each.health}"),
                "reason": translated(language, each.reason),
                "refusal": translated(language, refusals.get(each.name, "")),
                "since": each.since.timestamp(),
            }
            for each in self.connections.values()
            if each.name != TERMINAL
        ]
        a_week_ago = self.clock.now().timestamp() - 7 * 86_400
        unsent = await self.database.read(outbox.count_unsent, a_week_ago)
        return {
            "channels": channels,
            "outbox": unsent,
            "models": models.described(self.roles, language),
        }

    async def months(self) -> Json:
        now = self.clock.now().astimezone(self.settings.timezone)
        budget = self.settings.budget
        months = await spending.two_months(self.database, now, budget.prices)
        return months | {"daily_tokens": budget.daily_tokens, "currency": budget.currency}

    async def outbox(self, language: Language, cursor: Number = NEWEST) -> Json:
        unsent = await self.database.read(outbox.unsent, cursor, FETCHED)
        shown = [replace(each, error=translated(language, each.error)) for each in unsent]
        return page_of(shown, [each.id for each in unsent])

    async def tasks(self, language: Language, cursor: Number = NEWEST) -> Json:
        stored = await self.database.read(code_tasks.page, cursor, FETCHED)
        found = [tasks.described(record, at, language) for at, record in stored]
        return page_of(found, [each["number"] for each in found])

    async def evidence(self, number: Number) -> Json:
        return await tasks.evidence(self.database, self.settings.home, number)

    async def audit(
        self, verdict: Literal["", "allow", "ask", "deny"] = "", cursor: Number = NEWEST
    ) -> Json:
        entries = await self.database.read(audit.page, cursor, FETCHED, verdict)
        return page_of(list(map(asdict, entries.values())), list(entries))

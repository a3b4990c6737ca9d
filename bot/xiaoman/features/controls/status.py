"""`/status`: the mode, the model, today's spending and the health of each channel."""

from collections.abc import Mapping

from xiaoman.component import component
from xiaoman.feature import CommandCall
from xiaoman.i18n import Language, say
from xiaoman.i18n.translation import translated
from xiaoman.llm.budget import Budget, Spending, spending_of
from xiaoman.llm.roles import ModelRoles
from xiaoman.messaging.connection import ChannelConnection, Health
from xiaoman.messaging.terminal import TERMINAL
from xiaoman.modes import modes
from xiaoman.session.jobs.service import Jobs
from xiaoman.settings.sections.core import BudgetSettings
from xiaoman_harness.models.model import Request
from xiaoman_memory import outbox, sessions, stories, usage
from xiaoman_memory.database import Database
from xiaoman_memory.sessions import OWNER, Preferences


@component
class StatusCommand:
    """The handler of /status."""

    limits: BudgetSettings
    database: Database
    roles: ModelRoles
    connections: Mapping[str, ChannelConnection]
    budget: Budget
    jobs: Jobs

    async def status(self, call: CommandCall) -> str:
        database, language, midnight = self.database, call.language, self.budget.midnight()
        preferences = await database.read(sessions.preferences, OWNER)
        history, window = await context_used(self.jobs, self.roles, preferences)
        uses = await database.read(usage.by_use, midnight, midnight + usage.LONGEST_DAY_SECONDS)
        spent = spending_of(((name, used) for (_, name), used in uses.items()), self.limits.prices)
        unsent = await database.read(outbox.count_unsent, midnight)
        mode = modes()[preferences.mode]
        model = self.roles.model(mode.role, OWNER)
        summary = say(
            language,
            "commands.status",
            mode=mode.title[language],
            model=model.name,
            history=history,
            window=window,
            spent=spent,
            cap=self.limits.daily_tokens,
        )
        lines = [
            summary,
            *_cost_line(spent, self.limits.currency, language),
            *(_health_line(x, language) for x in self.connections.values() if x.name != TERMINAL),
        ]
        if any(unsent.values()):
            lines.append(say(language, "commands.status_outbox", **unsent))
        return "\n".join(lines)


async def context_used(jobs: Jobs, roles: ModelRoles, preferences: Preferences) -> tuple[int, int]:
    """The tokens of the history that the owner is in, and those of the model's window."""
    database = jobs.database
    job = await database.read(jobs.router.inside)
    place = await database.read(stories.current)
    space = place.key if place else job.space if job else OWNER
    conversation = await database.read(sessions.conversation, space)
    window = roles.model(modes()[preferences.mode].role, OWNER).context_tokens
    if not conversation.messages or preferences.fresh_after is not None:
        return 0, window
    return Request(conversation.digest.render(), conversation.messages).tokens, window


def _health_line(connection: ChannelConnection, language: Language) -> str:
    reason = (
        f" ({translated(language, connection.reason)})"
        if connection.reason and connection.health is not Health.UP
        else ""
    )
    return f"- {connection.title}: {say(language, f'channels.{connection.health}')}{reason}"


def _cost_line(spent: Spending, currency: str | None, language: Language) -> list[str]:
    if spent.cost is None:
        return []
    digits = 4 if 0 < spent.cost < 0.1 else 2  # a day often costs less than a cent
    cost = f"{spent.cost:,.{digits}f} {currency or ''}".strip()
    phrase = "commands.status_cost_of_some" if spent.unpriced else "commands.status_cost"
    return [say(language, phrase, cost=cost, models=", ".join(spent.unpriced))]

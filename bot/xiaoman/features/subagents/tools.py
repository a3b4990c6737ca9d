"""`delegate` and `investigate`: two tools, since only read-only subagents may run in parallel."""

import asyncio
from collections.abc import Mapping
from dataclasses import field, replace
from typing import Annotated

from pydantic import Field

from xiaoman.component import component
from xiaoman.session.jobs.service import Jobs
from xiaoman.session.subagents.profile import FAMILY, AgentProfile
from xiaoman.session.subagents.run import LONGEST_SECONDS, run_subagent
from xiaoman_harness.policy import Intent, Risk
from xiaoman_harness.run import Run
from xiaoman_harness.tools import Effect, Tool, ToolFailure, tool
from xiaoman_memory.sessions import OWNER

Task = Annotated[str, Field(min_length=1)]

TIMEOUT = LONGEST_SECONDS + 60  # the subagent's own limit comes first, and leaves a report


@component
class Subagents:
    """Runs the subagents that one of the two tools offers."""

    profiles: Mapping[str, AgentProfile]
    jobs: Jobs
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def intent(self, parent: Run, agent: str, task: str) -> Intent:
        """Each call of the subagent is judged by itself."""
        if agent not in self.profiles:
            raise ToolFailure(f"this tool has no such agent; it has: {', '.join(self.profiles)}")
        return Intent(Risk.NONE, agent, shown=task)

    async def run(self, parent: Run, agent: str, task: str) -> str:
        profile = self.profiles[agent]
        model = self.jobs.roles.model(profile.role, OWNER) if profile.role else parent.setup.model
        tools = [
            t if t.parallel else self._one_at_a_time(t) for t in profile.choose(parent.setup.tools)
        ]
        return await run_subagent(self.jobs, parent, profile, model, tools, task)

    def with_profiles_listed(self, declared: Tool) -> Tool:
        lines = [f"- {name}: {each.description}" for name, each in self.profiles.items()]
        spec = replace(declared.spec, description="\n".join([declared.spec.description, *lines]))
        return declared._replace(spec=spec)

    def _one_at_a_time(self, shared: Tool) -> Tool:
        """Subagents run side by side, but a tool that is not safe for that serves one at a time."""

        async def function(*subject: object, **arguments: object) -> str:
            async with self.lock:
                return await shared.function(*subject, **arguments)

        return shared._replace(function=function)


def tools_for(profiles: Mapping[str, AgentProfile], jobs: Jobs) -> list[Tool]:
    """They stay unbound, so that the loop gives them the parent's run."""
    writers = Subagents({name: p for name, p in profiles.items() if not p.read_only}, jobs)
    readers = Subagents({name: p for name, p in profiles.items() if p.read_only}, jobs)

    @tool(effect=Effect.ONCE, family=FAMILY, intent=writers.intent, retells=True, timeout=TIMEOUT)
    async def delegate(parent: Run, agent: str, task: Task) -> str:
        """Hand a long job to a subagent, which sees only task and returns a report. Agents:"""
        return await writers.run(parent, agent, task)

    @tool(
        effect=Effect.READ,
        family=FAMILY,
        intent=readers.intent,
        retells=True,
        parallel=True,
        timeout=TIMEOUT,
    )
    async def investigate(parent: Run, agent: str, task: Task) -> str:
        """Have a subagent read widely and report. It sees only task. Several can run at once.
        Agents:"""
        return await readers.run(parent, agent, task)

    pairs = ((writers, delegate), (readers, investigate))
    return [group.with_profiles_listed(declared) for group, declared in pairs if group.profiles]

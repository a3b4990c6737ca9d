"""A few tools are offered as they are. Many are found by a search, and called through one tool."""

import asyncio
import json
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import BeforeValidator

from xiaoman.component import component
from xiaoman.feature import Turn
from xiaoman.features.mcp.remote_tool import RemoteTool
from xiaoman.features.mcp.server import CALL_OVERHEAD_SECONDS, McpServer
from xiaoman.workspace.files.workspace import Workspace
from xiaoman_harness.messages import Json, ToolResult
from xiaoman_harness.policy import Intent
from xiaoman_harness.tools import Effect, Tool, ToolFailure, tool
from xiaoman_memory.words import terms

MOST_DIRECT = 12
MOST_DIRECT_TOKENS = 2500
MOST_FOUND = 5
STARTING_WAIT_SECONDS = 10

Arguments = Annotated[Json, BeforeValidator(lambda v: json.loads(v) if isinstance(v, str) else v)]


@component
class ToolDirectory:
    """The tools of all servers, searchable by keywords."""

    servers: Sequence[McpServer]
    workspace: Workspace

    @property
    def remotes(self) -> list[RemoteTool]:
        return [
            RemoteTool(server, info, self.workspace)
            for server in self.servers
            for info in server.tools or ()
            if server.entry.offers(info.name)
        ]

    @property
    def starting(self) -> list[McpServer]:
        return [server for server in self.servers if server.tools is None and not server.problem]

    def named(self, name: str) -> RemoteTool:
        for remote in self.remotes:
            if name in (remote.target, remote.spec.name):
                return remote
        raise ToolFailure("no such tool; give its name as mcp_find shows it")

    def matching(self, query: str) -> list[RemoteTool]:
        """Rare words count most, and twice in a name."""
        wanted, remotes = _words(query), self.remotes
        in_names = [wanted & _words(each.target) for each in remotes]
        in_all = [wanted & _words(f"{each.target} {each.spec.description}") for each in remotes]
        counts = Counter(word for words in in_all for word in words)
        scores = [
            sum(math.log(1 + len(remotes) / counts[word]) for word in (*name, *anywhere))
            for name, anywhere in zip(in_names, in_all, strict=True)
        ]
        best = sorted(range(len(remotes)), key=lambda n: -scores[n])[:MOST_FOUND]
        return [remotes[n] for n in best if scores[n]]


@tool(effect=Effect.READ, family="mcp", foreign=True, parallel=True)
async def mcp_find(directory: ToolDirectory, query: str) -> str:
    """Find tools for mcp_call by English keywords. Servers:"""
    if starting := [server.connect() for server in directory.starting]:
        await asyncio.wait(starting, timeout=STARTING_WAIT_SECONDS)
    found = [
        f"{each.target}: {each.spec.description}\n"
        f"arguments: {json.dumps(each.spec.parameters, ensure_ascii=False)}"
        for each in await asyncio.to_thread(directory.matching, query)
    ]
    names = ", ".join(each.target for each in directory.remotes)
    absent = [
        f"[{server.name}: {server.problem or 'still starting'}]"
        for server in directory.servers
        if server.tools is None
    ]
    return "\n\n".join([*(found or [f"No match. Search for one of: {names or 'none'}"]), *absent])


async def _call_intent(directory: ToolDirectory, name: str, arguments: Json) -> Intent:
    return await directory.named(name).intent(**arguments)


@tool(effect=Effect.ONCE, family="mcp", intent=_call_intent, foreign=True)
async def mcp_call(directory: ToolDirectory, name: str, arguments: Arguments) -> str:
    """Call a tool that mcp_find has shown."""
    return await directory.named(name).call(**arguments)


def tools_for(servers: Sequence[McpServer], turn: Turn, workspace: Workspace) -> list[Tool]:
    directory = ToolDirectory(sorted(servers, key=lambda server: server.name), workspace)
    remotes, room = directory.remotes, min(MOST_DIRECT_TOKENS, turn.window // 8)
    few = len(remotes) <= MOST_DIRECT and sum(each.spec.tokens for each in remotes) <= room
    direct = [each.as_tool() for each in remotes if few and each.suits_every_vendor]
    # A call through mcp_call may be waiting for its approval.
    in_use = any(isinstance(m, ToolResult) and m.name == "mcp_call" for m in turn.history)
    if not (len(direct) < len(remotes) or directory.starting or (in_use and servers)):
        return direct
    names = ", ".join(server.name for server in directory.servers)
    spec = replace(mcp_find.spec, description=f"{mcp_find.spec.description} {names}")
    timeout = max(server.entry.timeout for server in servers) + CALL_OVERHEAD_SECONDS
    pair = mcp_find._replace(spec=spec), mcp_call._replace(timeout=timeout)
    return [*direct, *(each.bind(directory) for each in pair)]


def _words(text: str) -> set[str]:
    return set(terms(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", text)))

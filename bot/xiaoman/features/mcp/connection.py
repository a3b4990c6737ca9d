import asyncio

import anyio
import httpx2
from mcp import Client, MCPError, types
from mcp.client.oauth import AuthorizationRequiredError, OAuthError
from mcp.shared.exceptions import ConnectionClosedError

from xiaoman.features.mcp import oauth
from xiaoman.features.mcp.results import text_of
from xiaoman.features.mcp.transport import SSE, McpTransport
from xiaoman.home import Home
from xiaoman.i18n import Language, say
from xiaoman.session.extensions.known_tools import McpToolInfo
from xiaoman.settings.mcp.errors import ConfigError, cause_in
from xiaoman.settings.mcp.server import McpServerConfig
from xiaoman_harness.messages import Json
from xiaoman_harness.tools import ToolFailure, ToolUncertain

MOST_TOOLS = 2000
LONGEST_RESULT = 2_000_000
SHORTEST_KEY = 16  # in a result, a short value such as that of PROJECT_KEY is likely to be data
SECONDS_TO_END = 8
MAY_NEED_SSE = ("HTTP 400", "HTTP 404", "HTTP 405")


class McpConnection:
    """One connection to a server. It runs in its own task, so it outlives a cancelled caller."""

    def __init__(self, name: str, entry: McpServerConfig, home: Home, language: Language) -> None:
        self.needs_login = False
        self._name, self._entry, self._language = name, entry, language
        self._transport = McpTransport(oauth.Login(name, entry, home, language))
        self._client: Client | None = None
        self._problem = self._say("closed")
        self._opened = asyncio.Event()
        self._scope = anyio.CancelScope()  # unlike Task.cancel, it lets the SDK end its child
        self._task = asyncio.create_task(self._keep_open())

    async def list_tools(self, seconds: float) -> list[McpToolInfo]:
        """Raises ToolFailure unless the server answers."""
        try:
            async with asyncio.timeout(seconds):
                await self._opened.wait()
                if self._client is None:
                    raise ToolFailure(self._explained(self._problem))
                return await _all_tools(self._client)
        except TimeoutError:
            raise ToolFailure(self._explained(self._say("no_answer", seconds=seconds))) from None
        except (MCPError, OAuthError, ValueError) as error:
            raise ToolFailure(self._explained(self._cause(error))) from None

    async def call(self, name: str, arguments: Json) -> str:
        entry = self._entry
        if self._client is None:
            raise ToolFailure(self._explained(self._problem))
        try:
            async with asyncio.timeout(entry.timeout):
                result = await self._client.call_tool(name, arguments)
        except TimeoutError:
            raise ToolUncertain(f"the server gave no answer in {entry.timeout:g} s") from None
        except OAuthError as error:  # it was refused before it ran
            raise ToolFailure(self._explained(self._cause(error))) from None
        except (ConnectionClosedError, ValueError) as error:
            raise ToolUncertain(self._explained(self._cause(error))) from None
        except MCPError as error:
            # A gateway's 502 or 504 says nothing of what the server behind it did.
            is_uncertain = self._transport.last_error.startswith("HTTP 5")
            raise (ToolUncertain if is_uncertain else ToolFailure)(
                self._explained(self._cause(error))
            ) from None
        text = entry.without_secrets(self._transport.without_tokens(text_of(result)), SHORTEST_KEY)
        if len(text) > LONGEST_RESULT:
            text = f"{text[:LONGEST_RESULT]}\n[The rest was too long to keep.]"
        if result.is_error:
            raise ToolFailure(entry.without_secrets(text) or "the server reported an error")
        return text

    async def close(self) -> None:
        self._scope.cancel()
        await asyncio.wait([self._task], timeout=SECONDS_TO_END)

    async def _keep_open(self) -> None:
        # The newer handshake crashes older stdio servers, so it is tried only after a refusal.
        entry = self._entry
        modes = [SSE] if entry.is_sse else ["auto", SSE]
        with self._scope:
            for mode in modes if entry.url else ["legacy", "auto"]:
                try:
                    async with self._transport.client(mode) as self._client:
                        self._opened.set()
                        await anyio.sleep_forever()
                except Exception as error:  # noqa: BLE001 (whatever it is, the next caller is told)
                    self._problem = self._cause(error)
                    if self._client or not self._may_use_another_protocol(_innermost(error)):
                        break
        self._client = None
        self._opened.set()

    def _may_use_another_protocol(self, error: BaseException) -> bool:
        if self._entry.url:
            return self._transport.last_error in MAY_NEED_SSE
        return type(error) is MCPError

    def _cause(self, error: BaseException) -> str:
        match error := _innermost(error):
            case AuthorizationRequiredError():
                self.needs_login = True
                return self._say("needs_login", name=self._name)
            case OAuthError():
                return oauth.worded(error, self._language)
            case ConfigError():
                return cause_in(self._language, error)
            case OSError(filename=str(path)):
                is_absent = isinstance(error, FileNotFoundError)
                return self._say("no_such_file" if is_absent else "cannot_run", path=path)
        if self._transport.last_error.startswith("HTTP "):
            said = f": {error}" if self._client and isinstance(error, MCPError) else ""
            return self._say("refused") + said
        if isinstance(error, httpx2.TransportError) or isinstance(
            error.__cause__, httpx2.TransportError
        ):
            return self._say("unreachable")
        if isinstance(error, ConnectionClosedError):
            return self._say("unreachable" if self._entry.url else "closed")
        return self._say("other_error", error=str(error) or type(error).__name__)

    def _explained(self, problem: str) -> str:
        words = self._transport.last_error
        text = self._transport.without_tokens(f"{problem} ({words})" if words else problem)
        return self._entry.without_secrets(text)[:1000]

    def _say(self, phrase: str, **values: object) -> str:
        return say(self._language, f"mcp.{phrase}", **values)


async def _all_tools(client: Client) -> list[McpToolInfo]:
    tools: dict[str, McpToolInfo] = {}
    cursor = None
    while True:
        page = await client.list_tools(cursor=cursor)
        tools |= {tool.name: _info(tool) for tool in page.tools}
        if len(tools) > MOST_TOOLS:
            raise ConfigError("too_many_tools", most=MOST_TOOLS)
        if not (cursor := page.next_cursor):
            return list(tools.values())


def _info(tool: types.Tool) -> McpToolInfo:
    hints = tool.annotations or types.ToolAnnotations()
    return McpToolInfo(
        tool.name,
        (tool.description or "").strip(),
        tool.input_schema,
        claims_read_only=hints.read_only_hint is True,
        claims_closed_world=hints.open_world_hint is False,
    )


def _innermost(error: BaseException) -> BaseException:
    return _innermost(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error

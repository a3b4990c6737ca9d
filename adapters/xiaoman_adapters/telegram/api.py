"""Calls to Telegram's Bot API."""

import asyncio
from contextlib import aclosing
from typing import Any, TypeVar, cast

import aiohttp
from aiogram import Bot, exceptions, methods
from aiogram.client.session.aiohttp import AiohttpSession
from aiogram.client.telegram import PRODUCTION, TelegramAPIServer
from aiogram.methods.base import Response, TelegramMethod
from aiogram.utils.token import TokenValidationError
from aiohttp_socks import ProxyConnectionError, ProxyError, ProxyTimeoutError

from xiaoman_adapters.channel import (
    ChannelError,
    NeedsOwner,
    OutcomeUnknown,
    TooLarge,
    TryLater,
    Undeliverable,
)
from xiaoman_adapters.transport import CALL_SECONDS, FILE_SECONDS, timeouts

Result = TypeVar("Result")

WRONG_TOKEN = "Telegram refused the token: copy it again from @BotFather"

_PROXY_ERRORS = (ProxyConnectionError, ProxyError, ProxyTimeoutError, asyncio.IncompleteReadError)
_NOT_CONNECTED = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, *_PROXY_ERRORS)


class GroupMigrated(Undeliverable):
    """The group has become a supergroup, with a new id."""

    def __init__(self, chat_id: int) -> None:
        super().__init__(f"the Telegram group has moved to {chat_id}")
        self.chat_id = chat_id


class Forbidden(Undeliverable):
    """The bot is blocked or removed, or the user has never written to it."""


class RawUpdates(TelegramMethod[list[dict[str, Any]]]):
    """`getUpdates`, unparsed: one update that aiogram rejects must not hold up the rest."""

    __returning__ = list[dict[str, Any]]
    __api_method__ = "getUpdates"

    offset: int | None
    timeout: int
    allowed_updates: tuple[str, ...] = ("message", "callback_query")


class RawChat(TelegramMethod[dict[str, Any]]):
    """`getChat`, unparsed: its type takes long to build, and only the title is read."""

    __returning__ = dict[str, Any]
    __api_method__ = "getChat"

    chat_id: int


class TelegramApi:
    """Calls the Bot API, and turns each failure into a `ChannelError`.

    The token is in every URL, so no error of a library is quoted or chained.
    """

    def __init__(self, token: str, url: str | None, proxy: str | None) -> None:
        self._token = token
        self._server = TelegramAPIServer.from_base(url) if url else PRODUCTION
        self._proxy = proxy or None
        self._bot: Bot | None = None
        self._opening = asyncio.Lock()
        self._response_types: set[object] = set()
        """pydantic holds them weakly, and would build each again after a garbage collection."""

    async def call(self, method: TelegramMethod[Result], seconds: float = CALL_SECONDS) -> Result:
        bot = await self._opened()
        self._response_types.add(Response.__class_getitem__(method.__returning__))
        limits = timeouts(seconds)
        try:
            return await bot(method, cast(int, limits))  # aiogram hands it to aiohttp as it is
        except (exceptions.AiogramError, UnicodeDecodeError, OSError, *_PROXY_ERRORS) as error:
            failure = self._failure(error)
        raise failure

    async def download(self, file_id: str, max_bytes: int) -> bytes:
        file = await self.call(methods.GetFile(file_id=file_id))
        if (file.file_size or 0) > max_bytes:
            raise TooLarge(max_bytes)
        url = self._server.file_url(self._token, file.file_path or "")
        chunks = (await self._opened()).session.stream_content(url, timeout=FILE_SECONDS)
        data = bytearray()
        try:
            async with aclosing(chunks):
                async for chunk in chunks:
                    data += chunk
                    if len(data) > max_bytes:
                        raise TooLarge(max_bytes)
            return bytes(data)
        except (aiohttp.ClientError, OSError, *_PROXY_ERRORS) as error:
            cause = type(error).__name__
        raise TryLater(f"cannot fetch the file from Telegram ({cause})")

    async def close(self) -> None:
        if self._bot:
            await self._bot.session.close()

    async def _opened(self) -> Bot:
        async with self._opening:
            self._bot = self._bot or await asyncio.to_thread(self._open)
        return self._bot

    def _open(self) -> Bot:
        """Slow: it loads certificates."""
        try:
            return Bot(self._token, AiohttpSession(self._proxy, api=self._server))
        except TokenValidationError:
            raise NeedsOwner(WRONG_TOKEN) from None
        except ValueError:
            hint = "must look like socks5://host:port or http://host:port"
            raise NeedsOwner(f"XIAOMAN_TELEGRAM__PROXY {hint}") from None

    def _failure(self, error: Exception) -> ChannelError:
        said = str(getattr(error, "message", "")).replace(self._token, "<token>")
        cause = error.__cause__ or error
        match error:
            case exceptions.TelegramRetryAfter():
                return TryLater("Telegram asks her to slow down", error.retry_after)
            case exceptions.TelegramMigrateToChat():
                return GroupMigrated(error.migrate_to_chat_id)
            case exceptions.TelegramUnauthorizedError():
                return NeedsOwner(WRONG_TOKEN)
            case exceptions.TelegramForbiddenError():
                return Forbidden(f"Telegram: {said}")
            case exceptions.TelegramConflictError() | exceptions.TelegramServerError():
                return (OutcomeUnknown if "Timeout" in said else TryLater)(f"Telegram: {said}")
            case exceptions.ClientDecodeError() if "502 Bad Gateway" in str(error.data):
                return TryLater("Telegram: Bad Gateway")
            case exceptions.TelegramAPIError() if not error.__cause__:
                return Undeliverable(f"Telegram: {said}")
        if isinstance(error, _PROXY_ERRORS) or isinstance(cause, _NOT_CONNECTED):
            route = "through XIAOMAN_TELEGRAM__PROXY" if self._proxy else "without a proxy"
            return TryLater(f"Telegram cannot be reached {route} ({type(cause).__name__})")
        return OutcomeUnknown(f"Telegram gave no answer that can be read ({type(cause).__name__})")

"""iLink's limit: about ten messages in the day after a user's last. Further tries are penalised."""

import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass

from xiaoman_adapters.channel import (
    Incoming,
    NeedsOwner,
    RepliesHeld,
    Store,
    TryLater,
    Undeliverable,
    WindowShut,
)

WINDOW_SECONDS = 24 * 3600
QUOTA = 10
RESERVE = 2
"""Of the quota, kept from replies so that a reminder can still go out."""
THROTTLE_SECONDS = 10


@dataclass
class SendWindow:
    """The state of one user's quota."""

    context_token: str = ""
    opened_at: float = 0
    opened_by: str = ""
    """The key of the user's last message."""
    spent: int = 0
    throttled: bool = False

    def why_closed(self, now: float, *, unasked: bool) -> str | None:
        if not self.context_token:
            return "its user has not written since the login"
        if now - self.opened_at >= WINDOW_SECONDS:
            return "its user has not written for 24 hours"
        if self.is_used_up(unasked=unasked):
            return "the quota since its user last wrote is used up"
        return None

    def is_used_up(self, *, unasked: bool) -> bool:
        return self.spent >= (QUOTA if unasked else QUOTA - RESERVE)


class SendWindows:
    """Keeps each user's quota, and refuses a send that would exceed it."""

    def __init__(self, store: Store, account: str, now: Callable[[], float]) -> None:
        self._store = store
        self._account = account
        self._now = now
        self._known: dict[str, SendWindow] = {}

    async def of(self, user: str) -> SendWindow:
        if user not in self._known:
            stored = await self._store.get(f"{self._account}:window:{user}")
            self._known.setdefault(user, SendWindow(**json.loads(stored or "{}")))
        return self._known[user]

    async def open(self, message: Incoming, context_token: str) -> None:
        """A message that is delivered again brings no new quota."""
        window = await self.of(message.sender)
        written_at = message.sent_at or self._now()
        if message.sent_at and written_at < window.opened_at:  # our own clock may have jumped
            return
        window.context_token = context_token or window.context_token
        if message.key != window.opened_by:
            self._known[message.sender] = SendWindow(window.context_token, written_at, message.key)
        await self._save(message.sender)

    async def require_open(self, user: str, *, unasked: bool) -> SendWindow:
        window = await self.of(user)
        if reason := window.why_closed(self._now(), unasked=unasked):
            refusal = WindowShut if window.why_closed(self._now(), unasked=True) else RepliesHeld
            raise refusal(f"WeChat takes no message now: {reason}")
        return window

    @asynccontextmanager
    async def spend(self, user: str, *, unasked: bool) -> AsyncIterator[SendWindow]:
        """Count one send before it leaves, in case of a crash."""
        window = await self.require_open(user, unasked=unasked)
        window.spent += 1
        await self._save(user)
        try:
            yield window
        except WindowShut:
            if window is not self._known[user]:
                raise TryLater("WeChat refused a message just as its user wrote again") from None
            # A reply inside the quota has more likely met a throttle: it gets one more try.
            gets_another_try = not (unasked or window.throttled)
            window.throttled = True
            window.spent = window.spent - 1 if gets_another_try else QUOTA
            await self._save(user)
            if gets_another_try:
                raise TryLater("WeChat is throttling", THROTTLE_SECONDS) from None
            raise
        except (TryLater, Undeliverable, NeedsOwner):
            window.spent -= 1
            await self._save(user)
            raise

    async def _save(self, user: str) -> None:
        stored = json.dumps(asdict(self._known[user]))
        await self._store.set(f"{self._account}:window:{user}", stored)
